"""What a running application sees of the compiler and the cache."""

import contextlib
import os
import subprocess
import sys

from harness import CUDA, EXAMPLE, FATBINS, HEADER, HERE, TOOLCHAIN, FerryTest, kernel

GOOD = HEADER + kernel("k")


class Failures(FerryTest):
    def test_each_bad_module_gets_its_result_and_its_cause(self):
        cases = [
            (self.write("cut.ptx", GOOD[:-20]), "INVALID_PTX", ":12:"),
            (self.write("unknown.ptx", HEADER + kernel("k", "frobnicate.u32 %r;")), "INVALID_PTX", "frobnicate"),
            (self.write("future.ptx", GOOD.replace("8.0", "99.0")), "UNSUPPORTED_PTX_VERSION", "99.0"),
            (self.write("prose", "Dear reader,"), "INVALID_IMAGE", "neither PTX nor a fatbin"),
            (self.write("cut.fatbin", (FATBINS / "lz4.fatbin").read_bytes()[:200]), "INVALID_IMAGE", "cut short"),
            (FATBINS / "cubin_only.fatbin", "NO_BINARY_FOR_GPU", "-gencode arch=compute_89,code=compute_89"),
        ]
        done = self.launch(*(path for path, _, _ in cases), self.write("good.ptx", GOOD))
        self.assertEqual(
            done.stdout.splitlines(), [*(f"cuModuleLoad: CUDA_ERROR_{result}" for _, result, _ in cases), "42"]
        )
        for _, _, cause in cases:
            self.assertIn(cause, done.stderr)

    def test_a_kernel_that_is_empty_for_a_newer_gpu_gets_a_warning(self):
        empty = ".visible .entry k(.param .u64 out) { ret; }"
        newer = HEADER.replace("sm_80", "sm_90")
        self.assertIn("kernel k is empty in its PTX", self.launch(self.write("newer.ptx", newer + empty)).stderr)
        quiet = self.launch(self.write("own.ptx", HEADER + empty), self.write("full.ptx", newer + kernel("k")))
        self.assertEqual(quiet.stderr, "")

    def test_a_missing_device(self):
        done = self.launch("unread.ptx", CUDA_VISIBLE_DEVICES="-1")
        self.assertEqual(done.stdout, "cuInit: CUDA_ERROR_NO_DEVICE\n")
        self.assertIn("CUDA_VISIBLE_DEVICES", done.stderr)

    def test_a_missing_compiler(self):
        self.use_copy_with_compiler(None)
        done = self.launch(self.write("good.ptx", GOOD))
        self.assertEqual(done.stdout, "cuModuleLoad: CUDA_ERROR_JIT_COMPILER_NOT_FOUND\n")
        self.assertIn("copy/libexec/ferry/ferry-compile", done.stderr)

    def test_after_the_compiler_crashes_the_next_module_works(self):
        self.use_copy_with_compiler(
            '[ -e crashed ] && exec "$real"; touch crashed; ulimit -c 0; echo last words; kill -SEGV $$'
        )
        done = self.launch(self.write("good.ptx", GOOD), "good.ptx")
        self.assertRegex(done.stdout, r"^cuModuleLoad: CUDA_ERROR_\w+\n42\n$")
        self.assertRegex(done.stderr, "ferry-compile was ended by signal 11.*\nlast words")

    def test_a_kernel_whose_compiler_was_killed_is_compiled_again(self):
        # The first helper puts the module in the cache. The next two are killed, as when memory runs out.
        self.use_copy_with_compiler('echo >> starts; case $(wc -l < starts) in 2|3) kill -KILL $$; esac; exec "$real"')
        self.ferry("inspect", self.write("good.ptx", GOOD))
        done = self.launch(*["good.ptx"] * 3)
        self.assertEqual(done.stdout.splitlines(), ["cuLaunchKernel: CUDA_ERROR_OPERATING_SYSTEM"] * 2 + ["42"])
        self.assertIn("was stopped while compiling k", done.stderr)


class CountingTest(FerryTest):
    """All parsing and translating is done by the compiler's process, and what a vendor compiles becomes an entry."""

    COUNT_STARTS = 'echo >> starts; exec "$real"'

    def starts(self):
        return len((self.folder / "starts").read_text())

    @contextlib.contextmanager
    def nothing_is_compiled(self):
        def work():
            return self.starts(), {entry.name: entry.inode() for entry in os.scandir(self.folder / "cache/entries")}

        before = work()
        yield
        self.assertEqual(work(), before)


