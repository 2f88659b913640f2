"""What NVIDIA's tools build under `ferry run` also runs there, even where it would hold only machine code."""

import json

from harness import TOOLCHAIN, FerryTest

NVCC = TOOLCHAIN / "bin/nvcc"
MAIN = r"""
#include <cstdio>
__device__ int answer();
__global__ void k() {
#ifdef __CUDA_ARCH__
  printf("%d on %d\n", answer(), __CUDA_ARCH__);
#endif
}
int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }
"""
ANSWER = "__device__ int answer() { return 42; }\n"
MACHINE_CODE = ("-gencode", "arch=compute_89,code=sm_89")


class Builds(FerryTest):
    def build(self, *words, **options):
        return self.ferry("run", "--", *words, **options)

    def check(self, program, capability=890, **variables):
        self.assertEqual(self.ferry("run", "--", program, **variables).stdout, f"42 on {capability}\n")
        self.assertEqual(json.loads(self.ferry("inspect", "--json", program).stdout)["verdict"], "will run")

    def test_a_cubin(self):
        source = self.write("k.cu", 'extern "C" __global__ void k(int* out) { *out = 42; }')
        self.command(NVCC, "--cubin", "-arch=sm_89", source, "-o", "outside.cubin")
        self.build(NVCC, "--cubin", "-arch=sm_89", source, "-o", "inside.cubin")
        self.assertEqual(
            self.launch("outside.cubin", "inside.cubin").stdout, "cuModuleLoad: CUDA_ERROR_NO_BINARY_FOR_GPU\n42\n"
        )

    def test_the_native_architecture_is_the_one_that_ferry_reports(self):
        source = self.write("main.cu", MAIN + ANSWER)
        self.build(NVCC, "-arch=native", source, "-o", "app", FERRY_COMPUTE_CAPABILITY="8.0")
        self.check("./app", 800, FERRY_COMPUTE_CAPABILITY="8.0")

    def test_separate_compilation_with_a_static_library(self):
        self.build(NVCC, *MACHINE_CODE, "-rdc=true", "-lib", self.write("answer.cu", ANSWER), "-o", "libanswer.a")
        self.build(NVCC, *MACHINE_CODE, "-rdc=true", self.write("main.cu", MAIN), "libanswer.a", "-o", "app")
        self.check("./app")

    def test_kept_ptx_comes_before_ptx_for_a_newer_gpu(self):
        source = self.write("main.cu", MAIN + ANSWER)
        self.build(NVCC, *MACHINE_CODE, "-gencode", "arch=compute_90,code=compute_90", source, "-o", "app")
        self.check("./app")

    def test_link_time_optimisation_is_refused_by_name(self):
        self.build(NVCC, "-arch=native", "-dlto", "-rdc=true", self.write("main.cu", MAIN + ANSWER), "-o", "app")
        self.assertIn("without nvcc's -dlto", self.ferry("inspect", "app", status=1).stdout)

    def test_cmakes_native(self):
        self.write("main.cu", MAIN + ANSWER)
        self.write(
            "CMakeLists.txt", "cmake_minimum_required(VERSION 3.24)\nproject(app CUDA)\nadd_executable(app main.cu)\n"
        )
        cmake = TOOLCHAIN / "bin/cmake"
        self.build(cmake, "-B", "b", "-GNinja", f"-DCMAKE_CUDA_COMPILER={NVCC}", "-DCMAKE_CUDA_ARCHITECTURES=native")
        self.build(cmake, "--build", "b")
        self.check("b/app")

    def test_a_failed_assembly_leaves_the_old_output_alone(self):
        old = self.write("k.cubin", "old")
        self.build(TOOLCHAIN / "bin/ptxas", self.write("k.ptx", ".version 8.0\nnonsense"), "-o", old, status=255)
        self.assertEqual(old.read_text(), "old")
