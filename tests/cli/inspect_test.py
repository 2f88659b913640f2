import json
import shutil

from harness import BUILD, CUDA, EXAMPLE, FATBINS, HEADER, TOOLCHAIN, FerryTest, kernel


class InspectTest(FerryTest):
    def report(self, file, status=0):
        return json.loads(self.ferry("inspect", file, "--json", status=status).stdout)

    def link(self, output, code, *flags):
        self.write("source.c", code)
        self.command(
            TOOLCHAIN / "bin/clang", "source.c", "-o", output, "-fPIC", "-fuse-ld=lld", "-L.", f"-L{CUDA}/lib", *flags
        )


class Inspect(InspectTest):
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
        code = (
            "int cudaFree(), cudaImportExternalMemory(); int main() { cudaFree(); return cudaImportExternalMemory(); }"
        )
        self.link("app", code, "-O1", "-lcudart_static")
        self.assertEqual(self.report("app", status=1)["binaries"][0]["missing_functions"], ["cudaImportExternalMemory"])

    def test_an_old_static_runtime_is_refused_before_and_during_a_run(self):
        code = "void cudaGetExportTable() {} void __cudaRegisterFatBinary() {} void cudaBindTexture() {} int main() {}"
        self.link("old", code)
        self.assertIn("older than CUDA 11", self.ferry("inspect", "old", status=1).stdout)
        self.assertIn("older than CUDA 11", self.ferry("run", "./old").stderr)

    def test_names_a_library_that_it_cannot_find(self):
        self.link("libgone.so", "void work(void) {}", "-shared")
        self.link("app", "void work(void); int main() { work(); }", "-lgone")
        self.assertIn(
            "will not load on Ferry:\n  - libgone.so was not found", self.ferry("inspect", "app", status=1).stdout
        )

    def test_the_runtime_itself_refuses_what_the_driver_lacks(self):
        for version in ("11.0", "12", "13"):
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
        code = """void cublasLtMatmul(), cublasCreate_v2(), cublasSrotmg_v2();
            int main() { cublasLtMatmul(); cublasCreate_v2(); cublasSrotmg_v2(); }"""
        self.link("app", code, f"-L{BUILD}/lib/ferry", "-l:libcublas.so.13", "-l:libcublasLt.so.13")
        self.assertEqual(self.report("app", status=1)["binaries"][0]["missing_functions"], ["cublasSrotmg_v2"])

    def test_a_32_bit_library_on_the_path_is_passed_over(self):
        self.write("lib32/libc.so.6", b"\x7fELF\x01".ljust(64, b"\0"))
        self.ferry("inspect", EXAMPLE, LD_LIBRARY_PATH="lib32")

    def test_damaged_files_are_named_as_such(self):
        self.assertIn(
            "cut short", self.ferry("inspect", self.write("half", EXAMPLE.read_bytes()[:5000]), status=1).stderr
        )
        self.assertIn("neither PTX", self.ferry("inspect", self.write("notes", "Buy milk."), status=1).stdout)


