"""Provides Intel's current GPU driver and compilers for the tests, from Debian's testing suite and without root.

`--device intel-sim` runs them over a simulated GPU. They are never installed or packaged with Ferry.
"""

import getpass
import mmap
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

SUITE = "forky"  # Debian 12's driver predates Xe2, Debian 13 has none, and conda-forge has none.
PACKAGES = ["libze-intel-gpu1", "libigdgmm12", "libigc2", "libigdfcl2", "libigc2-tools", "intel-ocloc"]
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
OLDEST_GLIBC = (2, 34)  # That Ferry runs on.

SHT_DYNSYM, SHT_GNU_VERNEED, SHT_GNU_VERSYM = 11, 0x6FFFFFFE, 0x6FFFFFFF
VER_FLG_WEAK, VER_NDX_GLOBAL = 2, 1
SECTION, NEED, NEEDED_VERSION, SYMBOL_BYTES = "<4xI16xQQII16x", "<2xH4xII", "<6xHII", 24
C23_PREFIX = b"__isoc23_"


def is_too_new(version: bytes) -> bool:
    family, _, number = version.partition(b"_")
    return family == b"GLIBC" and (not number[:1].isdigit() or tuple(map(int, number.split(b"."))) > OLDEST_GLIBC)


def lower_glibc_needs(image: mmap.mmap) -> None:
    """Lets an ELF file load on an older glibc than Debian built it for.

    Its needs for newer versions become weak, and the few symbols that it takes from them lose their version. C23's
    number parsers become the older ones, which differ only in not reading binary literals.
    """
    (table,), (count,) = struct.unpack_from("<Q", image, 0x28), struct.unpack_from("<H", image, 0x3C)
    sections = [struct.unpack_from(SECTION, image, table + index * struct.calcsize(SECTION)) for index in range(count)]
    by_type = {kind: rest for kind, *rest in sections}
    symbols, symbols_bytes, strings_index, _ = by_type[SHT_DYNSYM]
    strings = sections[strings_index][1]

    def string(offset: int) -> bytes:
        return image[strings + offset : image.find(b"\0", strings + offset)]

    weakened = set()
    need, _, _, need_count = by_type[SHT_GNU_VERNEED]
    for _ in range(need_count):
        version_count, first, to_next_need = struct.unpack_from(NEED, image, need)
        version = need + first
        for _ in range(version_count):
            index, name, to_next_version = struct.unpack_from(NEEDED_VERSION, image, version)
            if is_too_new(string(name)):
                struct.pack_into("<H", image, version + 4, VER_FLG_WEAK)
                weakened.add(index)
            version += to_next_version
        need += to_next_need

    versions = by_type[SHT_GNU_VERSYM][0]
    for number in range(symbols_bytes // SYMBOL_BYTES):
        if struct.unpack_from("<H", image, versions + 2 * number)[0] not in weakened:
            continue
        struct.pack_into("<H", image, versions + 2 * number, VER_NDX_GLOBAL)
        (name,) = struct.unpack_from("<I", image, symbols + SYMBOL_BYTES * number)
        if string(name).startswith(C23_PREFIX):
            struct.pack_into("<I", image, symbols + SYMBOL_BYTES * number, name + len(C23_PREFIX))


def output_of(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def download(scratch: Path) -> None:
    """Leaves the packages in `scratch`. They come from the Debian mirror that this machine already uses."""
    sources = output_of("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)").split()
    mirror = next((source for source in sources if source.endswith("/debian/")), None)
    if not mirror:
        raise FileNotFoundError("this machine's sources name no Debian mirror")
    (scratch / "lists" / "partial").mkdir(parents=True)
    (scratch / "none").mkdir()
    (scratch / "status").touch()
    (scratch / "sources.list").write_text(f"deb [arch=amd64 signed-by={KEYRING}] {mirror} {SUITE} main\n")
    folders = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "State::Lists": "lists",
               "State::status": "status", "Cache": "."}  # fmt: skip
    apt = ["apt-get", "-qq", f"-oAPT::Sandbox::User={getpass.getuser()}"]
    apt += [f"-oDir::{key}={scratch / name}" for key, name in folders.items()]
    output_of(*apt, "update", "--error-on=any")
    output_of(*apt, "download", *PACKAGES, folder=scratch)


def unpack(scratch: Path) -> Path:
    """Gathers the libraries and programs of the packages in one folder, ready to load."""
    root = scratch / "root"
    packages = sorted(scratch.glob("*.deb"))
    for package in packages:
        output_of("dpkg-deb", "--extract", package, root)
    folder = root / "usr/lib/x86_64-linux-gnu"
    (root / "usr/bin/iga64").rename(folder / "iga64")
    next(root.glob("usr/bin/ocloc-*")).rename(folder / "ocloc")
    for path in folder.iterdir():
        if path.is_file() and not path.is_symlink():
            with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as image:
                lower_glibc_needs(image)
    (folder / "packages.txt").write_text("".join(f"{package.stem}\n" for package in packages))
    return folder


def provide(folder: Path) -> None:
    """Fills `folder` unless it exists. If it cannot, it says so, and the tests that need it are skipped."""
    if folder.exists():
        return
    print(f"dev: fetching Intel's GPU driver from Debian {SUITE} into {folder}", file=sys.stderr)
    try:
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            download(Path(scratch))
            shutil.move(unpack(Path(scratch)), folder)
    except (OSError, subprocess.CalledProcessError) as error:
        reason = error.stderr.strip() if isinstance(error, subprocess.CalledProcessError) else error
        print(f"dev: Intel's GPU driver could not be fetched, so there is no intel-sim: {reason}", file=sys.stderr)
