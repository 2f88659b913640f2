"""PTX of any size: a module of many kernels, and one long kernel in several shapes."""

import itertools
import re
from collections.abc import Callable

DEFINITION = re.compile(
    r"^(?!\s*\.extern)[ \t]*(?:\.\w+ )?"
    r"\.(?:entry|func(?:\s*\(.*?\))?|(?:global|const|shared)(?: \.\w+| \d+)*)\s+([\w$]+)",
    re.MULTILINE,
)


def padded(module: str, size: int) -> str:
    """The module, and copies of its kernels, functions and variables under other names, of `size` bytes in all."""
    definitions = module.split(".address_size 64", 1)[1]
    names = "|".join(map(re.escape, sorted(set(DEFINITION.findall(definitions)), key=len, reverse=True)))
    pattern = re.sub(rf"(?<![\w$.%])({names})(?![A-Za-z0-9])", "\\1\0", definitions)
    copies = (pattern.replace("\0", f"_{copy:06}") for copy in itertools.count())
    return module + "".join(itertools.islice(copies, size // len(next(copies))))


# Each gives the lines of step N, which reads %r{N} and writes %r{N+1}. As in nvcc's output, few registers are reused.


def straight(n: int) -> str:
    return f"""ld.global.u32 %v{n}, [%out+{4 * n}]; cvt.rn.f32.u32 %f{n}, %v{n}; mul.f32 %f{n}, %f{n}, %sum;
        add.f32 %sum, %sum, %f{n}; mad.lo.u32 %r{n + 1}, %r{n}, 3, %v{n}; st.global.u32 [%out+{4 * n}], %r{n + 1};"""


def branches(n: int) -> str:
    return f"""ld.global.u32 %v{n}, [%out+{4 * n}]; setp.lt.u32 %p{n}, %v{n}, %r{n}; @%p{n} bra ELSE{n};
        add.u32 %r{n + 1}, %r{n}, %v{n}; bra.uni JOIN{n};
        ELSE{n}: mul.lo.u32 %r{n + 1}, %r{n}, %v{n}; st.global.u32 [%out+{4 * n}], %r{n};
        JOIN{n}:"""


def exits(n: int) -> str:
    return f"""ld.global.u32 %v{n}, [%out+{4 * n}]; add.u32 %r{n + 1}, %r{n}, %v{n}; mov.u32 %result, %r{n + 1};
        setp.eq.u32 %p{n}, %r{n + 1}, {n}; @%p{n} bra END;"""


def loops(n: int) -> str:
    return f"""mov.u32 %r{n + 1}, %r{n}; mov.u32 %v{n}, %count;
        LOOP{n}: mad.lo.u32 %r{n + 1}, %r{n + 1}, 5, %v{n}; st.shared.u32 [%mine], %r{n + 1}; bar.sync 0;
        sub.u32 %v{n}, %v{n}, 1; setp.ne.u32 %p{n}, %v{n}, 0; @%p{n} bra LOOP{n};"""


def divergent(n: int) -> str:
    return f"""ld.global.u32 %v{n}, [%out+{4 * n}]; setp.lt.u32 %p{n}, %v{n}, %r{n}; @%p{n} bra SKIP{n};
        barrier.sync 0; SKIP{n}: add.u32 %r{n + 1}, %r{n}, %v{n};"""


def shuffles(n: int) -> str:
    return f"""ld.global.u32 %v{n}, [%out+{4 * n}]; setp.lt.u32 %p{n}, %v{n}, %r{n}; @%p{n} bra SKIP{n};
        shfl.sync.bfly.b32 %v{n}, %v{n}, 1, 31, -1; SKIP{n}: bar.sync 0; add.u32 %r{n + 1}, %r{n}, %v{n};"""


SHAPES: list[Callable[[int], str]] = [straight, branches, exits, loops, divergent, shuffles]


def long_kernel(shape: Callable[[int], str], lines: int) -> str:
    """A module whose kernel, `k`, has about so many lines."""
    steps = lines // len(re.findall("[;:]", shape(0)))
    start = f""".reg .b32 %r<{steps + 1}>, %v<{steps}>, %count, %mine, %result; .reg .f32 %f<{steps}>, %sum;
        .reg .pred %p<{steps}>; .reg .b64 %out; .shared .b32 tile[1024];
        ld.param.u64 %out, [out]; ld.param.u32 %count, [count]; mov.u32 %r0, %tid.x; cvt.rn.f32.u32 %sum, %r0;
        mov.u32 %mine, tile; mad.lo.u32 %mine, %r0, 4, %mine;"""
    end = f"mov.u32 %result, %r{steps}; END: st.global.u32 [%out], %result; st.global.f32 [%out+4], %sum; ret;"
    body = re.sub(r"([;:])\s*", "\\1\n\t", "".join(itertools.chain([start], map(shape, range(steps)), [end])))
    header = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k(.param .u64 out, .param .u32 count)"
    return f"{header}\n{{\n\t{body}\n}}\n"
