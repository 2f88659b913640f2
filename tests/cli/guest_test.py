"""`ferry run` leaves a program as it would be alone. tests/conformance/host has what the driver must leave alone."""

import re
import sys

from harness import BUILD, CUDA, TOOLCHAIN, FerryTest

DESCRIBES_ITSELF = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
char* storage(void);
int main(int count, char** words) {
  char name[16];
  prctl(PR_GET_NAME, name);
  printf("%s %d\n%s\n", name, *storage(), getenv("GLIBC_TUNABLES"));
  for (int i = 0; i < count; ++i) printf("[%s]", words[i]);
}
"""


class StaticTls(FerryTest):
    def build_program(self, size):
        """One whose library needs that many bytes of static TLS."""
        library = f"""__attribute__((tls_model("initial-exec"))) __thread char bytes[{size}] = {{7}};
                      char* storage(void) {{ return bytes; }}"""
        compile_c = (TOOLCHAIN / "bin/clang", "-fPIC")
        self.command(*compile_c, "-shared", self.write("tls.c", library), "-o", "libtls.so")
        self.command(*compile_c, self.write("main.c", DESCRIBES_ITSELF), self.folder / "libtls.so", "-o", "program")

    def test_a_program_starts_whatever_its_libraries_need(self):
        tunables = self.ferry("run", "--", "printenv", "GLIBC_TUNABLES").stdout
        (self.folder / "alias").symlink_to("program")
        for size in (8, 2048, 4096, 1 << 20):
            self.build_program(size)
            done = self.ferry("run", "--", "./alias", "", "two words")
            self.assertEqual(done.stdout, f"alias 7\n{tunables}[./alias][][two words]", size)

    def test_so_does_a_scripts_interpreter(self):
        self.build_program(1 << 16)
        self.write("script", f"#!{self.folder}/program -x\n").chmod(0o755)
        self.assertIn("/program][-x][./script][y]", self.ferry("run", "--", "./script", "y").stdout)

    def test_and_one_whose_user_has_set_the_reserve(self):
        self.build_program(2048)
        own = "glibc.malloc.perturb=1:glibc.rtld.optional_static_tls=0"
        self.assertIn(f":{own}\n", self.ferry("run", "--", "./program", GLIBC_TUNABLES=own).stdout)


class Quirks(FerryTest):
    VARIABLE = "GGML_CUDA_DISABLE_FUSION"

    def value_seen_by(self, version, **variables):
        """Runs a CUDA program that reads the variable, and that may say which version of ggml it is."""
        source = f"""#include <cstdio>
            #include <cstdlib>
            __global__ void k() {{}}
            int main() {{ const char* value = getenv("{self.VARIABLE}"); printf("%s", value ? value : "unset"); }}"""
        if version:
            source += f'\nextern "C" const char* ggml_version() {{ return "{version}"; }}'
        nvcc = (TOOLCHAIN / "bin/nvcc", "-arch=compute_89", "-Xlinker=--export-dynamic", f"-L{CUDA}/lib")
        self.command(*nvcc, self.write("program.cu", source), "-o", "program")
        return self.ferry("run", "--", "./program", **variables).stdout

    def test_other_programs_get_none(self):
        self.assertNotIn(self.VARIABLE, self.ferry("run", "--", "env").stdout)

    def test_each_applies_by_version(self):
        for version, value in {"0.9.5": "1", "0.10.0": "unset", "": "1"}.items():
            self.assertEqual(self.value_seen_by(version), value, version)

    def test_a_users_own_value_stays(self):
        self.assertEqual(self.value_seen_by("0.9.5", **{self.VARIABLE: "0"}), "0")


class RunPaths(FerryTest):
    def test_no_entry_is_empty_or_relative(self):
        """The loader would search the working folder."""
        self.command(TOOLCHAIN / "bin/cmake", "--install", BUILD, "--prefix", "installed")
        parts = [root / part for root in (BUILD, self.folder / "installed") for part in ("bin", "lib", "libexec")]
        files = [file for part in parts for file in part.rglob("*") if file.is_file() and "vendor" not in file.parts]
        binaries = [file for file in files if file.read_bytes().startswith(b"\x7fELF")]
        listing = self.command(TOOLCHAIN / "bin/llvm-readelf", "--dynamic", *binaries).stdout
        paths = re.findall(r"Library r\w*path: \[(.*)\]", listing)
        self.assertGreater(len(paths), 10)
        for entry in ":".join(paths).split(":"):
            self.assertRegex(entry, r"^(/|\$ORIGIN)")


PLUG_IN = r"""
#include <cstdio>
__global__ void answer(int* out) { *out = 42; }
void compute() {
  for (int bytes : {4, 64 << 20}) {
    int *onDevice, result = 0;
    cudaMalloc(&onDevice, bytes);
    answer<<<1, 1>>>(onDevice);
    cudaMemcpy(&result, onDevice, 4, cudaMemcpyDeviceToHost);
    answer<<<1, 1>>>(onDevice);
    printf("%d %d\n", result, cudaFree(onDevice));
  }
}
struct Global {
  Global() { compute(); }
} global;
"""


class PlugIns(FerryTest):
    def test_a_constructor_may_launch_and_free_while_dlopen_holds_its_lock(self):
        flags = ("-shared", "-Xcompiler=-fPIC", f"-L{CUDA}/lib")
        self.command(TOOLCHAIN / "bin/nvcc", *flags, self.write("plug_in.cu", PLUG_IN), "-o", "plug_in.so")
        for device in ("cpu", "amd-sim"):
            script = "import ctypes; ctypes.CDLL('./plug_in.so')"
            done = self.ferry("run", "--device", device, "--", sys.executable, "-c", script)
            self.assertEqual(done.stdout, "42 0\n" * 2, device)
