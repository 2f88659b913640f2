"""Where the benchmarks find things."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLCHAIN = Path(sys.prefix)
DEVICE_LIBRARIES = TOOLCHAIN / "lib" / "amdgcn" / "bitcode"
APPLICATIONS = TOOLCHAIN.parent / "applications"
BUILD = ROOT / "build"
FERRY = BUILD / "bin" / "ferry"
VENDOR = BUILD / "libexec" / "ferry" / "vendor"
KEPT = BUILD / "bench"  # Baselines and inputs that are slow to make, by the hash of what they were made from.
INTEL_DRIVER = BUILD / "libexec" / "ferry" / "xe" / "driver"
