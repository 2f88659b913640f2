"""Captures that someone has edited or damaged. tests/driver/tracing_test.cpp has those that the driver writes."""

import struct

from harness import HEADER, FerryTest, kernel

MANIFEST = "ferry-launch 1\nkernel k\ngrid 1 1 1\nblock 1 1 1\nbuffer 0x7000 4\n"


class Replay(FerryTest):
    def capture(self, name, manifest=MANIFEST, statement="add.u32 %r, %r, 42;"):
        files = {
            "launch.txt": manifest,
            "module.bin": HEADER + kernel("k", statement),
            "parameters.bin": struct.pack("<Q", 0x7000),
            "0.before": struct.pack("<I", 0),
            "0.after": struct.pack("<I", 42),
        }
        for file, contents in files.items():
            self.write(f"bug/{name}/{file}", contents)

    def test_a_capture_that_faults_or_is_cut_short_costs_no_other(self):
        self.capture("0", statement="mov.u64 %p, 16;")
        for name in "123":
            self.capture(name)
        self.write("bug/2/parameters.bin", b"abc")
        for device in ("cpu", "amd-sim"):
            lines = self.ferry("replay", "--device", device, "bug", status=1).stdout.splitlines()
            expected = ["ILLEGAL_ADDRESS", "equal", "has 3 bytes, but the kernel takes 8", "equal", "2 of 4 replayed"]
            for line, verdict in zip(lines, expected, strict=True):
                self.assertIn(verdict, line)

    def test_a_capture_may_have_ptx_for_the_newest_gpus(self):
        self.capture("0")
        self.write("bug/0/module.bin", ".version 9.0\n.target sm_121\n.address_size 64\n" + kernel("k"))
        self.assertIn("equal", self.ferry("replay", "bug").stdout)

    def test_each_capture_gets_its_own_verdict(self):
        verdicts = {
            "\ufeff" + MANIFEST.replace("\n", "\r\n\r\n").replace(" ", "\t"): "equal",
            MANIFEST.replace("grid 1", "grid -1"): "line 3: expected a number",
            MANIFEST.replace("block 1 1 1", "block 1 1"): "line 4: expected a number",
            MANIFEST.replace("kernel k\n", ""): "names no kernel",
            MANIFEST + "colour red": 'line 6: unknown word "colour"',
            MANIFEST + "buffer 0x7003 8": "two buffers overlap",
            MANIFEST + "buffer 0x9000 9000000000": "the limit is 1024 MiB",
        }
        for number, manifest in enumerate(verdicts):
            self.capture(number, manifest)
        self.capture("-traps", statement="trap;")
        self.capture("endless")
        (self.folder / "bug/endless/0.before").unlink()
        (self.folder / "bug/endless/0.before").symlink_to("/dev/zero")
        lines = self.ferry("replay", "bug", status=1).stdout.splitlines()
        expected = ["LAUNCH_FAILED", *verdicts.values(), "cannot read", "1 of 9 replayed equal"]
        for line, verdict in zip(lines, expected, strict=True):
            self.assertIn(verdict, line)
