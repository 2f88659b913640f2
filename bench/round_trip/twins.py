"""A case's twin has its kernels after the round trip, and launches them as abi/kernel.h says."""

import json
import math
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from bench import builds
from bench.cases import Case, Json, check
from bench.places import BUILD
from bench.processes import run
from bench.round_trip import lowering

TARGET = "pvc"  # The Intel GPU that has f64.
FOLDER = "round_trip"  # Beside the cases.


def bytes_buffer(data: list[int]) -> Json:
    return {"type": "u8", "count": max(len(data), 1), "init": {"kind": "fill", "value": 0, "first": data}}


def argument_block(launch: Json, layout: Json) -> Json:
    sizes = dict(zip(("grid_x", "grid_y", "grid_z"), launch["grid"], strict=True)) | {"shared": launch["shared"]}
    hidden = [{"u64": sizes[name]} if name in sizes else {"ptr": f"ferry_{name}"} for name in layout["hidden"]]
    offsets = [*layout["offsets"], layout["hidden_offset"], layout["bytes"]]
    fields: list[Json] = []
    for offset, field in zip(offsets, [*launch["args"], {"struct": hidden}, {"struct": []}], strict=True):
        padding = offset - len(check.encode_argument({"struct": fields}, defaultdict(int)))
        fields += [*[{"u8": 0}] * padding, field]
    return {"struct": fields}


class Translator:
    """Translates each kernel once for each shape of block, as the driver does."""

    def __init__(self, ptx: Path, scratch: Path) -> None:
        self.ptx, self.scratch = ptx, scratch
        self.layouts: dict[str, Json] = {}
        self.kernels: list[Path] = []
        self.buffers = {"ferry_status": bytes_buffer([0] * 8)}

    def launch(self, launch: Json) -> Json:
        shape = list(map(str, launch["block"]))
        name = "_".join([launch["kernel"], *shape])
        if name not in self.layouts:
            spirv = self.scratch / f"kernel{len(self.kernels)}.spv"
            program = BUILD / "bench" / "translate_kernel"
            self.layouts[name] = json.loads(run(program, self.ptx, launch["kernel"], *shape, TARGET, spirv))
            self.kernels.append(lowering.retarget(spirv, name, launch["block"], self.layouts[name]))
        layout = self.layouts[name]
        self.buffers["ferry_variables"] = bytes_buffer(layout["variables"])
        return launch | {
            "kernel": name,
            "block": [math.prod(launch["block"]), 1, 1],
            "shared": launch["shared"] + layout["static_shared"] if layout["shared_argument"] else 0,
            "args": [argument_block(launch, layout)],
        }


def make(case: Case, folder: Path) -> Case:
    folder.mkdir(parents=True, exist_ok=True)
    path, timing = folder / case.path.name, case.spec["timing"]["gpu"]
    with tempfile.TemporaryDirectory() as scratch:
        translator = Translator(builds.ptx(case), Path(scratch))
        spec = {
            "launches": list(map(translator.launch, case.spec["launches"])),
            "timing": {"gpu": timing | {"launches": list(map(translator.launch, timing["launches"]))}},
            "buffers": case.spec["buffers"] | translator.buffers,
        }
        lowering.to_ptx(translator.kernels, path.with_suffix(".ptx"))
    path.write_text(json.dumps(spec))
    shutil.copyfile(case.path.with_suffix(".expected"), path.with_suffix(".expected"))
    return Case(path, spec)


def export(case: Case, folder: Path) -> None:
    """Copy the case with its twin, so that timing them needs no toolchain."""
    make(case, folder / FOLDER)
    for file in (case.path, case.path.with_suffix(".expected"), builds.ptx(case)):
        (folder / case.name).with_suffix(file.suffix).write_bytes(file.read_bytes())
    if rolled := builds.rolled_ptx(case):
        (folder / case.name).with_suffix(builds.ROLLED_SUFFIX).write_bytes(rolled.read_bytes())


def find(case: Case, scratch: Path) -> Case:
    """The twin that `export` left, or else a new one."""
    path = case.path.parent / FOLDER / case.path.name
    return Case(path, json.loads(path.read_text())) if path.exists() else make(case, scratch)
