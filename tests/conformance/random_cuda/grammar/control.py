"""Branches, loops, jumps, calls and returns."""

from dataclasses import replace

from syntax import Call, Code, Kind, block, statement

from .arithmetic import store, update, use
from .expressions import INT_MAX, INT_MIN, any_test, any_value, count, counter
from .scope import FULL_MASK, Level, Scope


def branch(scope: Scope) -> Code:
    inner = scope.branch()
    guard, body = any_test(scope, inner.level), inner.body()
    if scope.chance(60):
        return statement("if ($guard) { $body }", guard=guard, body=body)
    return statement("if ($guard) { $body } else { $other }", guard=guard, body=body, other=inner.body())


def _loop_body(scope: Scope) -> Code:
    """Often with a `break`, `continue` or `goto` in its middle."""
    return block([scope.body(), jump(scope), update(scope)]) if scope.chance(30) else scope.body()


def loop(scope: Scope) -> Code:
    kernel, rng, inner = scope.kernel, scope.rng, scope.branch()
    index, done = kernel.name("i"), kernel.name("done")
    forms = [
        "for (int $i = 0, end = $n; $i < end; ++$i) { $body }",
        "for (int $i = $n; $i > 0; --$i) { $body }",
        "for (int $i = 0; $i < 3; ++$i) { $body }",
        '_Pragma("unroll 1") for (int $i = 0, end = $n; $i <= end; ++$i) { $body }',
        "int $i = $n; do { $body } while (--$i > 0);",
        "for (int $i = $high - $n; $i < $high; ++$i) { $body }",
        "for (int $i = $low + $n; $i > $low; --$i) { $body }",
    ]
    if inner.level is Level.THREAD:
        forms.append("for (unsigned $i = $counter, end = $i + $n; $i != end; ++$i) { $body }")
    body = _loop_body(inner.knowing(index, inner.level).capturing("break;", "continue;", f"goto {done};"))
    return statement(
        "{ " + rng.pick(forms) + (f" {done}:;" if f"goto {done};" in body.text else "") + " }",
        i=index,
        n=count(scope, inner.level, 6),
        high=kernel.scalar("high", "int", lambda: rng.pick([INT_MAX, 2, 100])),
        low=kernel.scalar("low", "int", lambda: rng.pick([INT_MIN, -2, 100])),
        counter=counter(scope),
        body=body,
    )


def jump(scope: Scope) -> Code:
    if not scope.jumps:
        return update(scope)
    return statement("if ($guard) $jump", guard=any_test(scope, scope.level), jump=scope.rng.pick(scope.jumps))


def switch(scope: Scope) -> Code:
    """Dense or sparse, with cases that fall through."""
    inner, cases, step = scope.branch().capturing("break;"), scope.rng.between(2, 5), scope.rng.pick([1, 1, 37])
    labels = scope.rng.shuffled([*(f"case {index * step}" for index in range(cases - 1)), "default"])
    arms = " ".join(
        f"{label}: {{ $arm{index} }} {'break;' if scope.chance(70) else ''}" for index, label in enumerate(labels)
    )
    selector = count(scope, inner.level, cases + 1) + (f" * {step}" if step > 1 else "")
    return statement(f"switch ({selector}) {{ {arms} }}", **{f"arm{index}": inner.body() for index in range(cases)})


def duffs_device(scope: Scope) -> Code:
    """A switch into the middle of a loop, which is then irreducible."""
    inner, ways = scope.branch().capturing("break;"), scope.rng.between(2, 4)
    rest = " ".join(f"case {way}: {{ $step{way} }}" for way in range(ways - 1, 0, -1))
    return statement(
        "{ const int $steps = $n + 1; int $turns = ($steps + $ways - 1) / $ways;"
        " switch ($steps % $ways) { case 0: do { { $step0 } " + rest + " } while (--$turns > 0); } }",
        steps=scope.kernel.name("steps"),
        turns=scope.kernel.name("turns"),
        n=count(scope, inner.level, 9),
        ways=ways,
        **{f"step{way}": inner.body() for way in range(ways)},
    )


