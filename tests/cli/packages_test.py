"""What Ferry does for particular packages: NVRTC's cubins, CUPTI, and PyTorch's wheels."""

import sys

from harness import CUDA, TOOLCHAIN, FerryTest

# The four calls that matter. tests/conformance/clients has NVIDIA's own library.
NVRTC = r"""
#include <string.h>
int nvrtcGetCUBINSize(void* program, size_t* size) { return *size = 6, 0; }
int nvrtcGetCUBIN(void* program, char* out) { return strcpy(out, "cubin"), 0; }
int nvrtcGetPTXSize(void* program, size_t* size) { return *size = 4, 0; }
int nvrtcGetPTX(void* program, char* out) { return strcpy(out, "PTX"), 0; }
"""
ASKS_FOR_A_CUBIN = r"""
#include <stdio.h>
int nvrtcGetCUBINSize(void*, size_t*), nvrtcGetCUBIN(void*, char*);
int main(void) {
  char image[8];
  size_t size;
  nvrtcGetCUBINSize(0, &size), nvrtcGetCUBIN(0, image);
  printf("%zu %s", size, image);
}
"""


class Nvrtc(FerryTest):
    def setUp(self):
        super().setUp()
        self.library, self.client = self.write("nvrtc.c", NVRTC), self.write("client.c", ASKS_FOR_A_CUBIN)

    def clang(self, *words):
        self.command(TOOLCHAIN / "bin/clang", "-fPIC", *words)

    def test_a_shared_library_under_any_of_its_names(self):
        for name in ("libnvrtc.so.12", "libnvrtc-1a2b3c4d.so.13"):
            self.clang("-shared", "-s", f"-Wl,-soname,{name}", self.library, "-o", name)
            self.clang(self.client, name, "-Wl,-rpath,$ORIGIN", "-o", "client")
            self.assertEqual(self.command("./client").stdout, "6 cubin")
            self.assertEqual(self.ferry("run", "--", "./client").stdout, "4 PTX")

    def test_one_that_is_opened_by_its_path(self):
        self.clang("-shared", "-Wl,-soname,libnvrtc.so.12", self.library, "-o", "any.so")
        script = "from ctypes import *; CDLL('./any.so').nvrtcGetCUBIN(0, b := create_string_buffer(8)); print(b.value)"
        self.assertEqual(self.ferry("run", "--", sys.executable, "-c", script).stdout, "b'PTX'\n")

    def test_a_static_copy(self):
        self.clang(self.client, self.library, "-o", "client")
        self.assertEqual(self.ferry("run", "--", "./client").stdout, "4 PTX")

    def test_a_static_copy_without_the_calls_for_ptx(self):
        self.clang("-ffunction-sections", "-Wl,--gc-sections", self.client, self.library, "-o", "client")
        done = self.ferry("run", "--", "./client")
        self.assertEqual(done.stdout, "6 cubin")
        self.assertIn("Link with the shared libnvrtc", done.stderr)


class PrivateTables(FerryTest):
    def test_the_refusal_explains_what_its_caller_loses(self):
        source = """int cuGetExportTable(void*, void*);
                    void ask(void) { char table[16]; cuGetExportTable(table, table); }"""
        self.command(TOOLCHAIN / "bin/clang", "-shared", "-fPIC", self.write("ask.c", source), "-o", "libother.so")
        self.write("libcupti.so.12", (self.folder / "libother.so").read_bytes())
        for name, words in (("libcupti.so.12", "no device events"), ("libother.so", "-cudart shared")):
            script = f"from ctypes import *; CDLL('libcuda.so.1', RTLD_GLOBAL).cuInit(0); CDLL('./{name}').ask()"
            self.assertIn(words, self.ferry("run", "--", sys.executable, "-c", script).stderr)


class Wheels(FerryTest):
    def test_a_bundled_library_with_a_hash_in_its_name_is_replaced(self):
        name = "libcufft-1a2b3c4d.so.10.9.0"
        source = self.write("own.c", "int cufftGetVersion(int* version) { return *version = 7, 0; }")
        self.command(TOOLCHAIN / "bin/clang", "-shared", "-fPIC", source, "-o", name)
        script = f"from ctypes import *; CDLL('./{name}').cufftGetVersion(byref(v := c_int())); print(v.value)"
        self.assertEqual(self.ferry("run", "--", sys.executable, "-c", script).stdout, "10900\n")

    def test_pytorch_with_no_ptx_says_what_to_install(self):
        source = '__global__ void k() {}\nextern "C" void launch() { k<<<1, 1>>>(); }'
        flags = ("-gencode", "arch=compute_89,code=sm_89", "-shared", "-Xcompiler=-fPIC", f"-L{CUDA}/lib")
        self.command(TOOLCHAIN / "bin/nvcc", *flags, self.write("k.cu", source), "-o", "other.so")
        self.write("libtorch_cuda.so", (self.folder / "other.so").read_bytes())
        for name, count in (("libtorch_cuda.so", 1), ("other.so", 0)):
            script = f"import ctypes; launch = ctypes.CDLL('./{name}').launch; launch(); launch()"
            messages = self.ferry("run", "--", sys.executable, "-c", script).stderr
            self.assertIn("the module has no PTX", messages)
            self.assertEqual(messages.count("conda-forge 'pytorch"), count)
