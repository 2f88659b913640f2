import re
import shutil

from harness import BUILD, HEADER, ROOT, TOOLCHAIN, FerryTest, kernel


class Installation(FerryTest):
    def test_works_when_moved_and_needs_only_the_cpu_runtime(self):
        self.command(TOOLCHAIN / "bin/cmake", "--install", BUILD, "--prefix", "first")
        home = (self.folder / "first").rename(self.folder / "moved here")
        self.program = home / "bin" / "ferry"
        self.environment.pop("LD_LIBRARY_PATH", None)
        for file in (self.program, *home.glob("lib*/ferry/*.so*"), home / "libexec/ferry/ferry-compile"):
            self.assertNotRegex(
                self.command("ldd", file).stdout, f"{re.escape(str(TOOLCHAIN))}|{re.escape(str(ROOT))}/|not found"
            )
        self.ferry("compile", self.write("k.ptx", HEADER + kernel("k")), "--target", "gfx1100", "-o", "k.hsaco")
        self.ferry("devices", CONDA_PREFIX=str(TOOLCHAIN))
        (home / "libexec/ferry/vendor/intel-ocl-cpu").symlink_to(TOOLCHAIN / "lib/intel-ocl-cpu")
        self.assertIn("5 passed, 0 failed", self.ferry("selftest", "integer").stdout)


class Selftest(FerryTest):
    def test_reports_a_result_that_differs(self):
        self.use_copy_with_compiler('exec "$real"')
        shutil.copytree(BUILD / "share", self.folder / "copy/share")
        bundle = self.folder / "copy/share/ferry/selftest.cases"
        cases = bytearray(bundle.read_bytes())
        cases[cases.index(b"logic_shift") - 16] ^= 1  # The last result of the group before it.
        bundle.write_bytes(cases)
        report = self.ferry("selftest", "integer", status=1).stdout
        self.assertRegex(report, r"FAIL integer: .*: 1 of \d+ results differ")
        self.assertIn("4 passed, 1 failed", report)

    def test_checks_what_only_hardware_can_show_and_gives_figures(self):
        groups = ("reductions", "layouts", "cublas", "fences", "host_memory", "printf", "streams", "figures")
        report = self.ferry("selftest", *groups, FERRY_DEVICE="amd-sim", FERRY_SIM_CACHES="stale").stdout
        self.assertRegex(
            report, r"Device to host +[\d.]+ GB/s(.|\n)*GEMM in f16 +[\d.]+ GFLOP/s.*\n15 passed, 0 failed"
        )

    def test_a_wrong_group_gets_the_right_ones(self):
        self.assertRegex(self.ferry("selftest", "Wrap", status=1).stderr, r"did you mean warp\?\n.*integer")

    def test_without_a_device_it_says_why(self):
        self.assertIn("NO_DEVICE", self.ferry("selftest", status=1, CUDA_VISIBLE_DEVICES="-1").stderr)
