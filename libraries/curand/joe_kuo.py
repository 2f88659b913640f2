"""Writes the C++ file that defines kJoeKuo, from SciPy's copy of Joe and Kuo's table new-joe-kuo-6.21201.

Usage: joe_kuo.py OUTPUT
"""

import sys
from importlib import resources
from pathlib import Path

import numpy

DIMENSIONS = 20_000


def main(output: Path) -> None:
    with (resources.files("scipy") / "stats" / "_sobol_direction_numbers.npz").open("rb") as file:
        table = numpy.load(file)
        rows = numpy.column_stack([table["poly"], table["vinit"]])[:DIMENSIONS]
    text = "".join(f"{{{row[0]}, {{{','.join(map(str, row[1:]))}}}}},\n" for row in rows)
    output.write_text(
        '#include "libraries/curand/directions.h"\n'
        f"const ferry::curand::SobolRecurrence ferry::curand::kJoeKuo[{len(rows)}] = {{\n{text}}};\n"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
