"""A large kernel's code is generated behind its launch. tests/conformance/host has what must hold for any launch."""

from harness import BUILD, CUDA, HEADER, TOOLCHAIN, FerryTest, kernel

DEVICES = ("cpu", "amd-sim")
STEPS = 700  # Of three statements each.

PRELUDE = r"""
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <filesystem>
#define CHECK(call) if (CUresult result = call) printf("%s: %d\n", #call, result), exit(1)

static CUdeviceptr word;
static void start() {
  CUcontext context;
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuMemAlloc(&word, 4));
  CHECK(cuMemsetD32(word, 1, 1));
}
static void launch(const char* name) {
  CUmodule module;
  CUfunction kernel;
  void* arguments[] = {&word};
  CHECK(cuModuleLoad(&module, "large.ptx"));
  CHECK(cuModuleGetFunction(&kernel, module, name));
  CHECK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
}
static void print() {
  unsigned value;
  CHECK(cuMemcpyDtoH(&value, word, 4));
  printf("%u\n", value);
}
static long entries() { return std::distance(std::filesystem::directory_iterator("cache/entries"), {}); }
"""


def large_kernel(name, factor):
    steps = f"mul.lo.u32 %r, %r, {factor}; st.volatile.global.u32 [%p], %r; add.u32 %r, %r, 1;\n" * STEPS
    return kernel(name, f"ld.global.u32 %r, [%p];\n{steps}")


def result_of(*factors):
    value = 1
    for factor in factors:
        for _ in range(STEPS):
            value = (value * factor + 1) % 2**32
    return value


class BackgroundBuilds(FerryTest):
    def setUp(self):
        super().setUp()
        faulty = large_kernel("faulty", 3).replace("ret;", "wgmma.fence.sync.aligned; ret;")
        self.write("large.ptx", HEADER + large_kernel("a", 3) + large_kernel("b", 5) + faulty)

    def build(self, name, source, *options):
        file, driver = self.write(f"{name}.cpp", PRELUDE + source), BUILD / "lib/ferry/libcuda.so.1"
        self.command(TOOLCHAIN / "bin/clang++", "-std=c++20", f"-I{CUDA}/include", file, driver, *options, "-o", name)

    def output_on(self, device, **options):
        return self.ferry("run", "--device", device, "--", "./program", **options).stdout

    def test_launches_return_first_and_keep_their_order(self):
        self.build("program", r"""int main() {
          start(); launch("a"); launch("b");
          const long before = entries();
          print();
          printf("%d\n", entries() > before);
        }""")  # fmt: skip
        for device in DEVICES:
            self.assertEqual(self.output_on(device), f"{result_of(3, 5)}\n1\n")
            self.assertEqual(self.output_on(device), f"{result_of(3, 5)}\n0\n")

    def test_a_kernel_that_cannot_be_translated_still_fails_its_launch(self):
        self.build("program", 'int main() { start(); launch("faulty"); }')
        self.assertRegex(self.output_on("amd-sim", status=1), "^cuLaunchKernel")

    def test_exit_waits_for_the_build(self):
        self.build("program", 'int main() { start(); launch("a"); printf("%ld", entries()); return 7; }')
        for device in DEVICES:
            at_launch = int(self.output_on(device, status=7))
            self.assertGreater(len(list((self.folder / "cache/entries").iterdir())), at_launch)

    def test_an_exit_handler_builds_for_itself(self):
        self.build("program", 'int main() { start(); launch("a"); print(); atexit([] { launch("b"), print(); }); }')
        for device in DEVICES:
            self.assertEqual(self.output_on(device), f"{result_of(3)}\n{result_of(3, 5)}\n")

    def test_a_constructor_under_dlopen_builds_for_itself(self):
        self.build("plug.so", 'static int done = (start(), launch("a"), launch("b"), print(), 0);', "-shared", "-fPIC")
        self.build("program", 'int main() { return !dlopen("./plug.so", RTLD_NOW); }')
        for device in DEVICES:
            self.assertEqual(self.output_on(device), f"{result_of(3, 5)}\n")
