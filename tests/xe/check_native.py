"""The benchmark kernels, built as OpenCL and launched through Level Zero alone, must give an H100's outputs."""

import argparse
import ctypes
import math
import os
import random
import struct
import subprocess
import sys
import tempfile
from functools import partial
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


def load_products(lanes):
    source = Path(__file__).with_name("products.cl")
    command = [INTEL_DRIVER / "ocloc", "compile", "-file", source, "-spv_only", "-output_no_suffix", "-output", "built"]
    command += ["-device", "bmg" if lanes == 16 else "dg2", "-options", f"-DLANES={lanes}"]
    libraries = {"LD_LIBRARY_PATH": f"{INTEL_DRIVER}:{INTEL_DRIVER.parent.parent / 'cxx'}"}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(command, cwd=folder, env=libraries, check=True, capture_output=True)
        return LevelZeroDriver(Path(folder, "built.spv"))


def check_product(model, kernel, pack):
    """dpas, against sums of small integers. The products are in columns."""
    lanes, depth, code = 16 if model == "b580" else 8, 32 // len(pack(0)), "i" if kernel == "bytes" else "f"
    generator = random.Random(kernel)
    rows, columns = ([[generator.randint(-9, 9) for _ in range(depth)] for _ in range(count)] for count in (8, lanes))
    driver = load_products(lanes)
    packed = [b"".join(pack(value) for line in side for value in line) for side in (rows, columns)]
    addresses = dict(zip("abc", map(driver.upload, [*packed, struct.pack(code, 3) * 8 * lanes]), strict=True))
    arguments = [{"ptr": name} for name in addresses]
    driver.launch(
        None, {"kernel": kernel, "grid": [1] * 3, "block": [lanes, 1, 1], "shared": 0, "args": arguments}, addresses
    )
    got = struct.unpack(f"{8 * lanes}{code}", driver.download(addresses["c"], 32 * lanes))
    if list(got) != [3 + math.sumprod(row, column) for column in columns for row in rows]:
        raise check.CaseError("the product is wrong")


PACKERS = {
    "halves": partial(struct.pack, "e"),
    "bfloats": lambda value: struct.pack("f", value)[2:],
    "bytes": partial(struct.pack, "b"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--case", default="", metavar="REGEX")
    options = parser.parse_args()
    chosen = [
        case for case in cases.find(SUITE / "cases", options.case) if (options.model, case.name[-3:]) != ("a770", "f64")
    ]
    failed = 0
    with tempfile.NamedTemporaryFile("r") as counts:
        os.environ |= {"FERRY_INTEL_SIM": options.model, "FERRY_SIM_CACHES": "stale", "XE_SIM_COUNTS": counts.name}
        start_driver()
        tests = {case.name: partial(check_case, case, counts) for case in chosen}
        tests |= {kernel: partial(check_product, options.model, kernel, pack) for kernel, pack in PACKERS.items()}
        for name, test in tests.items():
            try:
                test()
            except check.CaseError as error:
                print(f"FAIL {name}: {error}")
                failed += 1
    print(f"{len(tests) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