class Precompile(CountingTest):
    def setUp(self):
        super().setUp()
        self.use_copy_with_compiler(self.COUNT_STARTS)

    def test_a_folder(self):
        modules = (
            self.write("app/kernels/good.ptx", GOOD + kernel("other")),
            self.write("app/one shape.ptx", GOOD.replace("out)", "out) .reqntid 1")),
        )
        self.write("app/notes.txt", "Not a module.")
        for device in ("cpu", "amd-sim"):
            self.assertIn("3 of 3 kernels", self.ferry("precompile", "app", FERRY_DEVICE=device).stdout)
            with self.nothing_is_compiled():
                self.assertEqual(self.launch(*modules, FERRY_DEVICE=device).stdout, "42\n42\n")

    def test_the_example_which_renders_what_the_cpu_does(self):
        self.ferry("precompile", EXAMPLE)
        with self.nothing_is_compiled():
            self.assertIn("passed", self.ferry("run", EXAMPLE, "picture.png").stdout)
        self.assertEqual((self.folder / "picture.png").read_bytes()[:4], b"\x89PNG")

    def test_a_program_of_separately_compiled_parts(self):
        self.write("get.cu", "__device__ int get() { return 7; }")
        main = """extern __device__ int get(); __managed__ int result; __global__ void k() { result = get(); }
            int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); return result; }"""
        self.command(TOOLCHAIN / "bin/nvcc", "-ccbin", TOOLCHAIN / "bin/x86_64-conda-linux-gnu-g++", "-rdc=true",
                     f"-L{CUDA}/lib", self.write("main.cu", main), "get.cu")  # fmt: skip
        self.assertIn("1 of 1 kernel", self.ferry("precompile", "a.out").stdout)
        with self.nothing_is_compiled():
            self.ferry("run", "./a.out", status=7)

    def test_only_what_a_run_used_before_an_update(self):
        module = self.write("good.ptx", GOOD + kernel("other"))
        self.assertIn("leave out --used", self.ferry("precompile", "--used", module, status=1).stderr)
        self.launch(module)
        self.use_copy_with_compiler(self.COUNT_STARTS + " # new")
        self.assertIn("1 of 1 kernel", self.ferry("precompile", "--used", module).stdout)
        with self.nothing_is_compiled():
            self.assertEqual(self.launch(module).stdout, "42\n")

    def test_a_cache_that_is_too_small(self):
        module = self.write("many.ptx", HEADER + "".join(kernel(f"k{n}") for n in range(4)))
        done = self.ferry("precompile", module, status=1, FERRY_DEVICE="amd-sim", FERRY_CACHE_SIZE="12k")
        self.assertIn("raise FERRY_CACHE_SIZE", done.stderr)


class Cache(CountingTest):
    def test_one_kernel_of_a_large_module_is_read_once(self):
        self.use_copy_with_compiler(self.COUNT_STARTS)
        others = "".join(kernel(f"other{n}") for n in range(5000))
        module = self.write("large.ptx", GOOD + others + kernel("never_launched", "frobnicate.u32 %r;"))
        self.assertEqual(self.launch(module).stdout, "42\n")
        with self.nothing_is_compiled():
            self.assertEqual(self.launch(module).stdout, "42\n")

    def test_a_warm_run_starts_no_compiler_but_a_new_build_does(self):
        module = self.write("good.ptx", GOOD)
        for script, starts in ((self.COUNT_STARTS, 1), (self.COUNT_STARTS, 1), (self.COUNT_STARTS + " # new", 2)):
            self.use_copy_with_compiler(script)
            self.assertEqual((self.launch(module).stdout, self.starts()), ("42\n", starts))

    def test_a_cache_that_cannot_be_written_costs_only_speed(self):
        module = self.write("good.ptx", GOOD)
        done = self.launch(module, FERRY_CACHE_DIR=f"{module}/cache")
        self.assertEqual((done.stdout, done.stderr), ("42\n", ""))
        self.assertIn(
            "cannot be written", self.ferry("precompile", module, status=1, FERRY_CACHE_DIR=f"{module}/cache").stderr
        )

    def test_info_and_clear(self):
        self.ferry("compile", self.write("good.ptx", GOOD), "--target", "spirv", "-o", "out")
        self.assertRegex(
            self.ferry("cache", "info", FERRY_CACHE_SIZE="64m").stdout, r"Entries: 2\n.*\nLimit: +64.0 MiB"
        )
        self.ferry("cache", "clear")
        self.assertIn("Entries: 0", self.ferry("cache", "info").stdout)

    def test_a_long_wait_for_the_compiler_is_explained_once(self):
        self.use_copy_with_compiler('sleep 4.5; exec "$real"')
        done = self.launch(self.write("good.ptx", GOOD))
        self.assertRegex(done.stderr, r"^ferry: compiling kernels for their first use: 0 done in 4 s.*\n$")

    def test_short_compiles_add_up(self):
        modules = [self.write(f"{n}.ptx", HEADER + kernel("k", f"add.u32 %r, %r, {n};")) for n in range(2000)]
        command = [self.program, "run", sys.executable, HERE / "launch.py", *modules]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
            notice = run.stderr.readline()
            run.kill()
        self.assertRegex(notice, rb"compiling kernels for their first use: [1-9]\d* done in 4 s")
