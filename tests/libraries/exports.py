"""Checks that Ferry's libraries export every name that NVIDIA's do. Headers are no guide: programs bind more.

Usage: exports.py FERRYS_LIBRARY NVIDIAS_LIBRARY [FERRYS_LIBRARY NVIDIAS_LIBRARY]...
"""

import subprocess
import sys
from pathlib import Path


def exports(library: str) -> set[str]:
    """With their symbol versions. An absolute symbol only names such a version."""
    listing = subprocess.run(["nm", "-D", "--defined-only", library], check=True, stdout=subprocess.PIPE, text=True)
    return {name for _, kind, name in map(str.split, listing.stdout.splitlines()) if kind != "A"}


def main(libraries: list[str]) -> int:
    pairs = list(zip(libraries[::2], libraries[1::2], strict=True))
    failed = 0
    for ours, theirs in pairs:
        if missing := exports(theirs) - exports(ours):
            print(f"{Path(ours).name} lacks:", *sorted(missing))
            failed += 1
    print(f"{len(pairs) - failed} passed, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
