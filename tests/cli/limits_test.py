"""Input past a limit is refused by name, with 2 GB of address space to do it in."""

import os
import struct

from harness import FATBINS, HEADER, FerryTest, kernel

FATBIN_HEADER_BYTES = 16
UNPACKED_SIZE_OFFSET = 56  # In an entry.


class Limits(FerryTest):
    def refusal(self, source):
        command = ("prlimit", f"--as={2 * 10**9}", self.program, "compile", source, "--target", "spirv", "-o", "out")
        return self.command(*command, status=1).stderr

    def test_ptx(self):
        statements = {
            "{" * 10**6: "256 deep",
            f"mov.u32 %r, {'(' * 10**6};": "256 deep",
            ".reg .b32 %many<4000000000>;": "4194304 registers",
            "ret;" * 2**20: "1048576 statements",
            f"mov.b64 %p, {{{'1,' * 2**22}1}};": "4194304 operands",
            ".global .b64 huge[1000000][1000000];": "68719476736 bytes",
            ".global .b8 far[2][1000000000] = {{1}, {1}};": "268435456 bytes",
            ".local .b8 deep[1000000];": "524288 bytes",
            ".shared .b8 wide[2000000]; mov.u32 %r, wide;": "1048576 bytes",
        }
        for statement, limit in statements.items():
            self.assertIn(limit, self.refusal(self.write("k.ptx", HEADER + kernel("k", statement))))

    def test_a_kernel_that_grows_too_long(self):
        calls = ".param .b8 value[32000];" + "call f, (value);" * 20_000
        source = self.write("k.ptx", HEADER + ".func f(.param .b8 x[32000]) { ret; }\n" + kernel("k", calls))
        self.assertIn("4194304 instructions", self.refusal(source))

    def test_a_fatbin_that_would_unpack_to_too_much(self):
        fatbin = bytearray((FATBINS / "lz4.fatbin").read_bytes())
        struct.pack_into("<Q", fatbin, FATBIN_HEADER_BYTES + UNPACKED_SIZE_OFFSET, 2**33)
        self.assertIn("the limit is 256 MiB", self.refusal(self.write("bomb.fatbin", fatbin)))

    def test_a_file_that_is_too_large(self):
        source = self.write("sparse.ptx", HEADER)
        os.truncate(source, 2**30 + 1)
        self.assertIn("the limit is 1024 MiB", self.refusal(source))

    def test_a_file_that_is_larger_than_memory(self):
        source = self.write("sparse.ptx", HEADER)
        os.truncate(source, 3 * 10**9)
        self.assertIn("sparse.ptx: it is larger than the memory", self.refusal(source))
