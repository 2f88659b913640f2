"""Statements that compute: updates, stores, indices at the edges of their types, and maths calls."""

from syntax import Code, statement

from .expressions import any_test, any_value, count, counter, counter_test, signed_bound
from .scope import Level, Scope


def mix(scope: Scope, operand: Code | str) -> Code:
    """Updates a variable so that neither its old value nor the operand is lost."""
    form = scope.rng.pick(["$v += $x;", "$v ^= $x;", "$v -= $x;", "$v = $v * $odd + $x;", "$v = $v * $odd + $x;"])
    return statement(form, v=scope.target(), x=operand, odd=scope.rng.pick([3, 5, 7, 33]))


def update(scope: Scope) -> Code:
    return mix(scope, any_value(scope))


def store(scope: Scope, operand: Code | str | None = None) -> Code:
    out = scope.kernel.output("out", scope.kernel.total, low=7)
    return statement(
        "$out[gid] $assign $x;", out=out, assign=scope.rng.pick(["=", "=", "+="]), x=operand or any_value(scope)
    )


def guarded_store(scope: Scope) -> Code:
    guard = scope.rng.pick([signed_bound, counter_test, any_test])(scope)
    return statement("if ($guard) $store", guard=guard, store=store(scope))


def use(scope: Scope, result: str) -> Code:
    """Makes a result observable, in all threads or in some."""
    consume = scope.rng.pick([mix, store])(scope, result)
    return statement("if ($guard) $consume", guard=any_test(scope), consume=consume) if scope.chance(30) else consume


def wrapping_index(scope: Scope) -> Code:
    """Loads by an index that is in range in every thread, though a term of it wraps between two of them."""
    kernel, sequence = scope.kernel, counter(scope)
    if scope.chance(50):
        forms = ["in[(unsigned char){}]", "(in + 128)[(signed char){}]", "in[{} % 100]", "(in + 64)[int{} % 64]"]
        return use(scope, scope.rng.pick(forms).format(sequence))
    # The compiler cannot tell that the epoch which it loads is the one that it stored.
    return statement(
        "{ const long long sequence = $type$sequence; $epochs[gid] = gid - sequence; $use }",
        type=scope.rng.pick(["int", "int", "unsigned", "short"]),
        sequence=sequence,
        epochs=(epochs := kernel.scratch("epochs", "long long", kernel.total)),
        use=scope.rng.pick([mix, store])(scope, f"in[{epochs}[gid + {kernel.between('zero', 0, 0)}] + sequence]"),
    )


def maths(scope: Scope) -> Code:
    """Inexact functions, mostly of a uniform argument. Their results reach nothing but a `float` buffer."""
    kernel, rng = scope.kernel, scope.rng

    def draw_angle() -> float:
        """From about 1e5 on, `sinf` and `cosf` take the slow path of their range reduction."""
        return rng.between(-400, 400) / 64 * rng.pick([1, 1, 1, 2**10, 2**20, 2**60])

    angle = kernel.scalar("angle", "float", draw_angle)
    if scope.chance(25):
        angle = f"({angle} * float(1 << {count(scope, rng.pick(list(Level)), 24)}))"
    terms = ["sinf({})", "cosf({})"] * 3 + ["expf(-fabsf({}))", "logf(fabsf({}) + 1) / 64", "atanf({})", "fmodf({}, 3)"]
    form = rng.pick(["$x * $f", "$x * $f - $y * $g", "($x * $f - $y * $g) * ($y * $f + $x * $g)"])
    return statement(
        f"$out[gid] = {form};",
        out=kernel.output("real", kernel.total, "float"),
        x=f"({rng.pick(['threadIdx.x', 'gid', scope.variable()])} % 32 * 0.125f)",
        y=f"({rng.pick(['threadIdx.y', 'tid', scope.variable()])} % 16 * 0.25f - 1)",
        f=rng.pick(terms).format(angle),
        g=rng.pick(terms).format(angle),
    )
