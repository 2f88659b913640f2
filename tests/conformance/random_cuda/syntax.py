"""C++ as a tree of text templates. The reducer edits the tree, and never the fixed text of a template."""

import enum
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from string import Template


class Kind(enum.Enum):
    VALUE = "an `unsigned` expression with no side effects"
    TEST = "a `bool` expression with no side effects"
    STATEMENT = "a statement"
    BLOCK = "statements in sequence, without braces"


@dataclass(frozen=True)
class Code:
    kind: Kind
    template: str
    holes: dict[str, "Code"] = field(default_factory=dict)

    @cached_property
    def text(self) -> str:
        return Template(self.template).substitute({name: hole.text for name, hole in self.holes.items()})

    def walk(self) -> Iterator["Code"]:
        """The tree in post-order."""
        for hole in self.holes.values():
            yield from hole.walk()
        yield self


@dataclass(frozen=True)
class Call(Code):
    """A block that is outlined: the template is the function's body, and its free variables are the parameters."""

    name: str = ""
    qualifier: str = ""
    visible: dict[str, str] = field(default_factory=dict)
    """The parameter type for each name in scope at the call."""

    @cached_property
    def body(self) -> str:
        return Code(self.kind, self.template, self.holes).text

    @cached_property
    def arguments(self) -> list[str]:
        return sorted(identifiers(self.body) & self.visible.keys())

    @cached_property
    def text(self) -> str:
        return f"{self.name}({', '.join(self.arguments)});"

    def definition(self) -> str:
        parameters = ", ".join(f"{self.visible[name]} {name}" for name in self.arguments)
        return f"__device__ {self.qualifier} void {self.name}({parameters}) {{ {self.body} }}"


def identifiers(text: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w*", text))


def _fill(kind: Kind, template: str, fillings: dict[str, object]) -> Code:
    """Fillings that are `Code` stay as subtrees, and the others become fixed text."""
    fixed = {name: each for name, each in fillings.items() if not isinstance(each, Code)}
    filled = Template(Template(template).safe_substitute(fixed))
    return Code(kind, filled.template, {name: fillings[name] for name in filled.get_identifiers()})


def value(template: str, /, **fillings: object) -> Code:
    return _fill(Kind.VALUE, template, fillings)


def test(template: str, /, **fillings: object) -> Code:
    return _fill(Kind.TEST, template, fillings)


def statement(template: str, /, **fillings: object) -> Code:
    return _fill(Kind.STATEMENT, template, fillings)


def block(statements: Iterable[Code]) -> Code:
    holes = {f"s{index}": each for index, each in enumerate(statements)}
    return Code(Kind.BLOCK, " ".join(f"${name}" for name in holes), holes)
