"""Draws a program from a seed.

This is swarm testing: each program uses only a few of the productions. Many of a compiler's paths are taken only by
kernels that lack some feature, such as loops or barriers, so most programs are also small.
"""

from grammar import arithmetic, blocks, control, memory, warps
from grammar.kernel import Kernel
from grammar.scope import Grammar, Level, Production, Scope
from program import Program
from suite.rng import Rng

UPDATE = Production(arithmetic.update)
RETURN = Production(control.early_return)
WORK_LOOP = Production(blocks.work_loop, Level.BLOCK, nests=True)

WEIGHTS = {
    Production(arithmetic.store): 1,
    Production(arithmetic.guarded_store): 7,
    Production(arithmetic.wrapping_index): 2,
    Production(arithmetic.maths): 2,
    Production(control.branch, nests=True): 4,
    Production(control.loop, nests=True): 4,
    Production(control.switch, nests=True): 1,
    Production(control.duffs_device, nests=True): 2,
    Production(control.state_machine, nests=True): 2,
    Production(control.call, nests=True): 3,
    Production(control.indirect_call): 1,
    Production(control.recursion): 1,
    Production(control.jump): 1,
    RETURN: 2,
    Production(warps.shuffle, Level.WARP): 4,
    Production(warps.reduction, Level.WARP): 4,
    Production(warps.scan, Level.WARP): 1,
    Production(warps.vote, Level.WARP): 2,
    Production(warps.split_shuffle, Level.WARP): 1,
    Production(warps.warp_exchange, Level.WARP): 1,
    Production(warps.broadcast, Level.WARP, nests=True): 1,
    Production(warps.some_lanes, Level.WARP, nests=True): 2,
    Production(warps.tiles, Level.WARP, nests=True): 1,
    Production(blocks.exchange, Level.BLOCK): 2,
    Production(blocks.tree_reduction, Level.BLOCK): 1,
    Production(blocks.two_level_reduction, Level.BLOCK): 1,
    Production(blocks.block_scan, Level.BLOCK): 1,
    Production(blocks.block_vote, Level.BLOCK, nests=True): 1,
    WORK_LOOP: 2,
    Production(memory.grid_stride_loop, nests=True): 2,
    Production(memory.tiled_loop, nests=True): 1,
    Production(memory.stencil): 1,
    Production(memory.affine_access): 2,
    Production(memory.vector_access): 1,
    Production(memory.table_lookup): 1,
    Production(memory.local_array, nests=True): 2,
    Production(memory.generic_pointer): 4,
    Production(memory.histogram): 1,
    Production(memory.lock): 2,
}

SIZES = [1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 6, 9]
WHOLE_WARPS = [
    (32, 1, 1),
    (64, 1, 1),
    (64, 1, 1),
    (96, 1, 1),
    (128, 1, 1),
    (8, 8, 1),
    (16, 4, 1),
    (32, 2, 1),
    (4, 4, 4),
]
PARTIAL_WARPS = [(1, 1, 1), (4, 1, 1), (24, 1, 1), (48, 1, 1), (70, 1, 1), (12, 5, 1), (16, 3, 1), (5, 3, 3)]
GRIDS = [(1, 1, 1), (1, 1, 1), (2, 1, 1), (2, 1, 1), (3, 1, 1), (1, 2, 1)]


def generate(seed: int) -> Program:
    rng = Rng(seed, "cuda")
    size = rng.pick(SIZES)
    weighted = [production for production, weight in WEIGHTS.items() for _ in range(weight)]
    chosen = [rng.pick(weighted) for _ in range(min(size + 1, 6))]
    has_guard = rng.between(1, 100) <= (60 if WORK_LOOP in chosen else 12)
    shape = rng.pick(WHOLE_WARPS if rng.between(1, 100) <= 80 else PARTIAL_WARPS)

    kernel = Kernel(rng, rng.pick(GRIDS), shape, returns_early=has_guard or RETURN in chosen)
    grammar = Grammar([*chosen, *chosen, UPDATE], size)
    scope, statements = Scope(kernel, grammar, survivors=kernel.threads), []
    if has_guard:
        guard, scope = control.entry_guard(scope)
        statements.append(guard)
    while grammar.budget > 0:
        statements.append(scope.statement())
    return kernel.finish(seed, statements)
