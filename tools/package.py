"""Makes the relocatable archive."""

import json
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import project

# Of these, cuSOLVER holds the code of Eigen and OpenBLAS, and cuRAND a table of SciPy's.
BUILT_IN = {"eigen", "libopenblas", "scipy"}


def copy_licences(installation: Path) -> None:
    """Those of the toolchain's packages whose libraries are bundled, or that are built in."""
    bundled = {f"lib/{library.name}" for library in (installation / "libexec/ferry/vendor").iterdir()}
    folder = installation / "share/doc/ferry/bundled"
    folder.mkdir(parents=True)
    index = []
    for record in sorted((project.TOOLCHAIN / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if bundled.isdisjoint(package["files"]) and package["name"] not in BUILT_IN:
            continue
        index.append(f"{package['name']} {package['version']}: {package['license']}\n")
        if (texts := Path(package.get("extracted_package_dir", ""), "info/licenses")).is_dir():
            shutil.copytree(texts, folder / package["name"])
    (folder / "INDEX").write_text("".join(index))


def as_nobodys(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def run() -> None:
    project.build("product")
    version = subprocess.run([project.FERRY, "--version"], check=True, capture_output=True, text=True).stdout.split()[1]
    name = f"ferry-{version}-linux-x86_64"
    archive = project.BUILD / f"{name}.tar.gz"
    with tempfile.TemporaryDirectory(prefix="ferry-package-") as folder:
        installation = Path(folder, name)
        project.run("cmake", "--install", project.BUILD, "--prefix", installation)
        copy_licences(installation)
        with tarfile.open(archive, "w:gz", compresslevel=4) as tar:
            tar.add(installation, name, filter=as_nobodys)
    print(archive)
