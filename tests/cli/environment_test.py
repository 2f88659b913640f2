"""`ferry env`, and the nvidia-smi that it and `ferry run` put on PATH."""

import json
import sys

from harness import HEADER, HERE, FerryTest, kernel


class Environment(FerryTest):
    def test_a_shell_that_takes_it_runs_cuda_programs(self):
        script = 'eval "$("$0" env)" && eval "$("$0" env)" && "$@" && echo "$LD_AUDIT"'
        module = self.write("k.ptx", HEADER + kernel("k"))
        done = self.command("sh", "-c", script, self.program, sys.executable, HERE / "launch.py", module)
        self.assertEqual(done.stdout, f"42\n{self.program.parents[1]}/lib/ferry/libferry-redirect.so\n")

    def test_it_holds_what_ferry_run_sets(self):
        variables = json.loads(self.ferry("env", "--format", "json", "--device", "amd-sim").stdout)
        lines = self.ferry("run", "--device", "amd-sim", "--", "env", "-0").stdout.split("\0")[:-1]
        inside = dict(line.split("=", 1) for line in lines)
        self.assertEqual(inside, self.environment | variables)

    def test_values_are_quoted(self):
        folder = '/it\'s "$a" \\ `b`'
        script = 'eval "$(FERRY_CACHE_DIR=$1 "$0" env)"; printf %s "$FERRY_CACHE_DIR"'
        self.assertEqual(self.command("sh", "-c", script, self.program, folder).stdout, folder)
        for syntax, line in (
            ("fish", r"""set -gx FERRY_CACHE_DIR '/it\'s "$a" \\ `b`'"""),
            ("systemd", r'''FERRY_CACHE_DIR="/it's \"\$a\" \\ \`b\`"'''),
        ):
            self.assertIn(line, self.ferry("env", "--format", syntax, FERRY_CACHE_DIR=folder).stdout.splitlines())


class NvidiaSmi(FerryTest):
    def smi(self, *words, **options):
        return self.ferry("run", "--", "nvidia-smi", *words, **options).stdout

    def test_the_table_says_whose_it_is(self):
        self.assertRegex(self.smi(), r"(?s)Driver Version: \d+\.\d+.*CUDA Version: 13\.0.*Ferry's nvidia-smi")

    def test_lists_each_device(self):
        self.assertRegex(
            self.smi("-L", FERRY_CPU_TWO_DEVICES="1"), r"^(GPU [01]: .+ \(UUID: GPU-[-0-9a-f]{36}\)\n){2}$"
        )

    def test_queries(self):
        query = "--query-gpu=index,compute_cap,memory.total,power.draw"
        self.assertRegex(
            self.smi(query, "--format=csv"),
            r"^index, compute_cap, memory.total \[MiB\], power.draw \[W\]\n0, 8\.9, \d+ MiB, \[N/A\]\n$",
        )
        self.assertRegex(
            self.smi(query, "--format=csv,noheader,nounits", "-i", "1", FERRY_CPU_TWO_DEVICES="1"),
            r"^1, 8\.9, \d+, \[N/A\]\n$",
        )

    def test_failures_have_nvidias_statuses(self):
        self.assertIn("not a valid field", self.smi("--query-gpu=colour", status=2))
        self.assertIn("no option --gpu-reset", self.smi("--gpu-reset", status=2))
        self.assertIn("No devices", self.smi("-i", "7", status=6))
