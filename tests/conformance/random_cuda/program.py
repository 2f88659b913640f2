"""A generated kernel, with all that is needed to launch it."""

import struct
from dataclasses import dataclass
from functools import cached_property

from syntax import Call, Code, identifiers

LAUNCHES = 4
"""Each program is launched this often, with other arguments. A launch costs far less than compiling does."""

TOLERANCE = 1e-3
"""For `float` buffers, which hold the results of inexact functions. All else is compared exactly."""

Extent = tuple[int, int, int]


@dataclass(frozen=True)
class Scalar:
    name: str
    type: str
    values: tuple[float, ...]
    """One for each launch."""

    def argument(self, launch: int) -> bytes:
        return struct.pack({"int": "<i", "unsigned": "<I", "float": "<f"}[self.type], self.values[launch])


@dataclass(frozen=True)
class Buffer:
    name: str
    type: str
    words: int
    low: int
    span: int
    """Each 32-bit word starts as one of the `span` numbers from `low` up."""
    compared: bool
    """Not for inputs, nor for scratch memory, which may hold addresses."""

    @cached_property
    def contents(self) -> bytes:
        hashes = ((index + 1) * 2654435761 % 2**32 for index in range(self.words))
        return struct.pack(f"<{self.words}I", *(self.low + (each ^ each >> 15) % self.span for each in hashes))


@dataclass(frozen=True)
class Declaration:
    name: str
    text: str
    at_file_scope: bool = False


@dataclass(frozen=True)
class Program:
    """Parameters and declarations that the body does not need are left out of the source."""

    seed: int
    grid: Extent
    block: Extent
    offered: tuple[Scalar | Buffer, ...]
    declarations: tuple[Declaration, ...]
    """Each may refer to those before it."""
    body: Code
    launches: tuple[int, ...] = tuple(range(LAUNCHES))
    """Which of each scalar's values it is launched with."""

    @property
    def kernel(self) -> str:
        return f"kernel{self.seed}"

    @cached_property
    def _functions(self) -> list[str]:
        return [each.definition() for each in self.body.walk() if isinstance(each, Call)]

    @cached_property
    def _needed(self) -> set[str]:
        names = identifiers(" ".join([*self._functions, self.body.text]))
        for declaration in reversed(self.declarations):
            if declaration.name in names:
                names |= identifiers(declaration.text)
        return names

    @cached_property
    def parameters(self) -> list[Scalar | Buffer]:
        return [each for each in self.offered if each.name in self._needed]

    @cached_property
    def buffers(self) -> list[Buffer]:
        return [each for each in self.parameters if isinstance(each, Buffer)]

    @cached_property
    def source(self) -> str:
        needed = [each for each in self.declarations if each.name in self._needed]
        signature = ", ".join(f"{each.type} {each.name}" for each in self.parameters)
        return "\n".join(
            [
                *(each.text for each in needed if each.at_file_scope),
                *self._functions,
                f'extern "C" __global__ void {self.kernel}({signature}) {{',
                *(each.text for each in needed if not each.at_file_scope),
                self.body.text,
                "}\n",
            ]
        )
