"""Writes the table of signatures.h.

Usage: signatures.py CUDA_INCLUDE_FOLDER EXPORTS_DEF OUTPUT
"""

import re
import sys
from pathlib import Path

SCALARS = {
    "Signed": {"int"},
    "Unsigned": {"unsigned", "unsigned int", "unsigned short", "unsigned char", "unsigned long long", "size_t",
                 "cuuint32_t", "cuuint64_t"},
    "Real": {"float"},
    "Address": {"CUdeviceptr", "CUtexObject", "CUsurfObject", "CUmemGenericAllocationHandle"},
    "Kernel": {"CUfunction", "CUkernel"},
}  # fmt: skip

FRAME = """#include <cuda.h>
#include "driver/trace/signatures.h"
namespace ferry::driver::trace {{
{tables}
std::span<const Signature> signatures() {{ return {signatures}; }}
}}
"""

Declaration = tuple[str, str]  # A type and a name.


def declarations(text: str, separator: str) -> list[Declaration]:
    """Leaves out arrays, and whatever else is not simply a type and a name."""
    matches = (re.fullmatch(r"\s*(\w[\w\s*]*?)\s*\b(\w+)\s*", piece) for piece in text.split(separator))
    return [(" ".join(match[1].replace("*", " * ").split()), match[2]) for match in matches if match]


class Table:
    def __init__(self, header: str) -> None:
        header = re.sub(r"/\*.*?\*/|//[^\n]*|^#if[^\n]*INTERNAL_ODR.*?#endif", "", header, flags=re.S | re.M)
        self.aliases = {name: old for old, name in re.findall(r"typedef (\w+) (\w+);", header)}
        self.handles = {*re.findall(r"typedef struct \w+ \*(\w+);", header), *re.findall(r"CUDA_CB \*(\w+)\)", header)}
        self.enumerations = {name: body for body, name in re.findall(r"enum \w+\s*\{([^{}]*)\}\s*(\w+);", header)}
        self.structures = {
            name: body for body, name in re.findall(r"typedef struct \w+\s*\{([^{}]*)\}\s*(\w+);", header)
        }
        self.lines: list[str] = []
        self.known: dict[str, str] = {}

    def array(self, element: str, items: list[str]) -> str:
        if not items:
            return "{}"
        name = f"k{len(self.lines)}"
        self.lines.append(f"const {element} {name}[] = {{{', '.join(items)}}};")
        return name

    def type(self, text: str) -> str:
        """The address of a C type's description."""
        if text not in self.known:
            description = self.describe(text)
            self.known[text] = f"k{len(self.lines)}"
            self.lines.append(f"const Type {self.known[text]}{{Type::Kind::{description}}};")
        return "&" + self.known[text]

    def describe(self, text: str) -> str:
        if text in ("const char *", "char *"):
            return "Text"
        if text in {"void *", "const void *"} | self.handles - SCALARS["Kernel"]:
            return "Address"
        if text.endswith(" *"):
            constant = text.startswith("const ") and text.count("*") == 1
            target = self.type(text.removesuffix(" *").removeprefix("const " if constant else ""))
            return f"{'Input' if constant else 'Output'}, sizeof(void*), {target}"
        for kind, names in SCALARS.items():
            if re.sub(r"_v\d$", "", text) in names:
                return f"{kind}, sizeof({text})"
        if text in self.enumerations:
            enumerators = re.findall(r"(?:^|,)\s*(\w+)", self.enumerations[text])
            items = [f'{{{name}, "{name}"}}' for name in enumerators]
            return f"Enumeration, sizeof({text}), nullptr, {self.array('Enumerator', items)}"
        if text in self.structures:
            fields = declarations(self.structures[text], ";")
            items = [f'{{"{name}", {self.type(type)}, offsetof({text}, {name})}}' for type, name in fields]
            return f"Structure, sizeof({text}), nullptr, {{}}, {self.array('Field', items)}"
        return self.describe(self.aliases[text]) if text in self.aliases else "Opaque, 0"


def main(include: Path, exports: Path, output: Path) -> None:
    table = Table((include / "cuda.h").read_text("utf-8"))
    typedefs = "".join((include / name).read_text("utf-8") for name in ("cudaTypedefs.h", "cudaProfilerTypedefs.h"))
    prototypes = dict(re.findall(r"\*\s*PFN_(\w+)\)\s*\((.*?)\);", typedefs, re.S))
    parameters = {}
    for name, suffix, since, per_thread in re.findall(
        r"^(?!MISSING)\w+\((\w+), (\w*), (\d+), (\w*),", exports.read_text(), re.M
    ):
        declared = declarations(prototypes[f"{name}_v{since}"], ",")
        fields = table.array("Field", [f'{{"{parameter}", {table.type(type)}}}' for type, parameter in declared])
        parameters[name + suffix] = parameters[name + suffix + per_thread] = fields
    signatures = table.array("Signature", [f'{{"{symbol}", {parameters[symbol]}}}' for symbol in sorted(parameters)])
    output.write_text(FRAME.format(tables="\n".join(table.lines), signatures=signatures))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
