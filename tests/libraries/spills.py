"""Checks that no kernel of a product, of those that gfx1100 gets, spills registers.

Usage: spills.py FERRY PRODUCTS_PTX CONVOLUTIONS_PTX [REGEX]
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

FOR_OTHER_DEVICES = re.compile("_plain|_tf32")


def spilled_registers(ferry, module, kernel):
    with tempfile.NamedTemporaryFile(suffix=".hsaco") as code:
        options = ["--target", "gfx1100", "--kernel", kernel, "--block", "128,1,1", "-o", code.name]
        subprocess.run([ferry, "compile", module, *options], check=True, stdout=subprocess.DEVNULL)
        notes = subprocess.run(["llvm-readelf", "--notes", code.name], check=True, stdout=subprocess.PIPE, text=True)
    return int(re.search(r"\.vgpr_spill_count:\s*(\d+)", notes.stdout)[1])


def main(ferry, products, convolutions, pattern=""):
    passed = failed = 0
    for module in products, convolutions:
        for kernel in re.findall(r"\.entry (\w+)", Path(module).read_text()):
            if FOR_OTHER_DEVICES.search(kernel) or not re.search(pattern, kernel):
                continue
            if count := spilled_registers(ferry, module, kernel):
                print(f"{kernel} spills {count} registers")
            passed, failed = passed + (not count), failed + bool(count)
    print(f"{passed} passed, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
