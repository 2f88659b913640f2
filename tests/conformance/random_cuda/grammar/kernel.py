"""The kernel that is being generated: its launch geometry, and the parameters and variables made for it so far."""

import math
from collections import Counter
from collections.abc import Callable

from program import LAUNCHES, Buffer, Declaration, Extent, Program, Scalar
from suite.rng import Rng
from syntax import Code, block, statement

WARP = 32
INPUT_WORDS = 2048


class Kernel:
    """Every kernel can name `tid`, `lane`, `warp`, `bid` and `gid`, which are linear indices, and the buffer `in`."""

    def __init__(self, rng: Rng, grid: Extent, shape: Extent, returns_early: bool) -> None:
        self.rng, self.grid, self.shape, self.returns_early = rng, grid, shape, returns_early
        self.threads, self.blocks = math.prod(shape), math.prod(grid)
        self.total = self.threads * self.blocks
        self.warps = -(-self.threads // WARP)
        self.types: dict[str, str] = {}
        """The type with which each parameter and kernel-wide variable is passed to a function."""
        self._counts: Counter[str] = Counter()
        self._parameters: list[Scalar | Buffer] = []
        self._declarations: list[Declaration] = []
        self._observed: dict[str, None] = {}
        self._declare_indices()
        self._add(
            Buffer("in", rng.pick(["const unsigned*", "const unsigned* __restrict__"]), INPUT_WORDS, 0, 2**32, False)
        )
        self.variables = [self._variable() for _ in range(rng.between(1, 3))]

    def _declare_indices(self) -> None:
        tid = "threadIdx.x"
        if self.shape[2] > 1:
            tid = "(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x"
        elif self.shape[1] > 1:
            tid = "threadIdx.y * blockDim.x + threadIdx.x"
        size = "blockDim.x" if self.shape[0] == self.threads else self.threads
        indices = {
            "tid": tid,
            "lane": self.rng.pick(["tid % 32", "tid & 31"]),
            "warp": self.rng.pick(["tid / 32", "tid >> 5"]),
            "bid": "blockIdx.y * gridDim.x + blockIdx.x" if self.grid[1] > 1 else "blockIdx.x",
            "gid": "tid" if self.blocks == 1 and self.rng.bits(1) else f"bid * {size} + tid",
        }
        type = self.rng.pick(["int", "unsigned"])
        for name, formula in indices.items():
            self.declare(name, type, f"const {type} {name} = {formula};")

    def _variable(self) -> str:
        name = self.name("v")
        start = self.rng.pick([f"in[gid + {self.rng.between(0, 40)}]", f"gid * {self.rng.between(1, 99)}u + 1"])
        return self.declare(name, "unsigned&", f"unsigned {name} = {start};")

    def _add(self, parameter: Scalar | Buffer) -> str:
        self._parameters.append(parameter)
        self.types[parameter.name] = parameter.type
        return parameter.name

    def name(self, stem: str) -> str:
        self._counts[stem] += 1
        return f"{stem}{self._counts[stem]}"

    def declare(self, name: str, passed_as: str, text: str) -> str:
        self._declarations.append(Declaration(name, text))
        self.types[name] = passed_as
        return name

    def declare_global(self, name: str, text: str) -> str:
        self._declarations.append(Declaration(name, text, at_file_scope=True))
        return name

    def scalar(self, stem: str, type: str, draw: Callable[[], float]) -> str:
        """A parameter whose value is drawn anew for each launch."""
        return self._add(Scalar(self.name(stem), type, tuple(draw() for _ in range(LAUNCHES))))

    def between(self, stem: str, low: int, high: int) -> str:
        """An `int` parameter in this range."""
        return self.scalar(stem, "int", lambda: self.rng.between(low, high))

    def output(self, stem: str, words: int, type: str = "unsigned", low: int = 0, span: int = 1) -> str:
        return self._add(Buffer(self.name(stem), f"{type}*", words, low, span, compared=True))

    def scratch(self, stem: str, type: str, count: int) -> str:
        """A buffer of 64-bit elements whose contents are no result."""
        return self._add(Buffer(self.name(stem), f"{type}*", 2 * count, 0, 1, compared=False))

    def shared(self, stem: str, words: int, zeroed: bool = False) -> str:
        """At most a word for each thread. It is zeroed anyway if a thread may return before it writes its word."""
        name = self.name(stem)
        text = f"__shared__ unsigned {name}[{words}];"
        if zeroed or self.returns_early:
            text += f" if (tid < {words}) {name}[tid] = 0; __syncthreads();"
        return self.declare(name, "unsigned*", text)

    def observe(self, expression: str) -> str:
        """Have each thread store this at the kernel's end."""
        self._observed[expression] = None
        return expression

    def finish(self, seed: int, statements: list[Code]) -> Program:
        stores = [
            statement("$out[gid] = $result;", out=self.output("result", self.total), result=each)
            for each in self._observed
        ]
        body = block([*statements, *stores])
        return Program(seed, self.grid, self.shape, tuple(self._parameters), tuple(self._declarations), body)
