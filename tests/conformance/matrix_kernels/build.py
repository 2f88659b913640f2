"""Builds Triton's matrix product and flash attention, at the tile sizes that applications use, for `./dev bench`.

Usage: build.py FOLDER. It needs Triton. Each case gets NAME.json, in the format of ../kernels, NAME.ptx, and for each
AMD GPU NAME.GPU.json and NAME.GPU.hsaco, from Triton's own back end for it.
"""

import json
import os
import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

AMD_GPUS = ["gfx1100", "gfx1201"]
TRITON_TYPES = {"f16": "fp16", "f32": "fp32", "bf16": "bf16", "i8": "i8", "i32": "i32"}
TOKENS = 512


@triton.jit
def matmul(a, b, c, n, k, tile: tl.constexpr, step: tl.constexpr, b_by_column: tl.constexpr, sums: tl.constexpr):
    rows = tl.program_id(1) * tile + tl.arange(0, tile)
    columns = tl.program_id(0) * tile + tl.arange(0, tile)
    total = tl.zeros((tile, tile), sums)
    for first in range(0, k, step):
        depth = first + tl.arange(0, step)
        in_b = columns[None, :] * k + depth[:, None] if b_by_column else depth[:, None] * n + columns[None, :]
        left = tl.load(a + rows[:, None] * k + depth[None, :], mask=depth[None, :] < k, other=0.0)
        total = tl.dot(left, tl.load(b + in_b, mask=depth[:, None] < k, other=0.0), total, out_dtype=sums)
    tl.store(c + rows[:, None] * n + columns[None, :], total)


@triton.jit
def attention(q, k, v, out, tokens, scale, tile: tl.constexpr, width: tl.constexpr):
    head = tl.program_id(1) * tokens * width + tl.arange(0, width)[None, :]
    rows = tl.program_id(0) * tile + tl.arange(0, tile)
    queries = tl.load(q + head + rows[:, None] * width)
    top = tl.full((tile,), -float("inf"), tl.float32)
    weight = tl.zeros((tile,), tl.float32)
    total = tl.zeros((tile, width), tl.float32)
    for first in range(0, (tl.program_id(0) + 1) * tile, tile):
        columns = first + tl.arange(0, tile)
        scores = tl.dot(queries, tl.trans(tl.load(k + head + columns[:, None] * width))) * scale
        scores = tl.where(rows[:, None] >= columns[None, :], scores, -float("inf"))
        new_top = tl.maximum(top, tl.max(scores, 1))
        shares, decay = tl.exp2(scores - new_top[:, None]), tl.exp2(top - new_top)
        weight = weight * decay + tl.sum(shares, 1)
        total = tl.dot(shares.to(tl.float16), tl.load(v + head + columns[:, None] * width), total * decay[:, None])
        top = new_top
    tl.store(out + head + rows[:, None] * width, total / weight[:, None])


def buffers(**shapes):
    """The last is the result."""
    made = {}
    for seed, (name, (kind, count)) in enumerate(shapes.items()):
        init = {"kind": "int", "lo": -127, "hi": 127} if kind == "i8" else {"kind": "uniform", "lo": -1, "hi": 1}
        rest = {"compare": "exact"} if seed == len(shapes) - 1 else {"init": init | {"seed": seed}}
        made[name] = {"type": kind, "count": count} | rest
    return made


def product(source, result, tile, step, *, b_by_column=True, warps=4, stages=2, tiles=1, depth=1024):
    columns, sums = tiles * tile, tl.int32 if source == "i8" else tl.float32
    return {
        "kernel": matmul,
        "buffers": buffers(a=(source, tile * depth), b=(source, columns * depth), c=(result, tile * columns)),
        "scalars": [{"i32": columns}, {"i32": depth}],
        "constants": {"tile": tile, "step": step, "b_by_column": b_by_column, "sums": sums},
        "options": {"num_warps": warps, "num_stages": stages},
        "blocks": tiles,
    }


def flash_attention(tile, width):
    return {
        "kernel": attention,
        "buffers": buffers(**dict.fromkeys(["q", "k", "v", "out"], ("f16", TOKENS * width))),
        "scalars": [{"i32": TOKENS}, {"f32": 0.2}],
        "constants": {"tile": tile, "width": width},
        "options": {"num_warps": 4, "num_stages": 2},
        "blocks": TOKENS // tile,
    }


CASES = {
    "matmul_f16_64": product("f16", "f16", 64, 32, b_by_column=False),
    "matmul_f16_128": product("f16", "f16", 128, 32),
    "matmul_bf16_128": product("bf16", "f32", 128, 64, warps=8),
    "matmul_int8_128": product("i8", "i32", 128, 64, warps=8),
    "attention_64": flash_attention(64, 64),
    "attention_128": flash_attention(64, 128),
    "short_matmul_f16": product("f16", "f16", 64, 32, b_by_column=False, stages=3, tiles=2, depth=144),
}


def build(case, target):
    """The code, and the case's description."""
    types = [f"*{TRITON_TYPES[buffer['type']]}" for buffer in case["buffers"].values()]
    types += [TRITON_TYPES[kind] for scalar in case["scalars"] for kind in scalar]
    hints = {(index,): [["tt.divisibility", 16]] for index, kind in enumerate(types) if kind != "fp32"}
    signature = dict(zip(case["kernel"].arg_names, types + ["constexpr"] * len(case["constants"]), strict=True))
    built = triton.compile(ASTSource(case["kernel"], signature, case["constants"], hints), target, case["options"])
    scratch_areas = [{"u64": 0}] * 2
    launch = {
        "kernel": built.name,
        "grid": [case["blocks"], 1, 1],
        "block": [32 * case["options"]["num_warps"], 1, 1],
        "shared": built.metadata.shared,
        "args": [{"ptr": name} for name in case["buffers"]] + case["scalars"] + scratch_areas,
    }
    code = built.asm["ptx"].encode() if target.backend == "cuda" else built.asm["hsaco"]
    return code, json.dumps({"buffers": case["buffers"], "launches": [launch]})


def main(folder):
    os.environ["AMDGCN_USE_BUFFER_OPS"] = "0"  # The simulator has no buffer instructions.
    targets = {"{}.ptx": GPUTarget("cuda", 89, 32)} | {
        f"{{}}.{gpu}.hsaco": GPUTarget("hip", gpu, 32) for gpu in AMD_GPUS
    }
    for name, case in CASES.items():
        for pattern, target in targets.items():
            code, description = build(case, target)
            path = Path(folder, pattern.format(name))
            path.write_bytes(code)
            path.with_suffix(".json").write_text(description)


if __name__ == "__main__":
    main(*sys.argv[1:])
