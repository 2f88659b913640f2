"""Runs the driver's stress cases, and its tests of repeated calls, on a libcuda.so.1 that is built with a sanitizer."""

import os
import shutil

import project
import testing

SANITIZERS = {"address": "address,undefined", "thread": "thread"}


def run(name: str) -> None:
    project.build()
    folder = project.BUILD / "sanitized" / name
    # With no precompiled headers here, one unit for each target is several times quicker.
    unity = ["-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0"]
    project.configure(folder / "tree", f"-DFERRY_SANITIZE={SANITIZERS[name]}", "-DFERRY_BUILD_TESTS=ON", *unity)
    project.run("cmake", "--build", folder / "tree", "--target", "cuda", "test_repeated_calls")
    # Outside its own tree the library finds the compiler and the CPU device of the plain build.
    shutil.copy(folder / "tree" / "lib" / "ferry" / "libcuda.so.1", folder)
    os.environ.update(
        CXX=str(project.TOOLCHAIN / "bin" / "clang++"),
        CXXFLAGS=f"-fsanitize={SANITIZERS[name]} -fno-sanitize-recover=all",
        FERRY_DEVICE="cpu",
        # A sanitizer's dlopen forgets the caller's RPATH, by which Level Zero's loader finds its own layers.
        LD_LIBRARY_PATH=f"{folder}:{project.TOOLCHAIN / 'lib'}",
        # The vendors' libraries leak at exit, and synchronise in ways that TSan cannot see.
        ASAN_OPTIONS="detect_leaks=0",
        TSAN_OPTIONS="ignore_noninstrumented_modules=1",
    )
    check = project.ROOT / "tests" / "conformance" / "driver_api" / "check"
    suites = {
        f"stress.{name}": [str(check), "--group", "stress", "--timeout", "300"],
        f"repeated_calls.{name}": [str(folder / "tree" / "tests" / "bin" / "test_repeated_calls")],
    }
    testing.run_stages([suites], only="")
