"""Work that a block does together, between barriers. Each production has shared memory of its own."""

from dataclasses import replace

from syntax import Code, statement

from .arithmetic import use
from .expressions import any_test, any_value
from .kernel import WARP
from .scope import Level, Scope
from .warps import SUM, reduce_x


def _last_barrier(scope: Scope) -> str:
    """Keeps the next turn of an enclosing loop from overwriting what a slower thread still reads."""
    return "__syncthreads();" if scope.depth else ""


def _use_total(scope: Scope, total: str) -> Code:
    if scope.chance(40):
        return use(scope, total)
    form = scope.rng.pick(["if (tid == 0) $out[bid] = $total;", "if (tid == 0) atomicAdd($out, $total);"])
    return statement(form, out=scope.kernel.output("out", scope.kernel.blocks), total=total)


def exchange(scope: Scope) -> Code:
    threads = scope.kernel.threads
    partners = ["$last - tid", "(tid + $k) % $threads", "tid * $k % $threads", "tid ? tid - 1 : 0", "0"]
    return statement(
        "{ $slots[tid] = $given; __syncthreads(); const unsigned x = $slots["
        + scope.rng.pick(partners)
        + "]; $sync $use }",
        slots=scope.kernel.shared("slots", threads),
        given=any_value(scope),
        k=scope.rng.between(1, 40),
        threads=threads,
        last=threads - 1,
        sync=_last_barrier(scope),
        use=use(scope, "x"),
    )


def tree_reduction(scope: Scope) -> Code:
    threads = scope.kernel.threads
    loops = [
        "for (int d = $half; d > 0; d /= 2) { if (tid < d && tid + d < $threads)",
        "for (int d = 1; d < $threads; d *= 2) { if (tid % (2 * d) == 0 && tid + d < $threads)",
    ]
    return statement(
        "{ $sums[tid] = $given; __syncthreads(); "
        + scope.rng.pick(loops)
        + " $sums[tid] += $sums[tid + d]; __syncthreads(); } $use $sync }",
        sums=(sums := scope.kernel.shared("sums", threads)),
        given=any_value(scope),
        half=(1 << (threads - 1).bit_length()) // 2,
        threads="blockDim.x" if scope.kernel.shape[0] == threads and scope.chance(50) else threads,
        use=_use_total(scope, f"{sums}[0]"),
        sync=_last_barrier(scope),
    )


def two_level_reduction(scope: Scope) -> Code:
    return statement(
        "{ unsigned x = $given; $first if (lane == 0) $sums[warp] = x; __syncthreads();"
        " if (warp == 0) { x = lane < $warps ? $sums[lane] : 0; $second } $use $sync }",
        given=scope.variable(),
        first=reduce_x(scope, SUM, WARP),
        second=reduce_x(scope, SUM, WARP),
        sums=scope.kernel.shared("sums", scope.kernel.warps),
        warps=scope.kernel.warps,
        use=_use_total(scope, "x"),
        sync=_last_barrier(scope),
    )


def block_scan(scope: Scope) -> Code:
    """Hillis and Steele's."""
    return statement(
        "{ unsigned x = $given; for (int d = 1; d < $threads; d *= 2) {"
        " $sums[tid] = x; __syncthreads(); if (tid >= d) x += $sums[tid - d]; __syncthreads(); } $use }",
        given=any_value(scope),
        threads=scope.kernel.threads,
        sums=scope.kernel.shared("sums", scope.kernel.threads),
        use=use(scope, "x"),
    )


def block_vote(scope: Scope) -> Code:
    name = scope.kernel.name("votes")
    forms = ["__syncthreads_count($test)", "__syncthreads_or($test) != 0", "__syncthreads_and($test) != 0"]
    return statement(
        "{ const unsigned $name = " + scope.rng.pick(forms) + "; $use $body }",
        name=name,
        test=any_test(scope),
        use=use(scope, name),
        body=scope.knowing(name, Level.BLOCK).body(),
    )


def work_loop(scope: Scope) -> Code:
    """A loop whose condition is in memory, where thread 0 changes it once all that remain have read it."""
    kernel = scope.kernel
    have_read = "__syncthreads();" if scope.survivors > WARP else "__syncwarp();" if scope.survivors > 1 else ""
    if scope.chance(70):
        start, left = "", kernel.output("remaining", kernel.blocks, low=2, span=3) + "[bid]"
    else:
        left = kernel.shared("remaining", 1) + "[0]"
        start = f"if (tid == 0) {left} = {kernel.between('n', 0, 4)}; __syncthreads();"
    steps = scope.rng.shuffled(["if (tid == 0) --$left;", "{ $body }"])
    return statement(
        "{ $start while ($left > 0) { $have_read " + " ".join(steps) + " __syncthreads(); $use } $sync }",
        start=start,
        left=left,
        have_read=have_read,
        body=replace(scope, jumps=()).body(),
        use=use(scope, scope.variable()),
        sync=_last_barrier(scope),
    )
