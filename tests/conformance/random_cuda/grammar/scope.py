"""What is known at a point in the kernel: which threads get there together, and what they may name and do."""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from suite.rng import Rng
from syntax import Code, block

from .kernel import WARP, Kernel

FULL_MASK = "~0u"


class Level(enum.IntEnum):
    """The threads in which a value, or control flow, is uniform. Threads that have returned do not count."""

    BLOCK = 0
    WARP = 1
    """The lanes of the scope's mask."""
    THREAD = 2


@dataclass(frozen=True)
class Production:
    make: Callable[["Scope"], Code]
    needs: Level = Level.THREAD
    """Control flow must be at least this uniform."""
    nests: bool = False


@dataclass
class Grammar:
    """The productions of one program, and how many more statements it may have before nesting stops."""

    productions: Sequence[Production]
    budget: int


@dataclass(frozen=True)
class Scope:
    kernel: Kernel
    grammar: Grammar
    survivors: int
    """No thread gets here whose `tid` is this or more."""
    level: Level = Level.BLOCK
    mask: str = FULL_MASK
    width: int = WARP
    """Less than a warp in a tile, which shuffles must not leave."""
    locals: tuple[tuple[str, Level], ...] = ()
    """Integer variables of the enclosing statements, which may be read."""
    jumps: tuple[str, ...] = ()
    """Statements that leave an enclosing one, and keep it uniform if taken under a test of this scope's level."""
    in_function: bool = False
    depth: int = 0

    @property
    def rng(self) -> Rng:
        return self.kernel.rng

    def chance(self, percent: int) -> bool:
        return self.rng.between(1, 100) <= percent

    def target(self) -> str:
        """A variable to update. Its last value is among the results."""
        return self.kernel.observe(self.rng.pick(self.kernel.variables))

    def variable(self) -> str:
        return self.rng.pick(self.kernel.variables)

    def diverged(self, level: Level) -> Self:
        """The scope under a branch on a value of this level."""
        return self if level <= self.level else replace(self, level=level, jumps=())

    def branch(self) -> Self:
        """The scope under a branch of some level; its test must have the new scope's."""
        return self.diverged(self.rng.pick([Level.BLOCK, Level.BLOCK, Level.WARP, Level.THREAD, Level.THREAD]))

    def knowing(self, name: str, level: Level) -> Self:
        return replace(self, locals=(*self.locals, (name, level)))

    def capturing(self, *jumps: str) -> Self:
        """The scope in a loop or switch, where `break` and `continue` change their meaning."""
        return replace(self, jumps=(*(each for each in self.jumps if each.startswith("goto")), *jumps))

    def statement(self) -> Code:
        self.grammar.budget -= 1
        may_nest = self.grammar.budget >= 0 and self.depth < 3
        fitting = [
            each for each in self.grammar.productions if self.level <= each.needs and (may_nest or not each.nests)
        ]
        return self.rng.pick(fitting).make(self)

    def body(self) -> Code:
        inner = replace(self, depth=self.depth + 1)
        statements = [inner.statement()]
        while self.grammar.budget > 0 and self.chance(40):
            statements.append(inner.statement())
        return block(statements)