class Verdict(InspectTest):
    def lines(self, name, status=1, **variables):
        return self.ferry("inspect", name, status=status, **variables).stdout.splitlines()

    def use_npp(self, output):
        self.link("libnppig.so.13", "void nppiResize(void) {}", "-shared", "-Wl,-soname,libnppig.so.13")
        code = "void cudaFree(), nppiResize(); void work(void) { cudaFree(); nppiResize(); }"
        (self.folder / output).parent.mkdir(parents=True, exist_ok=True)
        self.link(output, code, "-shared", "-lcudart", "-l:libnppig.so.13", f"-Wl,-rpath,{self.folder}")

    def test_details_come_only_with_all(self):
        self.assertEqual(self.lines(EXAMPLE, 0)[0], f"{EXAMPLE} will run on Ferry.")
        self.assertEqual(len(self.lines(EXAMPLE, 0)), 2)
        self.assertIn("kernel render", self.ferry("inspect", "--all", EXAMPLE).stdout)

    def test_kernels_with_one_fault_share_a_line(self):
        bad = "".join(kernel(f"bad{index}", "add.u32.sat %r, %r, 1;") for index in range(30))
        self.write("m.ptx", HEADER + kernel("good") + bad)
        verdict, finding, _ = self.lines("m.ptx")
        self.assertEqual(verdict, "m.ptx will run on Ferry without these features:")
        self.assertRegex(finding, "30 kernels, such as bad0: .*sat")
        self.write("m.ptx", HEADER + bad)
        self.assertEqual(self.report("m.ptx", status=1)["verdict"], "will not load")

    def test_spellings_that_are_refused_for_one_cause_share_a_line(self):
        bad = [kernel(f"bad_{kind}", f"multimem.st.relaxed.sys.global.{kind} [0], %r;") for kind in ("u32", "b32")]
        self.write("m.ptx", HEADER + kernel("good") + "".join(bad) + kernel("other", "add.u32.sat %r, %r, 1;"))
        _, multicast, saturation, _ = self.lines("m.ptx")
        self.assertRegex(multicast, "2 kernels, such as bad_u32: 'multimem.*u32' is not supported: .*multicast")
        self.assertRegex(saturation, "kernel other: .*sat")

    def test_ptx_strings_that_need_each_other_are_linked(self):
        caller = HEADER + ".extern .func helper();\n" + kernel("caller", "call helper;")
        library = HEADER + ".visible .func helper() { ret; }\n"
        alone, broken = HEADER + kernel("alone"), HEADER + kernel("broken", "frobnicate %r;")

        def program(*texts):
            strings = ", ".join(json.dumps(f"// {index}\n{text}") for index, text in enumerate(texts))
            self.link("program", f"const char* texts[] = {{{strings}}}; int main(void) {{}}")
            return "./program"

        def kernels(*texts):
            return [[each["name"] for each in module["kernels"]] for module in self.report(program(*texts))["modules"]]

        self.assertEqual(kernels(alone, alone, caller, library), [["alone"], ["alone"], ["caller"]])
        self.assertIn("caller", kernels(caller, library + kernel("beside"))[-1])
        self.assertIn("'helper' is used, but not defined", self.lines(program(caller))[1])
        self.assertIn("frobnicate", self.lines(program(caller, library, broken))[1])

    def test_a_folder_names_each_problem_once(self):
        for name in ("one", "two"):
            self.use_npp(f"app/lib/lib{name}.so")
        shutil.copy(EXAMPLE, self.folder / "app")
        self.write("app/notes.txt", "Buy milk.")
        (self.folder / "libnppig.so.13").unlink()  # Installing it would not help.
        report = self.report("app", status=1)
        self.assertEqual(report["verdict"], "will run without some features")
        (finding,) = report["findings"]
        self.assertRegex(finding["what"], r"^NPP: .*libone.so, libtwo.so")

    def test_nobody_is_told_to_rebuild_nvidias_libraries(self):
        self.write("app/libcufft.so.12", (FATBINS / "cubin_only.fatbin").read_bytes())
        shutil.copy(EXAMPLE, self.folder / "app")
        self.assertEqual(self.lines("app", 0)[0], "app will run on Ferry.")
        self.use_npp("libwork.so")
        self.assertNotRegex("".join(self.lines("./libnppig.so.13")), "(?i)build")

    def test_a_python_package_is_found_without_importing_it(self):
        self.use_npp("site-packages/pictures/native.so")
        self.write("site-packages/pictures/__init__.py", "raise SystemExit")
        self.write("csv.py", "raise SystemExit")
        self.write("site-packages/pictures/old.fatbin", (FATBINS / "cubin_only.fatbin").read_bytes())
        text = "\n".join(self.lines("pictures", PYTHONPATH="site-packages"))
        self.assertRegex(text, r"(?s)^pictures \(.*site-packages/pictures\) will.*no PTX.*Look for a package.*NPP")
        self.assertNotIn("-gencode", text)

    def test_a_package_is_all_that_was_installed_under_its_name(self):
        self.write("site/arrays/__init__.py", "")
        self.use_npp("site/arrays_backends/native.so")
        self.write("site/arrays-1.dist-info/METADATA", "Name: arrays\nVersion: 1\n")
        self.write("site/arrays-1.dist-info/RECORD", "arrays_backends/native.so,,\n")
        self.assertIn("NPP", self.lines("arrays", PYTHONPATH="site")[1])

    def test_bindings_lose_only_the_part_that_cannot_load(self):
        (self.folder / "bindings").mkdir()
        code = "int cudaFree(void*); int release(void) { return cudaFree(0); }"
        self.link("bindings/runtime.so", code, "-shared", "-lcudart_static", "-Wl,--exclude-libs,ALL", "-s")
        self.assertEqual(self.report("bindings/runtime.so", status=1)["verdict"], "will not load")
        self.assertEqual(self.report("bindings", status=1)["verdict"], "will run without some features")

    def test_a_conda_environment_is_found_by_its_name(self):
        self.use_npp("envs/science/lib/libwork.so")
        self.write(".conda/environments.txt", f"{self.folder}/envs/science\n")
        self.assertIn("NPP", self.lines("science", HOME=str(self.folder))[1])
        self.assertIn("or conda environment named nothing", self.ferry("inspect", "nothing", status=1).stderr)

    def test_a_script_gets_no_verdict(self):
        for script in (self.write("train.py", "import torch"), self.write("start", "#!/bin/sh")):
            self.assertIn("is a script", self.ferry("inspect", script, status=1).stderr)

    def test_stray_machine_code_does_not_condemn_a_folder(self):
        for name in ("a", "b"):
            self.write(f"app/{name}.fatbin", (FATBINS / "cubin_only.fatbin").read_bytes())
        self.assertEqual(self.report("app", status=1)["verdict"], "will not load")
        shutil.copy(EXAMPLE, self.folder / "app")
        self.assertEqual(self.report("app", status=1)["verdict"], "will run without some features")

    def test_libraries_are_known_by_their_names(self):
        for name, verdict, words in (
            ("libcudart-80664282.so.10.2", "will not load", "libcudart.so.11.0, libcudart.so.12, libcudart.so.13"),
            ("libcudart-80664282.so.12.1.105", "will run without some features", "cudaGraphicsMapResources"),
            ("libcudnn.so.8", "will run without some features", "one of these: libcudnn.so.9."),
            ("libcudart_helpers.so", "will run", "[]"),
        ):
            self.link(name, "void cudaGraphicsMapResources() {}", "-shared", f"-Wl,-soname,{name}")
            code = "void cudaGraphicsMapResources(); int main() { cudaGraphicsMapResources(); }"
            self.link("app", code, name, "-Wl,-rpath,$ORIGIN")
            report = self.report("app", status=verdict != "will run")
            self.assertEqual(report["verdict"], verdict)
            self.assertIn(words, str(report["findings"]))

    def test_python_cannot_import_a_module_that_needs_an_absent_function(self):
        for entry, verdict in (("start", "will run without some features"), ("PyInit_m", "will not load")):
            code = f"void cublasAlloc(); void {entry}() {{ cublasAlloc(); }}"
            self.link("m.so", code, "-shared", f"-L{BUILD}/lib/ferry", "-l:libcublas.so.11")
            self.assertEqual(self.report("m.so", status=1)["verdict"], verdict)
