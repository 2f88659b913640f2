"""Loops over arrays, local arrays, generic pointers, atomics and locks."""

from syntax import Code, statement

from .arithmetic import mix, use
from .expressions import any_test, any_value, count
from .kernel import INPUT_WORDS
from .scope import Level, Scope
from .warps import meet_across_branch

CELLS = 4
"""The words that a thread owns in an array that generic pointers lead to."""


def grid_stride_loop(scope: Scope) -> Code:
    kernel, index = scope.kernel, scope.kernel.name("i")
    is_linear = kernel.shape[0] * kernel.grid[0] == kernel.total
    inner = scope.diverged(Level.THREAD).knowing(index, Level.THREAD).capturing("break;", "continue;")
    return statement(
        "for ($type $i = gid; $i < $n; $i += $stride) { $body $out[$i] = in[$i + $offset] + $x; }",
        type=scope.rng.pick(["int", "unsigned", "long long", "unsigned long long"]),
        i=index,
        n=kernel.between("n", 0, 5 * kernel.total),
        stride="blockDim.x * gridDim.x" if is_linear else kernel.total,
        body=inner.body() if scope.chance(50) else "",
        out=kernel.output("out", 5 * kernel.total),
        offset=scope.rng.between(0, 3),
        x=any_value(inner),
    )


def tiled_loop(scope: Scope) -> Code:
    """A loop over an array that keeps the block together: threads past the end take a zero."""
    kernel, base = scope.kernel, scope.kernel.name("base")
    return statement(
        "for (int $base = 0; $base < $n; $base += $threads) { $load $body }",
        base=base,
        n=(size := kernel.between("n", 1, 3 * kernel.threads)),
        threads=kernel.threads,
        load=mix(scope, f"({base} + tid < {size} ? in[{base} + tid] : 0)"),
        body=scope.knowing(base, Level.BLOCK).capturing("break;", "continue;").body(),
    )


def stencil(scope: Scope) -> Code:
    kernel = scope.kernel
    columns, rows = (kernel.shape[axis] * kernel.grid[axis] for axis in range(2))
    taps = ["in[y * $w + max(x - 1, 0)]", "in[min(y + 1, $h - 1) * $w + x]", "in[x * $h + y]", "(x ? in[x - 1] : 5)"]
    return statement(
        "{ const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;"
        " if (x < $w && y < $h$plane) $out[y * $w + x] = " + " + ".join(scope.rng.shuffled(taps)[:2]) + " + $bias; }",
        w=kernel.between("width", max(columns - 5, 1), columns),
        h=kernel.between("height", max(rows - 2, 1), rows),
        plane=" && threadIdx.z == 0" if kernel.shape[2] > 1 else "",
        out=kernel.output("image", columns * rows),
        bias=any_value(scope),
    )


def affine_access(scope: Scope) -> Code:
    """Loads by an index that is linear in the thread's, or in parts of it, with steps that may be negative."""
    kernel, rng = scope.kernel, scope.rng
    index, k = rng.pick(["int(gid)", "int(tid)", "int(threadIdx.x)", "(long long)gid"]), rng.pick([2, 3, 4, 8, 16, 32])
    step, offset = kernel.between("step", -2, 2), kernel.between("offset", -40, 40)
    forms = [
        f"{index} * {step} + {offset}",
        f"{offset} - {index}",
        f"({index} + {offset}) / {k}",
        f"({index} + {offset}) % {k} - {index} / {k}",
        f"({index} + {offset}) >> {rng.between(1, 5)}",
        f"({index} + {offset}) & ~{k - 1}",
        f"({index} + {offset}) {rng.pick('^|')} {k}",
        f"max(min(int({index}) + {offset}, {k}), -{k})",
    ]
    return use(scope, f"(in + {INPUT_WORDS // 2})[{rng.pick(forms)}]")


