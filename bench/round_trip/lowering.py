"""From linked SPIR-V to PTX, with LLVM."""

import math
import re
from pathlib import Path

from bench import builds
from bench.cases import Json
from bench.measure import BenchError
from bench.places import BUILD, TOOLCHAIN
from bench.processes import run

BUILT_INS = Path(__file__).with_name("built_ins.cu")
READER = BUILD / "bench" / "spirv_to_llvm"
GPU, PTX_VERSION = "sm_89", "+ptx80"
# Shared addresses have 32 bits, as they have on Intel's and AMD's GPUs.
SHORT_POINTERS = "--nvptx-short-ptr"
DATA_LAYOUT = "e-p3:32:32-p4:32:32-p5:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"

# An NVIDIA kernel finds its dynamic shared memory by name, where SPIR-V's takes an argument.
ENTRY = """
target triple = "nvptx64-nvidia-cuda"
target datalayout = "{data_layout}"
@dynamic_shared = external addrspace(3) global [0 x i8], align 16
define ptx_kernel void @{name}(ptr byval({block}) align 8 %block) "nvvm.reqntid"="{threads}" {{
  call void @ferry_kernel(ptr byval({block}) align 8 %block{shared}) alwaysinline convergent
  ret void
}}
"""


def built_ins() -> Path:
    def make(scratch: Path) -> bytes:
        run("clang", "-x", "c++", "-std=c++20", "--target=nvptx64-nvidia-cuda", f"-march={GPU}",
            f"--cuda-feature={PTX_VERSION}", "-Xclang", "-fconvergent-functions", "-Xclang", "-fnative-half-type",
            "-Xclang", "-fnative-half-arguments-and-returns", "-O2", "-c", "-emit-llvm", BUILT_INS,
            "-o", scratch / "out.bc")  # fmt: skip
        return (scratch / "out.bc").read_bytes()

    return builds.kept(".bc", [BUILT_INS.read_bytes(), (TOOLCHAIN / ".ferry-packages").read_bytes()], make)


def retarget(spirv: Path, name: str, block: list[int], layout: Json) -> Path:
    """LLVM IR for NVPTX, in which the kernel has the given name."""
    output = spirv.with_suffix(".ll")
    text = re.sub(r"^(target|source_filename) .*", "", run(READER, spirv, built_ins()), flags=re.MULTILINE)
    entry = ENTRY.format(
        data_layout=DATA_LAYOUT,
        name=name,
        block=f"[{layout['bytes'] // 8} x i64]",
        shared=", ptr addrspace(3) @dynamic_shared" if layout["shared_argument"] else "",
        threads=math.prod(block),
    )
    output.write_text(entry + text.replace("define spir_kernel", "define internal"))
    return output


def to_ptx(kernels: list[Path], output: Path) -> None:
    """Join what `retarget` gave into one module, which ptxas accepts."""
    linked, optimised = (kernels[0].with_name(name) for name in ("linked.bc", "optimised.ll"))
    run("llvm-link", "--suppress-warnings", *kernels, "-o", linked)
    run("llvm-link", "--suppress-warnings", "--only-needed", "--internalize", linked, built_ins(), "-o", linked)
    run("opt", "-O3", f"-mcpu={GPU}", SHORT_POINTERS, "-S", linked, "-o", optimised)
    if missing := re.findall(r"^declare .*@(__spirv\w+)", optimised.read_text(), re.MULTILINE):
        raise BenchError(f"{BUILT_INS.name} lacks {', '.join(missing)}")
    run("llc", "-O3", f"-mcpu={GPU}", f"-mattr={PTX_VERSION}", SHORT_POINTERS, optimised, "-o", output)
    run("ptxas", f"-arch={GPU}", output, "-o", linked.with_suffix(".cubin"))
