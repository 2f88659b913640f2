"""What sm_90 adds in memory: more atomics, stmatrix, transaction counts, bulk copies, and clusters of one block."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..domains import among, full
from ..elementwise import spellings
from ..form import Form
from ..programs import GLOBAL, LANES, SHARED, SHARED_32, TO_GLOBAL, TO_SHARED, program, vector
from ..rules import any_nan
from ..scalars import scalar
from .atomic import contended, private

TILE = 16 * LANES
SIGNALLED = ".mbarrier::complete_tx::bytes"
# Thread 0, for which %p5 holds, makes an mbarrier that expects one arrival.
GATE = """
    .shared .align 8 .b64 gate; setp.eq.u32 %p5, %id, 0; @%p5 mbarrier.init.shared.b64 [gate], 1;
    fence.mbarrier_init.release.cluster; fence.proxy.async; bar.sync 0;"""
WAIT = "\nWAIT:\nmbarrier.try_wait.parity.shared.b64 %p6, [gate], 0; @!%p6 bra WAIT;"
ONE_BLOCK = ".explicitcluster .reqnctapercluster 1, 1, 1"


def forms(seed: int) -> Iterable[Form]:
    every = (*_atomics(), *_matrix_stores(), *_transactions(), *_bulk_copies(), *_clusters())
    return (replace(form, target=90) for form in every)


def _atomics() -> Iterator[Form]:
    for space in (GLOBAL, SHARED, TO_GLOBAL):
        for name in ("bf16", "bf16x2"):
            yield private(f"atom{space.qualifier}.add.noftz.{name}", space)
    yield contended("red.global.add.noftz.bf16x2", GLOBAL)
    yield private("atom.acq_rel.cluster.global.add.u32", GLOBAL)
    for operation in spellings("add(.v2|.v4).f32", "(add|min|max).noftz(.v2.f16|.v8.bf16|.v4.f16x2|.v2.bf16x2)"):
        *_, length, name = operation.split(".")
        count, kind = int(length[1]), scalar(name)
        slots = [f"[%x0+{index * kind.bits // 8}]" for index in range(count)]
        reads = [f"ld.volatile.global.{kind.register} %d{count + at}, {slot};" for at, slot in enumerate(slots)]
        body = f"""
            mad.wide.u32 %x0, %id, 16, %mem;
            {" ".join(f"st.global.{kind.register} {slot}, %a{index};" for index, slot in enumerate(slots))}
            atom.global.{operation} {vector("%d", count)}, [%x0], {vector("%a", count, count)};
            {" ".join(reads)}"""
        inputs, outputs = [full(name)] * 2 * count, [name] * 2 * count
        yield program(f"atom.global.{operation}", body, inputs, outputs, rule=any_nan, memory=lambda _: bytes(TILE))


def _matrix_stores() -> Iterator[Form]:
    for space, count, transpose in (
        *((SHARED_32, count, transpose) for count in (1, 2, 4) for transpose in ("", ".trans")),
        (TO_SHARED, 4, ""),
    ):
        instruction = f"stmatrix.sync.aligned.m8n8.x{count}{transpose}{space.qualifier}.b16"
        body = f"""
            {space.fill(TILE)} xor.b32 %r0, %id, 21; mul.lo.u32 %r0, %r0, 16; {space.point("%r0")}
            {instruction} [%at], {vector("%a", count)}; bar.sync 0;
            mul.lo.u32 %r1, %id, 16; {space.read("%r1", "b64", 2)}"""
        yield program(instruction + space.note, body, ["b32"] * count, ["b64"] * 2, memory=lambda rng: rng.data(TILE))


def _transactions() -> Iterator[Form]:
    """Each lane has an mbarrier of its own, and tests it after each step."""
    steps = {
        "expect": "mbarrier.expect_tx.relaxed.cta.shared.b64 [%r0], %a0;",
        "arrive": "mbarrier.arrive.shared.b64 _, [%r0];",
        "arrive.expect": "mbarrier.arrive.expect_tx.shared.b64 _, [%r0], %a0;",
        "arrive_drop.expect": "mbarrier.arrive_drop.expect_tx.shared.b64 _, [%r0], %a0;",
        "complete": "mbarrier.complete_tx.relaxed.cta.shared.b64 [%r0], %a0;",
    }
    for order in (
        "expect arrive arrive complete",
        "arrive complete arrive.expect arrive",
        "arrive.expect arrive.expect complete complete",
        "arrive_drop.expect arrive complete arrive",
    ):
        body = f"""
            .shared .align 8 .b64 gates[{LANES}]; mov.u32 %r0, gates; mad.lo.u32 %r0, %id, 8, %r0;
            mbarrier.init.shared.b64 [%r0], 2;"""
        for index, step in enumerate(order.split()):
            body += f" {steps[step]} mbarrier.test_wait.parity.shared.b64 %d{index}, [%r0], 0;"
        yield program(f"mbarrier: {order}", body, [among("u32", (1, 16, 4096, 500_000))], ["pred"] * 4)


def _with_tile(name: str, body: str, result: str = "shared", **options: str) -> Form:
    """%r0 is a shared tile and %x0 a global one. Each lane then reports its 16 bytes of one of them."""
    base = "%x0" if result == "global" else "%base"
    body = f"""
        {SHARED.fill(TILE)} {GATE} mov.u32 %r0, SELF_tile; add.u64 %x0, %mem, {TILE};
        {body}
        mad.wide.u32 %x1, %id, 16, {base}; ld.volatile.{result}.v2.b64 {vector("%d", 2)}, [%x1];"""
    return program(name, body, ["u32"] * 2, ["b64"] * 2, memory=lambda rng: rng.data(2 * TILE), **options)


def _bulk_copies() -> Iterator[Form]:
    expect = "@%p5 mbarrier.arrive.expect_tx.shared.b64 _, [gate], {};".format
    for space in ("cta", "cluster"):
        copy = f"cp.async.bulk.shared::{space}.global{SIGNALLED}"
        body = f"{expect(528)} @%p5 {copy} [%r0+32], [%x0+64], 16, [gate]; @%p5 {copy} [%r0+256], [%x0], 512, [gate];"
        yield _with_tile(copy, body + WAIT)
    wait = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; bar.sync 0;"
    copy = "cp.async.bulk.global.shared::cta.bulk_group"
    yield _with_tile(
        copy, f"cp.async.bulk.prefetch.L2.global [%x0], 64; @%p5 {copy} [%x0+16], [%r0+48], 800; {wait}", "global"
    )
    for operation in spellings("(add|min|max).(u32|s32|u64)", "(and|or|xor).b64", "(inc|dec).u32"):
        reduce = f"cp.reduce.async.bulk.global.shared::cta.bulk_group.{operation}"
        yield _with_tile(reduce, f"@%p5 {reduce} [%x0+16], [%r0+48], 800; {wait}", "global")
    for instruction, operand, size in (
        (f"st.async.shared::cluster{SIGNALLED}.v2.b32", "{%a0, %a1}", 8),
        (f"red.async.relaxed.cluster.shared::cluster{SIGNALLED}.add.u32", "%a0", 4),
    ):
        body = f"{expect(size * LANES)} mad.lo.u32 %r1, %id, 16, %r0; {instruction} [%r1], {operand}, [gate];"
        yield _with_tile(instruction, body + WAIT, directives=ONE_BLOCK)


def _clusters() -> Iterator[Form]:
    registers = spellings("(|n)clusterid.(x|y)", "cluster_(|n)ctaid.(x|z)", "cluster_(|n)ctarank")
    body = " ".join(f"mov.u32 %d{index + 1}, %{name};" for index, name in enumerate(registers))
    outputs = ["pred", *["u32"] * len(registers)]
    for note, directives in (("implicit", ""), ("explicit", ONE_BLOCK)):
        text = f"griddepcontrol.wait; mov.pred %d0, %is_explicit_cluster; {body} griddepcontrol.launch_dependents;"
        yield program(f"registers of an {note} cluster", text, [], outputs, grid=(3, 2, 1), directives=directives)

    put = f"""
        .shared .u32 words[{LANES}]; mov.u32 %r0, words; mad.lo.u32 %r1, %id, 4, %r0; mad.lo.u32 %r2, %a1, 4, %r0;
        st.shared.u32 [%r1], %a0; mov.u32 %d0, 0; mov.u32 %d1, 0;"""
    sync, get = "barrier.cluster.arrive; barrier.cluster.wait;", "ld.shared.u32 %d0, [%r2];"
    bodies = {
        "barrier.cluster": f"{sync} {get} {sync} st.shared.u32 [%r1], %id; {sync} ld.shared.u32 %d1, [%r2];",
        "barrier.cluster without threads that have exited": f"setp.ge.u32 %p0, %id, 32; @%p0 exit; {sync} {sync} {get}",
        "barrier.cluster with a block's barrier inside it": f"""
            setp.ge.u32 %p0, %id, 32; @%p0 barrier.cluster.arrive.aligned; bar.sync 0;
            @!%p0 barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned; {get}""",
        "mapa and getctarank": f"""
            {sync} mapa.shared::cluster.u32 %r3, %r2, 0; ld.shared::cluster.u32 %d0, [%r3];
            getctarank.shared::cluster.u32 %d1, %r3; {sync}""",
    }
    for name, text in bodies.items():
        inputs = [full("u32"), among("u32", range(32))]
        yield program(name, f"{put} {text}", inputs, ["u32"] * 2, directives=ONE_BLOCK)