def vector_access(scope: Scope) -> Code:
    size = scope.rng.pick([2, 4])
    vector = scope.kernel.name("Vector")
    scope.kernel.declare_global(vector, f"struct alignas({4 * size}) {vector} {{ unsigned at[{size}]; }};")
    return statement(
        "{ $vector x = ((const $vector*)in)[gid + $offset]; x.at[$which] += $addend; (($vector*)$out)[gid] = x; $use }",
        vector=vector,
        offset=count(scope, scope.rng.pick(list(Level)), 8),
        which=scope.rng.pick([0, size - 1, count(scope, Level.THREAD, size)]),
        addend=any_value(scope),
        out=scope.kernel.output("out", size * scope.kernel.total),
        use=use(scope, "x.at[1]"),
    )


def table_lookup(scope: Scope) -> Code:
    name, size = scope.kernel.name("entries"), scope.rng.between(2, 9)
    space = scope.rng.pick(["__constant__", "__device__", "__device__ const"])
    type = scope.rng.pick(["int", "short", "signed char"])
    entries = ", ".join(str(scope.rng.between(-128, 127)) for _ in range(size))
    scope.kernel.declare_global(name, f"{space} {type} {name}[] = {{{entries}}};")
    return use(scope, f"{name}[{count(scope, scope.rng.pick(list(Level)), size)}]")


def local_array(scope: Scope) -> Code:
    name, size = scope.kernel.name("array"), scope.rng.pick([3, 4, 8, 13])
    type = scope.rng.pick(["unsigned", "unsigned", "unsigned char", "unsigned short", "unsigned long long"])
    fill = f"for (int k = 0; k < {size}; ++k) {name}[k] = in[k] + tid;"
    scope.kernel.declare(name, f"{type}*", f"{type} {name}[{size}]; {fill}")

    def element() -> str:
        return f"{name}[{count(scope, scope.rng.pick(list(Level)), size)}]"

    read = f"unsigned({element()})"
    if scope.chance(20):
        read = f"((unsigned char*){name})[{count(scope, Level.THREAD, size)}]"
    return statement(
        "{ $element += $x; $body $use }", element=element(), x=any_value(scope), body=scope.body(), use=use(scope, read)
    )


def _own_cells(scope: Scope, space: str) -> str:
    """The address of words that only this thread uses, and whose last values are among the results."""
    kernel = scope.kernel
    if space == "global":
        return f"({kernel.output('cells', CELLS * kernel.total, span=1000)} + gid * {CELLS})"
    name = kernel.name(space)
    if space == "shared":
        array, cells = f"__shared__ unsigned {name}[{CELLS * kernel.threads}];", f"({name} + tid * {CELLS})"
    else:
        array, cells = f"unsigned {name}[{CELLS}];", name
    kernel.declare(name, "unsigned*", f"{array} for (int k = 0; k < {CELLS}; ++k) {cells}[k] = in[k] ^ tid;")
    kernel.observe(" + ".join(f"{cells}[{index}] * {2 * index + 1}" for index in range(CELLS)))
    return cells


