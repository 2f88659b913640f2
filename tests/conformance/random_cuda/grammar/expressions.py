"""Values and tests that are uniform at a given level, and defined for all operands."""

from syntax import Code, test, value

from .kernel import INPUT_WORDS
from .scope import Level, Scope

INT_MIN, INT_MAX = -(2**31), 2**31 - 1
EDGES = [0, 1, 2, 31, 32, 255, 65535, INT_MAX, 2**31, 2**32 - 1]
ORDERINGS = ["<", "<=", ">", ">="]

COMMON = ["($a + $b)", "($a - $b)", "($a * $b)", "($a ^ $b)", "($a * ${k}u + $b)", "($a >> $k)", "($a % ${k}u)"]
RARE = [
    "($a & $b)",
    "($a | $b)",
    "($a << $k)",
    "($a / ${k}u)",
    "($a << ($b & 31))",
    "($a / ($b | 1))",
    "unsigned(int($a) >> $k)",
    "unsigned(int($a) / $k)",
    "unsigned(int($a) % $k)",
    "unsigned(short($a))",
    "min($a, $b)",
    "unsigned(max(int($a), int($b)))",
    "unsigned(__popc($a))",
    "unsigned(__clz($a))",
    "__brev($a)",
    "unsigned((unsigned long long)$a * $b >> $k)",
    "unsigned((long long)int($a) * int($b) >> 32)",
    "unsigned(sqrtf(float($a % 65536)))",
    "unsigned(floorf(float($a % 4096) / float($b % 16 + 1)))",
    f"in[$a % {INPUT_WORDS}]",
]


def any_value(scope: Scope, level: Level = Level.THREAD, depth: int = 2) -> Code:
    if depth == 0 or scope.chance(45):
        return value(_leaf(scope, level))
    a, b = (any_value(scope, level, depth - 1) for _ in range(2))
    if scope.chance(8):
        return value("($c ? $a : $b)", c=any_test(scope, level, depth - 1), a=a, b=b)
    return value(scope.rng.pick(COMMON if scope.chance(60) else RARE), a=a, b=b, k=scope.rng.between(1, 17))


def _leaf(scope: Scope, level: Level) -> str:
    kernel, rng = scope.kernel, scope.rng
    visible = [name for name, its_level in scope.locals if its_level <= level]
    if visible and scope.chance(40):
        return f"unsigned({rng.pick(visible)})"
    if level is Level.THREAD and scope.chance(70):
        indices = ["unsigned(tid)", "unsigned(gid)", "unsigned(lane)", "threadIdx.x", "threadIdx.y", "in[gid]"]
        return scope.variable() if scope.chance(60) else rng.pick(indices)
    if level >= Level.WARP and scope.chance(50):
        return "unsigned(warp)"
    if scope.chance(55):
        return kernel.scalar("p", "unsigned", lambda: rng.pick([rng.between(0, 9), rng.bits(32), rng.pick(EDGES)]))
    return rng.pick(["unsigned(bid)", "blockDim.x", f"{rng.between(1, 99)}u", f"{rng.pick(EDGES)}u", "in[bid]"])


def count(scope: Scope, level: Level, limit: int) -> str:
    """A value below `limit`, to count or index with. It is fixed text, so that the reducer keeps the bound."""
    if level is Level.BLOCK and scope.chance(60):
        return scope.kernel.between("n", 0, limit - 1)
    return f"int({any_value(scope, level, 1).text} % {limit})"


def any_test(scope: Scope, level: Level = Level.THREAD, depth: int = 1) -> Code:
    rng = scope.rng
    if depth and scope.chance(12):
        a, b = (any_test(scope, level, depth - 1) for _ in range(2))
        return test("($a $joint $b)", a=a, b=b, joint=rng.pick(["&&", "||"]))
    if level is Level.THREAD and scope.chance(50):
        return rng.pick([lane_test, lane_test, bounds_check, signed_bound, counter_test])(scope)
    forms = ["($a % $k == 0)", "($a % $k != 1)", "(($a & $k) != 0)", "($a < $b)", "(int($a) >= int($b))"]
    a, b = (any_value(scope, level, depth) for _ in range(2))
    return test(rng.pick(forms), a=a, b=b, k=rng.between(2, 4))


def lane_test(scope: Scope) -> Code:
    forms = ["(lane == 0)", "(lane == $k)", "(lane < $k)", "(lane >= $k)", "(tid % $group == 0)", "(tid == 0)"]
    return test(scope.rng.pick(forms), k=scope.rng.between(1, 31), group=scope.rng.pick([2, 3, 4, 8, 16]))


def bounds_check(scope: Scope) -> Code:
    return test("(gid < $n)", n=scope.kernel.between("n", scope.kernel.total // 3, scope.kernel.total))


def _limit(scope: Scope) -> str:
    rng, total = scope.rng, scope.kernel.total

    def draw() -> int:
        near = rng.between(0, total)
        return rng.pick([INT_MIN, INT_MIN, INT_MAX, INT_MAX, INT_MIN + near, INT_MAX - near, near, -near])

    return scope.kernel.scalar("limit", "int", draw)


def signed_bound(scope: Scope) -> Code:
    """Compares a linear function of the thread's index, which comes near overflow, with a limit that may be extreme."""
    rng = scope.rng
    step, sign = rng.pick([1, 1, 1, 2, 5]), rng.pick("+-")
    reach = step * scope.kernel.total
    starts = [INT_MIN, INT_MAX - reach] if sign == "+" else [INT_MAX, INT_MIN + reach]
    start = scope.kernel.scalar("start", "int", lambda: rng.pick([rng.pick(starts), rng.between(-reach, reach)]))
    term = f"int({rng.pick(['tid', 'gid', 'threadIdx.x'])})" + (f" * {step}" if step > 1 else "")
    return test(f"({start} {sign} {term} {rng.pick(ORDERINGS)} {_limit(scope)})")


def counter(scope: Scope) -> str:
    """An unsigned counter that passes 2^31 or 2^32 between two threads, in most launches."""
    rng, threads = scope.rng, scope.kernel.threads
    sign = rng.pick("+++-")

    def draw() -> int:
        distance = rng.between(0, threads)
        return (rng.pick([2**31, 2**31, 2**32, 1000]) + (distance if sign == "-" else -distance)) % 2**32

    return f"({scope.kernel.scalar('first', 'unsigned', draw)} {sign} {rng.pick(['tid', 'gid', 'threadIdx.x'])})"


def counter_test(scope: Scope) -> Code:
    form = scope.rng.pick(
        [
            "(int$counter $ordering $limit)",
            "(int$counter $ordering $limit)",
            "($counter $ordering unsigned($limit))",
            "(short$counter $ordering short($limit))",
            "((long long)int$counter + 1 $ordering $limit)",
        ]
    )
    return test(form, counter=counter(scope), ordering=scope.rng.pick(ORDERINGS), limit=_limit(scope))
