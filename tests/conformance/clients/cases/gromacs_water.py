"""20 steps of a box of water in GROMACS, with more and more of the work on the GPU. GMX names its program."""

import os
import re
import subprocess
import sys
from pathlib import Path


def gmx(arguments):
    child = subprocess.run([os.environ["GMX"], "-quiet", *arguments.split()], capture_output=True, text=True)
    if child.returncode:
        sys.exit(child.stderr[-800:])


def potentials(name, arguments):
    gmx(f"mdrun -s water.tpr -deffnm {name} -ntmpi 1 -ntomp 1 {arguments}")
    tables = re.findall(r"^(.*Potential.*)\n(.*)$", Path(f"{name}.log").read_text(), re.MULTILINE)
    return [float(row[: heads.index("Potential") + 9].split()[-1]) for heads, row in tables if "Kinetic" in heads][:3]


Path("topol.top").write_text(
    '#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n[ system ]\nwater\n[ molecules ]\n'
)
Path("run.mdp").write_text(
    "dt = 0.001\nnsteps = 20\nnstcalcenergy = 10\nnstlog = 10\ncoulombtype = PME\nrcoulomb = 0.8\nrvdw = 0.8\n"
)
gmx(f"solvate -cs spc216 -box 2.{2 + int(sys.argv[1]) % 3} -o water.gro -p topol.top")
gmx("grompp -f run.mdp -c water.gro -o water.tpr -maxwarn 2")
want = potentials("cpu", "-nb cpu")
for name, arguments in {"pairs": "-nb gpu -pme cpu -update cpu", "all": "-nb gpu -pme gpu -update gpu"}.items():
    got = potentials(name, arguments)
    print(name, got, want, file=sys.stderr)
    assert len(want) == 3 and all(abs(ours - theirs) < 3 for ours, theirs in zip(got, want, strict=True))
print("agreed")
