import json

from harness import BUILD, CUDA, EXAMPLE, FATBINS, HEADER, TOOLCHAIN, FerryTest, kernel


class Inspect(FerryTest):
    def report(self, file, status=0):
        return json.loads(self.ferry("inspect", file, "--json", status=status).stdout)

    def link(self, output, code, *flags):
        self.write("source.c", code)
        self.command(
            TOOLCHAIN / "bin/clang", "source.c", "-o", output, "-fPIC", "-fuse-ld=lld", "-L.", f"-L{CUDA}/lib", *flags
        )

    def test_lists_kernels_and_parameters(self):
        (module,) = self.report(FATBINS / "cubin_and_ptx.fatbin")["modules"]
        self.assertEqual((module["ptx_architectures"], module["cubin_architectures"]), ([80], [75]))
        self.assertEqual(module["kernels"][0]["parameters"], [{"offset": 0, "size": 8}, {"offset": 8, "size": 4}])
        self.assertEqual(module["variables"], [{"name": "table", "size": 16}])

    def test_blames_only_the_kernel_that_cannot_be_translated(self):
        source = self.write("m.ptx", HEADER + kernel("good") + kernel("bad", "add.u32.sat %r, %r, 1;"))
        good, bad = self.report(source, status=1)["modules"][0]["kernels"]
        self.assertIsNone(good["error"])
        self.assertRegex(bad["error"], "(?s)m.ptx:22.*sat")

    def test_a_module_without_ptx_gets_the_flag(self):
        self.assertIn("code=compute_89", self.ferry("inspect", FATBINS / "cubin_only.fatbin", status=1).stdout)

    def test_a_program_that_will_work(self):
        report = self.report(EXAMPLE)
        self.assertEqual(report["binaries"][0]["cudart"], "shared")
        self.assertEqual(
            report["binaries"][0]["libraries"], [{"name": "libcudart.so.13", "status": "replaced by Ferry"}]
        )
        self.assertEqual([kernel["name"] for module in report["modules"] for kernel in module["kernels"]], ["render"])

    def test_a_static_runtime_works_until_it_is_stripped(self):
        code = "int cudaFree(void*); int main() { return cudaFree(0); }"
        self.link("plain", code, "-lcudart_static")
        self.link("stripped", code, "-lcudart_static", "-s")
        self.assertEqual(self.report("plain")["binaries"][0]["cudart"], "static")
        self.assertIn("-cudart shared", self.ferry("inspect", "stripped", status=1).stdout)

    def test_finds_the_missing_calls_behind_a_static_runtime(self):
        code = "int cudaFree(), cudaIpcGetMemHandle(); int main() { cudaFree(); return cudaIpcGetMemHandle(); }"
        self.link("app", code, "-O1", "-lcudart_static")
        self.assertEqual(self.report("app", status=1)["binaries"][0]["missing_functions"], ["cudaIpcGetMemHandle"])

    def test_an_old_static_runtime_is_refused_before_and_during_a_run(self):
        code = "void cudaGetExportTable() {} void __cudaRegisterFatBinary() {} void cudaBindTexture() {} int main() {}"
        self.link("old", code)
        self.assertIn("older than CUDA 12", self.ferry("inspect", "old", status=1).stdout)
        self.assertIn("older than CUDA 12", self.ferry("run", "./old").stderr)

    def test_names_a_library_that_it_cannot_find(self):
        self.link("libgone.so", "void work(void) {}", "-shared")
        self.link("app", "void work(void); int main() { work(); }", "-lgone")
        self.assertIn("libgone.so, which app needs, was not found", self.ferry("inspect", "app", status=1).stdout)

    def test_the_runtime_itself_refuses_what_the_driver_lacks(self):
        for version in (12, 13):
            (runtime,) = self.report(self.program.parents[1] / f"lib/ferry/libcudart.so.{version}", status=0)[
                "binaries"
            ]
            self.assertEqual(runtime["libraries"], [{"name": "libcuda.so.1", "status": "replaced by Ferry"}])
            self.assertEqual(runtime["missing_functions"], [])

    def test_finds_what_a_programs_library_lacks(self):
        self.link("libnvjpeg.so.12", "void nvjpegCreate(void) {}", "-shared", "-Wl,-soname,libnvjpeg.so.12")
        code = """void cudaFree(), cudaImportExternalMemory(), nvjpegCreate();
            void work(void) { cudaFree(); cudaImportExternalMemory(); nvjpegCreate(); }"""
        self.link("libwork.so", code, "-shared", "-lcudart", "-l:libnvjpeg.so.12")
        self.link("app", "void work(void); int main() { work(); }", "-lwork", "-Wl,-rpath,$ORIGIN")
        library = self.report("app", status=1)["binaries"][1]
        self.assertEqual(library["missing_functions"], ["cudaImportExternalMemory"])
        self.assertIn({"name": "libnvjpeg.so.12", "status": "not provided"}, library["libraries"])

    def test_looks_for_each_function_in_its_own_library(self):
        code = """void cublasLtMatmul(), cublasCreate_v2(), cublasXtCreate();
            int main() { cublasLtMatmul(); cublasCreate_v2(); cublasXtCreate(); }"""
        self.link("app", code, f"-L{BUILD}/lib/ferry", "-l:libcublas.so.13", "-l:libcublasLt.so.13")
        self.assertEqual(self.report("app", status=1)["binaries"][0]["missing_functions"], ["cublasXtCreate"])

    def test_a_32_bit_library_on_the_path_is_passed_over(self):
        self.write("lib32/libc.so.6", b"\x7fELF\x01".ljust(64, b"\0"))
        self.ferry("inspect", EXAMPLE, LD_LIBRARY_PATH="lib32")

    def test_damaged_files_are_named_as_such(self):
        self.assertIn(
            "cut short", self.ferry("inspect", self.write("half", EXAMPLE.read_bytes()[:5000]), status=1).stderr
        )
        self.assertIn("neither PTX", self.ferry("inspect", self.write("notes", "Buy milk."), status=1).stdout)
