import re
import signal

from harness import BUILD, FerryTest


class Run(FerryTest):
    def test_passes_on_the_status_and_the_signal(self):
        self.ferry("run", "--", "sh", "-c", "exit 7", status=7)
        self.ferry("run", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)

    def test_leaves_the_programs_words_alone(self):
        words = ["[a,b]", "", "--", "--device", "--help", "++", "two words"]
        for separator in (["--"], []):
            done = self.ferry("run", "--device", "cpu", *separator, "printf", r"%s\n", *words)
            self.assertEqual(done.stdout.splitlines(), words)

    def test_sets_the_environment_with_absolute_paths(self):
        done = self.ferry(
            "run",
            "--device=AMD-Sim",
            "--dump",
            "out",
            "--",
            "printenv",
            "FERRY_DEVICE",
            "FERRY_DUMP_DIR",
            "LD_LIBRARY_PATH",
            LD_LIBRARY_PATH="/mine",
        )
        device, dump, libraries = done.stdout.splitlines()
        self.assertEqual((device, dump), ("AMD-Sim", f"{self.folder}/out"))
        self.assertEqual(libraries.split(":")[:2], [f"{BUILD.resolve()}/lib/ferry", "/mine"])

    def test_only_the_intel_simulator_gets_its_drivers_libraries(self):
        for device in ("intel-sim", "cpu"):
            folders = self.ferry("run", "--device", device, "--", "printenv", "LD_LIBRARY_PATH").stdout.strip()
            self.assertEqual(folders.endswith("/libexec/ferry/xe/driver"), device == "intel-sim")

    def test_a_missing_program(self):
        self.write("app", "#!/bin/sh\n").chmod(0o755)
        self.assertIn("did you mean ./app?", self.ferry("run", "app", status=127).stderr)
        self.assertIn("no program", self.ferry("run", "--", status=2).stderr)


class Usage(FerryTest):
    def test_version(self):
        self.assertRegex(self.ferry("--version").stdout, r"^ferry \d+\.\d+\.\d+\n$")

    def test_every_command_has_help_with_examples(self):
        commands = re.findall(
            r"^  ([a-z]+) ", self.ferry("--help").stdout.split("SUBCOMMANDS:")[1].split("Examples")[0], re.M
        )
        self.assertLessEqual({"run", "devices", "compile", "inspect", "precompile", "cache", "selftest"}, set(commands))
        for command in commands:
            self.assertRegex(self.ferry(command, "--help").stdout, f"(?s)Examples:.*ferry {command}")

    def test_help_is_a_command_too(self):
        self.assertEqual(self.ferry("help", "run").stdout, self.ferry("run", "--help").stdout)

    def test_a_slip_gets_a_suggestion(self):
        slips = {
            "insepct x": "inspect",
            "run --devcie cpu -- true": "--device",
            "run --device intle true": "intel",
            "compile x --traget=dg2 -o y": "--target",
            "cache claer": "clear",
        }
        for line, meant in slips.items():
            self.assertIn(f"did you mean {meant}?", self.ferry(*line.split(), status=2).stderr)

    def test_a_wrong_setting_names_the_right_ones(self):
        self.assertIn("off, error, warning, info, debug", self.ferry("devices", status=2, FERRY_LOG="loud").stderr)

    def test_bash_completes_commands_options_and_values(self):
        self.write("completion", self.ferry("completion", "bash").stdout)
        for line, offered in {
            "ins": "inspect",
            "cache c": "clear",
            "inspect --j": "--json",
            "run --device am": "amd amd-sim",
        }.items():
            script = f"""source completion; COMP_WORDS=(ferry {line}); COMP_CWORD={len(line.split())}
                _ferry; echo ${{COMPREPLY[@]}}"""
            self.assertEqual(self.command("bash", "-c", script).stdout.strip(), offered)


class Devices(FerryTest):
    def test_every_kind_is_listed_or_explained(self):
        listing = self.ferry("devices", FERRY_DEVICE="").stdout
        self.assertIn("target cpu", listing)
        for kind in ("intel", "amd", "amd-sim"):
            self.assertRegex(listing, rf"(?m)^{kind} +(not available: \w|.*\n +target )")

    def test_no_device_is_a_failure(self):
        self.assertIn("CUDA_VISIBLE_DEVICES", self.ferry("devices", status=1, CUDA_VISIBLE_DEVICES="-1").stdout)
