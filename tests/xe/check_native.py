"""The benchmark kernels, built as OpenCL and launched through Level Zero alone, must give an H100's outputs."""

import argparse
import ctypes
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))

from bench import builds, cases
from bench.cases import SUITE, check
from bench.launchers import LevelZeroDriver
from bench.places import INTEL_DRIVER, VENDOR


def start_driver():
    attach = ctypes.CDLL(str(INTEL_DRIVER.parent / "libxe_sim.so")).xeSimulatorAttach
    attach.restype = ctypes.c_char_p
    assert attach(bytes(INTEL_DRIVER)) is None
    os.environ["ZE_ENABLE_ALT_DRIVERS"] = str(INTEL_DRIVER / "libze_intel_gpu.so.1")
    assert ctypes.CDLL(str(VENDOR / "libze_loader.so.1")).zeInit(1) == 0


def check_case(case, counts):
    case.verify(check.execute_image(LevelZeroDriver(builds.native(case, "spirv")), b"", case.spec))
    counted = [line for line in counts if int(line.split()[1]) > 0]
    if len(counted) != (launches := sum(launch.get("repeat", 1) for launch in case.spec["launches"])):
        raise check.CaseError(f"{len(counted)} dispatches were counted, of {launches}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--case", default="", metavar="REGEX")
    options = parser.parse_args()
    chosen = [case for case in cases.find(SUITE / "cases", options.case) if (options.model, case.name[-3:]) != ("a770", "f64")]
    failed = 0
    with tempfile.NamedTemporaryFile("r") as counts:
        os.environ |= {"FERRY_INTEL_SIM": options.model, "FERRY_SIM_CACHES": "stale", "XE_SIM_COUNTS": counts.name}
        start_driver()
        for case in chosen:
            try:
                check_case(case, counts)
            except check.CaseError as error:
                print(f"FAIL {case.name}: {error}")
                failed += 1
    print(f"{len(chosen) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
