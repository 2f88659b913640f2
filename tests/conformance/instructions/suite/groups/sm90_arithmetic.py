"""What sm_90 adds in registers: bf16 arithmetic, conversions, pairs of integers, and elect."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from .. import hard_cases
from ..arithmetic import arithmetic, clamping_rule, unfusable
from ..domains import among, full
from ..elementwise import ROUNDING, TWO_BLOCKS, homogeneous, sequence, single, spellings, type_of
from ..form import Form
from ..programs import program
from ..rng import Rng
from ..rules import Approximate
from ..scalars import FORMATS, mask, scalar
from .approx import absolute, relative, within
from .compare import FLOATING, comparison
from .convert import TO_INTEGER, conversion, near_tf32
from .matrix import mma

BF16 = FORMATS["bf16"]


def forms(seed: int) -> Iterable[Form]:
    rng = Rng(seed, "sm90")
    every = (*_bfloats(), *_comparisons(rng), *_conversions(), *_integers(), *_collectives())
    return (replace(form, target=90) for form in every)


def _bfloats() -> Iterator[Form]:
    yield from map(arithmetic, spellings("(add|sub|mul)(|.rn).bf16(|x2)"))
    yield from (*unfusable("bf16"), *unfusable("bf16x2"))
    for pattern, rule, interval in (
        ("ex2.approx.ftz.bf16(|x2)", Approximate(math.exp2, relative(-7), ftz=True), (-135, 130)),
        ("tanh.approx.bf16(|x2)", Approximate(math.tanh, absolute(-8)), (-5, 5)),
    ):
        for opcode in spellings(pattern):
            yield homogeneous(opcode, 1, rule=rule, hard_case=partial(within, BF16, *interval), grid=(4, 1, 1))


def _comparisons(rng: Rng) -> Iterator[Form]:
    relations = FLOATING.split("|")
    for relation in relations:
        yield comparison(f"setp.{relation}.bf16", "%d0", ["pred"])
        yield comparison(f"setp.{relation}.bf16x2", "%d0|%d1", ["pred"] * 2)
    yield comparison("setp.lt.and.bf16", "%d0", ["pred"], "!%a2")
    for types in spellings("(u16|s16|u32|s32|bf16).bf16", "(u32|s32|bf16x2).bf16x2", "bf16.(f16|f32|f64)"):
        yield comparison(f"set.{rng.pick(relations)}.{types}", "%d0", [types.partition(".")[0]])
    for opcode in ("set.ne.bf16.b32", "set.lt.bf16.s16", "set.ge.bf16.u64"):
        yield comparison(opcode, "%d0", ["bf16"])


def _conversions() -> Iterator[Form]:
    for opcode in spellings(f"cvt{TO_INTEGER}.(u|s)(16|32|64).bf16", f"cvt{TO_INTEGER}.bf16.bf16"):
        yield conversion(opcode, partial(hard_cases.near_integer, BF16, 9))
    for opcode in spellings(f"cvt{ROUNDING}.bf16.(u|s)(16|32|64)"):
        yield conversion(opcode, partial(hard_cases.inexact_integer, BF16, scalar(type_of(opcode)).bits))
    yield from map(conversion, spellings(f"cvt{ROUNDING}(.bf16.f16|.f16.bf16)", "cvt(.f16|.f64|.ftz.f32).bf16"))
    yield conversion("cvt.bf16.f16")
    for opcode in spellings(f"cvt{ROUNDING}.bf16.f64", "cvt(.rm|.rp).bf16.f32", "cvt.rn.ftz.bf16.f32"):
        yield conversion(opcode, partial(hard_cases.narrowing, FORMATS[type_of(opcode)], BF16))
    fmt = FORMATS["f32"]
    source = full("f32").where(lambda bits: fmt.is_nan(bits) == fmt.is_nan(bits & ~mask(13)))
    for opcode in spellings("cvt(.rn|.rz)(|.relu).tf32.f32"):
        body = f"{opcode} %d0, %a0; and.b32 %d0, %d0, 0xffffe000;"
        rule = clamping_rule(opcode)
        yield sequence(opcode, body, ["tf32"], [source], hard_case=near_tf32, rule=rule, grid=TWO_BLOCKS)


def _integers() -> Iterator[Form]:
    for opcode in spellings("(add|min|max).(u|s)16x2", "(min|max).relu.(s16x2|s32)"):
        yield single(opcode, "b32", type_of(opcode), type_of(opcode))


def _collectives() -> Iterator[Form]:
    yield program("elect.sync", "elect.sync %d0|%d1, -1;", [], ["u32", "pred"])
    body = """
        mov.u32 %d0, 99; setp.ne.u32 %d1, %id, %id; vote.sync.ballot.b32 %r0, %a0, -1;
        @%a0 elect.sync %d0|%d1, %r0;"""
    yield program("elect.sync among some lanes", body, [among("pred", (0, 1))], ["u32", "pred"])
    yield from (mma(shape, "f64.f64.f64.f64") for shape in ("m16n8k4", "m16n8k8", "m16n8k16"))
