"""Shuffles, votes, and the reductions and scans that are built of them.

A shuffle's source lane takes part, or is absent: outside the block, returned, or on the other side of a branch. It is
never a lane that runs the same shuffle under another mask, since that may or may not happen at the same time.
"""

from dataclasses import dataclass, replace

from syntax import Code, statement

from .arithmetic import mix, use
from .expressions import any_test, any_value, count
from .kernel import WARP
from .scope import FULL_MASK, Level, Scope


@dataclass(frozen=True)
class Monoid:
    type: str
    start: str
    """Makes an operand of an `unsigned`. Floats are small integers, so that their sums are exact."""
    combine: str
    result: str = "unsigned(x)"


SUM = Monoid("unsigned", "{}", "x += {}")
MONOIDS = [
    *[SUM] * 4,
    Monoid("unsigned", "{}", "x ^= {}"),
    Monoid("int", "int({})", "x = max(x, {})"),
    Monoid("unsigned", "{}", "x = min(x, {})"),
    Monoid("float", "float({} % 1024)", "x += {}"),
    Monoid("unsigned long long", "{} * 0x10001ull", "x += {}", "unsigned(x ^ x >> 32)"),
]


def _width(scope: Scope) -> int:
    return min(scope.rng.pick([2, 4, 8, 8, 16, 16, WARP, WARP, WARP, WARP, WARP]), scope.width)


def _shuffle(scope: Scope, mode: str, operand: str, selector: object, width: int) -> str:
    return f"__shfl{mode}_sync({scope.mask}, {operand}, {selector}{f', {width}' if width < WARP else ''})"


