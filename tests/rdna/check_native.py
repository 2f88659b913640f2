"""The benchmark kernels, built by clang and launched through HIP alone, must give the outputs recorded on an H100."""

import argparse
import ctypes
import json
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from bench.cases import SUITE, check
from bench.launchers import HipDriver


def check_case(hip, path, code_object, counts):
    case = json.loads(path.read_text())
    recording = check.read_recording(path.with_suffix(".expected"))
    outputs = check.execute_image(hip, code_object.read_bytes(), case)
    for name, wanted in recording.items():
        check.compare(name, case["buffers"][name], outputs[name], wanted)
    counted = {kernel for kernel, instructions, _ in map(str.split, counts) if int(instructions) > 0}
    if missing := {launch["kernel"] for launch in case["launches"]} - counted:
        raise check.CaseError(f"no instructions were counted for {missing}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("simulator")
    parser.add_argument("hip")
    parser.add_argument("code_objects", type=Path)
    options = parser.parse_args()
    paths, failed = sorted(SUITE.glob("cases/*.json")), 0
    with tempfile.NamedTemporaryFile("r") as counts:
        os.environ["RDNA_SIM_COUNTS"] = counts.name
        ctypes.CDLL(options.simulator)  # HIP then finds its HSA runtime already loaded.
        hip = HipDriver(options.hip)
        for path in paths:
            try:
                check_case(hip, path, options.code_objects / f"{path.stem}.hsaco", counts)
            except check.CaseError as error:
                print(f"FAIL {path.stem}: {error}")
                failed += 1
    print(f"{len(paths) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