def generic_pointer(scope: Scope) -> Code:
    """Reads and writes through a pointer whose state space is known only at run time."""
    kernel, rng = scope.kernel, scope.rng
    a, b, c = (_own_cells(scope, space) for space in rng.shuffled(["global", "shared", "local"]))
    derivations = [
        "unsigned* p = $test ? $a : $b;",
        "unsigned* p = $test ? $a : $which ? $b : $c;",
        "unsigned* table[] = {$a, $b, $c}; unsigned* p = table[$which];",
        "$saved[gid] = (Address)($test ? $a : $b); unsigned* p = (unsigned*)$saved[gid + $zero];",
        "unsigned *p = $a, *q = $b; for (int k = $which; k > 0; --k) { unsigned* t = p; *t += k; p = q; q = t; }",
        "const Address distance = (Address)$b - (Address)$a;"
        " unsigned* p = (unsigned*)((Address)$a + ($test ? distance : 0));",
        "$saved[gid] = (Address)$b - (Address)$a; unsigned* p = (unsigned*)((Address)$a + $saved[gid + $zero]);",
        "Address links[3]; for (int k = 0; k < 3 + $zero; ++k) links[k] = (Address)(k ? $a : $b) - (Address)&links[k];"
        " Address* link = links + $which; unsigned* p = (unsigned*)((Address)link + *link);",
    ]
    accesses = ["p[$k] = p[$other] * 3 + $x;", "p[$k] = $x;", "((unsigned char*)p)[$k * 3] = $x;"]
    return statement(
        "{ using Address = unsigned long long; " + rng.pick(derivations) + " " + rng.pick(accesses) + " $use }",
        a=a,
        b=b,
        c=c,
        test=any_test(scope, rng.pick(list(Level))),
        which=count(scope, rng.pick(list(Level)), 3),
        saved=kernel.scratch("saved", "unsigned long long", kernel.total),
        zero=kernel.between("zero", 0, 0),
        k=count(scope, rng.pick(list(Level)), CELLS),
        other=rng.between(0, CELLS - 1),
        x=any_value(scope),
        use=use(scope, f"p[{rng.between(0, CELLS - 1)}]"),
    )


def histogram(scope: Scope) -> Code:
    """Each buffer gets one operation, which commutes, and whose result is not used."""
    forms = [
        "atomicAdd($bin, $x);",
        "atomicMax($bin, $x);",
        "atomicXor($bin, $x);",
        "{ unsigned *bin = $bin, seen = 0, guess;"
        " do { guess = seen; seen = atomicCAS(bin, guess, guess + $x); } while (seen != guess); }",
    ]
    bins = scope.kernel.output("bins", 16)
    index = count(scope, scope.rng.pick(list(Level)), 16)
    return statement(scope.rng.pick(forms), bin=f"{bins} + {index}", x=any_value(scope))


def lock(scope: Scope) -> Code:
    """Threads take tickets under a spin lock. Which thread gets which ticket does not show in the results."""
    kernel, rng = scope.kernel, scope.rng
    if scope.chance(30):
        mutex, owner = kernel.shared("lock", 1, zeroed=True), "bid"
    else:
        name = kernel.name("lock")
        mutex, owner = "&" + kernel.declare_global(name, f"__device__ unsigned {name};"), "0"
    # ptxas takes what is loaded from a uniform address for uniform, even under a lock, and then miscompiles a branch on
    # it. This index is `owner`, but seems to vary to a compiler that does not know the block's shape.
    slot = f"{owner} + threadIdx.z / blockDim.z"
    section = "__threadfence(); ticket = $next[$slot]; $next[$slot] = ticket + 1; $sum[$owner] += $x; __threadfence();"
    forms = [
        "while (atomicCAS($mutex, 0u, 1u) != 0) {} " + section + " atomicExch($mutex, 0u);",
        "for (bool done = false; !done;) if (atomicExch($mutex, 1u) == 0) { "
        + section
        + " atomicExch($mutex, 0u); done = true; }",
    ]
    holders = kernel.output("holders", kernel.total)
    record = f"if (ticket < {kernel.threads}) {holders}[{owner} * {kernel.threads} + ticket] = $mark;"
    then = statement(record, mark=1)
    if scope.level <= Level.WARP and scope.chance(75):
        meeting = meet_across_branch(scope, "ticket % 2", then, statement(record, mark=2))
        then = statement("__syncwarp($mask); $meeting", mask=scope.mask, meeting=meeting)
    type = rng.pick(["unsigned", "unsigned", "volatile unsigned"])
    return statement(
        "{ unsigned ticket = 0; " + rng.pick(forms) + " $then }",
        mutex=mutex,
        owner=owner,
        slot=slot,
        next=kernel.output("next", kernel.blocks, type),
        sum=kernel.output("sum", kernel.blocks, type),
        x=any_value(scope),
        then=then,
    )