def _any_shuffle(scope: Scope, width: int) -> str:
    mode = scope.rng.pick(["", "", "_xor", "_up", "_down"])
    selectors = [scope.rng.between(0, width - 1), width // 2, width - 1, count(scope, Level.BLOCK, width)]
    if not mode:
        selectors += [0, "lane + 1", "31 - lane", count(scope, Level.THREAD, 64)]
    return _shuffle(scope, mode, scope.variable(), scope.rng.pick(selectors), width)


def _use_in_groups(scope: Scope, result: str, width: int) -> Code:
    """Often only one lane of each group wants the result."""
    if scope.chance(45):
        return use(scope, result)
    groups = -(-scope.kernel.threads // width)
    form = scope.rng.pick(["$out[bid * $groups + tid / $width] = $result;"] * 3 + ["atomicAdd($out, $result);"])
    return statement(
        "if (tid % $width == $leader) " + form,
        out=scope.kernel.output("out", groups * scope.kernel.blocks),
        leader=scope.rng.pick([0, 0, 0, width - 1]),
        groups=groups,
        width=width,
        result=result,
    )


def shuffle(scope: Scope) -> Code:
    width = _width(scope)
    return statement(
        "{ const unsigned x = $shuffle; $use }",
        shuffle=_any_shuffle(scope, width),
        use=_use_in_groups(scope, "x", width),
    )


def reduce_x(scope: Scope, monoid: Monoid, width: int) -> str:
    """Reduces the variable `x` into the first lane of each group, at least."""
    mode, rising = scope.rng.pick([("_xor", True), ("_xor", False), ("_down", False), ("_down", True)])
    within = width if scope.width < WARP or scope.chance(50) else WARP

    def step(distance: object) -> str:
        return monoid.combine.format(_shuffle(scope, mode, "x", distance, within)) + ";"

    if scope.chance(25):
        distances = [1 << bit for bit in range(width.bit_length() - 1)]
        return " ".join(map(step, distances if rising else reversed(distances)))
    header = f"int d = 1; d < {width}; d *= 2" if rising else f"int d = {width // 2}; d > 0; d /= 2"
    return f"for ({header}) {step('d')}"


def reduction(scope: Scope) -> Code:
    monoid, width = scope.rng.pick(MONOIDS), _width(scope)
    return statement(
        "{ $type x = $start; $steps $use }",
        type=monoid.type,
        start=monoid.start.format(scope.variable()),
        steps=reduce_x(scope, monoid, width),
        use=_use_in_groups(scope, monoid.result, width),
    )


def scan(scope: Scope) -> Code:
    monoid, width = scope.rng.pick(MONOIDS), _width(scope)
    return statement(
        "{ $type x = $start; for (int d = 1; d < $width; d *= 2) {"
        " const $type below = $shuffle; if (lane % $width >= d) $combine; } $use }",
        type=monoid.type,
        start=monoid.start.format(scope.variable()),
        width=width,
        shuffle=_shuffle(scope, "_up", "x", "d", width),
        combine=monoid.combine.format("below"),
        use=_use_in_groups(scope, monoid.result, width),
    )


def _ballot(scope: Scope) -> str:
    """Other tiles may vote at the same time."""
    return "__ballot_sync($mask, $test)" if scope.width == WARP else "(__ballot_sync($mask, $test) & $mask)"


def vote(scope: Scope) -> Code:
    forms = [_ballot(scope), f"__popc({_ballot(scope)} & ((1u << lane) - 1))"]
    if scope.width == WARP:
        forms += ["__any_sync($mask, $test) != 0", "__all_sync($mask, $test) != 0"]
        forms += ["__match_any_sync($mask, $x % 5)", "__reduce_add_sync($mask, $x)"]
    return statement(
        "{ const unsigned x = " + scope.rng.pick(forms) + "; $use }",
        mask=scope.mask,
        test=any_test(scope),
        x=any_value(scope),
        use=_use_in_groups(scope, "x", scope.width),
    )


def broadcast(scope: Scope) -> Code:
    """Makes a value that is uniform in the warp, and so may steer other collectives."""
    name = scope.kernel.name("common")
    source = _shuffle(scope, "", scope.variable(), scope.rng.between(0, scope.width - 1), scope.width)
    return statement(
        "{ const unsigned $name = " + scope.rng.pick([source, _ballot(scope)]) + "; $use $body }",
        name=name,
        mask=scope.mask,
        test=any_test(scope),
        use=mix(scope, name),
        body=scope.knowing(name, Level.WARP).body(),
    )


def _within(scope: Scope, mask: str) -> Scope:
    return replace(scope, level=Level.WARP, mask=mask, jumps=())


def _collectives(scope: Scope) -> dict[str, Code]:
    return {"first": scope.rng.pick([shuffle, reduction, scan, vote])(scope), "body": scope.body()}


def some_lanes(scope: Scope) -> Code:
    """A divergent branch whose lanes go on with collectives among themselves."""
    mask = scope.kernel.name("mask")
    form = (
        "{ const bool in_group = $chosen; const unsigned $name = " + _ballot(scope).replace("$test", "in_group") + ";"
    )
    if scope.mask == FULL_MASK and scope.chance(50):
        lanes = scope.rng.pick([1, 4, 8, 16, 20])
        form = f"{{ const bool in_group = lane < {lanes}; const unsigned $name = {2**lanes - 1:#x};"
    return statement(
        form + " if (in_group) { $first $body } }",
        chosen=any_test(scope),
        name=mask,
        mask=scope.mask,
        **_collectives(_within(scope, mask)),
    )


def tiles(scope: Scope) -> Code:
    """Splits warps as cooperative groups' `tiled_partition` does. Each tile may then go its own way."""
    if scope.mask != FULL_MASK:
        return shuffle(scope)
    mask, tile, width = scope.kernel.name("mask"), scope.kernel.name("tile"), scope.rng.pick([4, 8, 16])
    return statement(
        "{ const unsigned $tile = tid / $width, $mask = ${ones}u << (lane / $width * $width); $first $body }",
        tile=tile,
        mask=mask,
        width=width,
        ones=hex(2**width - 1),
        **_collectives(replace(_within(scope, mask), width=width).knowing(tile, Level.WARP)),
    )


def meet_across_branch(scope: Scope, guard: Code | str, before: Code, after: Code) -> Code:
    """Since Volta, lanes on the two sides of a branch may meet at different copies of one shuffle."""
    return statement(
        "{ unsigned x; if ($guard) { x = $shuffle; $after } else { $before x = $shuffle; } $use }",
        guard=guard,
        shuffle=_any_shuffle(scope, _width(scope)),
        before=before,
        after=after,
        use=use(scope, "x"),
    )


def split_shuffle(scope: Scope) -> Code:
    return meet_across_branch(scope, any_test(scope), mix(scope, any_value(scope)), mix(scope, any_value(scope)))


def warp_exchange(scope: Scope) -> Code:
    """Lanes swap values through shared memory."""
    if scope.mask != FULL_MASK:
        return shuffle(scope)
    return statement(
        "{ $slots[tid] = $given; __syncwarp(); const unsigned x = $slots[min(int(tid ^ $distance), $last)];"
        " __syncwarp(); $use }",
        slots=scope.kernel.shared("slots", scope.kernel.threads),
        given=any_value(scope),
        distance=scope.rng.between(1, 31),
        last=scope.kernel.threads - 1,
        use=use(scope, "x"),
    )