def state_machine(scope: Scope) -> Code:
    """States that jump to each other at random, which is often irreducible. Each jump back uses up fuel."""
    inner, fuel = scope.branch(), scope.kernel.name("fuel")
    labels = [scope.kernel.name("state") for _ in range(scope.rng.between(2, 4))]
    text = f"int {fuel} = {count(scope, inner.level, 6)}; if ($entry) goto {scope.rng.pick(labels[1:])};"
    holes = {"entry": any_test(scope, inner.level)}
    for index, label in enumerate(labels):
        to = 0 if label == labels[-1] else scope.rng.between(0, len(labels) - 1)
        guards = [f"$guard{index}"] if to > index or scope.chance(50) else []
        guards += [f"{fuel}-- > 0"] if to <= index else []
        text += f" {label}: {{ $body{index} }} if ({' && '.join(guards)}) goto {labels[to]};"
        holes |= {f"guard{index}": any_test(scope, inner.level), f"body{index}": inner.body()}
    return statement("{ " + text + " }", **holes)


def call(scope: Scope) -> Code:
    """Variables go by reference and arrays by pointer, so a function that is not inlined sees generic addresses."""
    body = replace(scope, jumps=(), in_function=True).body()
    visible = scope.kernel.types | {name: "unsigned" for name, _ in scope.locals}
    if scope.mask != FULL_MASK:
        visible[scope.mask] = "unsigned"
    qualifier = scope.rng.pick(["__noinline__", "__noinline__", "inline"])
    return Call(Kind.STATEMENT, "$body", {"body": body}, scope.kernel.name("function"), qualifier, visible)


def indirect_call(scope: Scope) -> Code:
    def function(formula: str) -> str:
        name = scope.kernel.name("operation")
        return scope.kernel.declare_global(
            name, f"__device__ unsigned {name}(unsigned a, unsigned b) {{ return {formula}; }}"
        )

    table = ", ".join(map(function, scope.rng.shuffled(["a * 3 + b", "a ^ b >> 3", "b ? a % b : 7"])))
    return statement(
        "{ unsigned (*const table[])(unsigned, unsigned) = {$table}; const unsigned x = table[$which]($a, $b); $use }",
        table=table,
        which=count(scope, scope.rng.pick(list(Level)), 3),
        a=any_value(scope),
        b=any_value(scope),
        use=use(scope, "x"),
    )


def recursion(scope: Scope) -> Code:
    name = scope.kernel.name("descend")
    steps = [
        "return {0}(depth - 1, x + 1) * x + depth;",
        "return {0}(depth - 1, x * 3) ^ (x & 1 ? {0}(depth / 2, x + 5) : 9) * depth;",
    ]
    step = scope.rng.pick(steps).format(name)
    scope.kernel.declare_global(
        name, f"__device__ unsigned {name}(int depth, unsigned x) {{ if (depth == 0) return x; {step} }}"
    )
    return use(scope, f"{name}({count(scope, scope.rng.pick(list(Level)), 4)}, {scope.variable()})")


def early_return(scope: Scope) -> Code:
    """Thread 0 stays, since other productions make it their leader."""
    if scope.in_function:
        return update(scope)
    return statement(
        "if ($guard && $spared) { $last return; }",
        guard=any_test(scope, scope.rng.pick(list(Level))),
        spared=scope.rng.pick(["tid != 0", "warp != 0", "lane >= 16", "tid % 2"]),
        last=block([store(scope, any_value(scope))] if scope.chance(60) else []),
    )


def entry_guard(scope: Scope) -> tuple[Code, Scope]:
    """A return at the kernel's top that leaves some first threads, and the scope after it."""
    kernel = scope.kernel
    most = min(scope.rng.pick([1, 32, 32, kernel.threads, kernel.threads]), kernel.threads)
    active = kernel.scalar("active", "int", lambda: scope.rng.pick([most, scope.rng.between(1, most)]))
    # Were it known that one thread remains, ptxas would fold shuffles away, even those from absent lanes.
    guard = statement("if (tid >= $active) return;", active=most if most > 1 and scope.chance(25) else active)
    return guard, replace(scope, survivors=most)
