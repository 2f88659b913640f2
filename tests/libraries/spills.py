"""Checks that the kernels of products that a GPU gets do not spill registers, and that they use its matrix units.

Usage: spills.py FERRY TARGET PRODUCTS_PTX CONVOLUTIONS_PTX [REGEX]
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# The kernels that libraries/common/products does not choose for it. On Intel's, only those with `mma` are checked.
FOR_OTHER_DEVICES = {"gfx1100": "_plain|_tf32", "gfx1201": "_plain|_tf32", "bmg": "^(?!.*(f16|tf32|i8)_small)"}
WITH_MMA = re.compile(r"_(f16|bf16|tf32|i8)_(small|large)")
# In bytes of a hardware thread. docs/products.md lists the kernels that IGC 2.40 cannot fit.
KNOWN_SPILLS_ON_BMG = {"_ee$": 6144, "gemm_(f16|i8)_small_dd|convolve_(down|across)_f16": 768}


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def built_for_amd(code):
    """How much it spills, and whether it uses the units."""
    spilled = re.search(r"\.vgpr_spill_count:\s*(\d+)", output_of("llvm-readelf", "--notes", code))
    return int(spilled[1]), "v_wmma" in output_of("llvm-objdump", "-d", code)


def built_for_intel(ferry, code):
    driver = Path(ferry).parents[1] / "libexec/ferry/xe/driver"
    variables = {"LD_LIBRARY_PATH": f"{driver}:{driver.parents[1] / 'cxx'}"}
    variables |= {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCustomDir": str(code.parent)}
    options = ["-device", "bmg", "-options", "-ze-opt-large-register-file"]  # As the runtime asks for these kernels.
    output_of(
        driver / "ocloc",
        "compile",
        "-spirv_input",
        "-file",
        code,
        *options,
        cwd=code.parent,
        env=os.environ | variables,
    )
    spilled = re.search(rb"spill_size: +(\d+)", next(code.parent.glob("*_bmg*.bin")).read_bytes())
    return int(spilled[1]) if spilled else 0, any("dpas" in path.read_text() for path in code.parent.glob("*.asm"))


def fault_in(ferry, target, module, kernel):
    with tempfile.TemporaryDirectory() as folder:
        code = Path(folder, "code")
        output_of(ferry, "compile", module, "--target", target, "--kernel", kernel, "--block", "128,1,1", "-o", code)
        spilled, uses_units = built_for_intel(ferry, code) if target == "bmg" else built_for_amd(code)
    if WITH_MMA.search(kernel) and not uses_units:
        return "does not use the matrix units"
    if target != "bmg":
        return f"spills {spilled} registers" if spilled else None
    known = max((limit for pattern, limit in KNOWN_SPILLS_ON_BMG.items() if re.search(pattern, kernel)), default=0)
    return f"spills {spilled} bytes" if spilled > known else None


def main(ferry, target, products, convolutions, pattern=""):
    passed = failed = 0
    for module in products, convolutions:
        for kernel in re.findall(r"\.entry (\w+)", Path(module).read_text()):
            if re.search(FOR_OTHER_DEVICES[target], kernel) or not re.search(pattern, kernel):
                continue
            if fault := fault_in(ferry, target, module, kernel):
                print(kernel, fault, flush=True)
            passed, failed = passed + (not fault), failed + bool(fault)
    print(f"{passed} passed, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
