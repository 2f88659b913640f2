"""Writes a program as a .cu file that nvcc builds alone, and that checks its own results."""

import subprocess
from array import array
from pathlib import Path
from string import Template

import builds
from builds import Build
from execution import Results
from program import TOLERANCE, Buffer, Program

HARNESS = Template(r"""
// Words of pseudo-random numbers in [low, low + span).
void* upload(unsigned words, unsigned low, unsigned long long span) {
  std::vector<unsigned> values(words);
  for (unsigned i = 0; i < words; ++i) {
    const unsigned hash = (i + 1) * 2654435761u;
    values[i] = low + (hash ^ hash >> 15) % span;
  }
  void* device;
  cudaMalloc(&device, words * 4);
  cudaMemcpy(device, values.data(), words * 4, cudaMemcpyHostToDevice);
  return device;
}

bool failed;

void check(const char* what, int status) {
  if (status) printf("%s: error %d\n", what, status), exit(1);
}

template <class T>
void compare(const char* what, const void* device, double tolerance, const std::vector<T>& want) {
  std::vector<T> got(want.size());
  check(what, cudaMemcpy(got.data(), device, got.size() * sizeof(T), cudaMemcpyDeviceToHost));
  for (size_t i = 0; i < got.size(); ++i) {
    if (fabs(double(got[i]) - double(want[i])) <= tolerance) continue;
    printf("%s[%zu] is %.10g, not %.10g\n", what, i, double(got[i]), double(want[i]));
    failed = true;
    return;
  }
}

int main() {
  $setup
  $launches
  puts(failed ? "failed" : "passed");
  return failed;
}
""")

LOAD_PTX = Template("""CUmodule module; CUfunction kernel; check("start", cudaFree(nullptr));
check("load", cuModuleLoadData(&module, kPtx)); check("find", cuModuleGetFunction(&kernel, module, "$kernel"));""")


def formatted(source: str) -> str:
    """In the project's style."""
    command = ["clang-format", f"--assume-filename={Path(__file__).with_name('case.cu')}"]
    return subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout


def _launch(program: Program, launch: int, want: dict[str, bytes], from_ptx: bool) -> str:
    lines = [
        f"void* {each.name} = upload({each.words}, {each.low}, {each.span});"
        if isinstance(each, Buffer)
        else f"{each.type} {each.name} = {each.values[launch]};"
        for each in program.parameters
    ]
    lines.append(
        f"void* arguments[] = {{{', '.join([*('&' + each.name for each in program.parameters), 'nullptr'])}}};"
    )
    if from_ptx:
        call = f"cuLaunchKernel(kernel, {str(program.grid + program.block)[1:-1]}, 0, nullptr, arguments, nullptr)"
    else:
        call = f"cudaLaunchKernel((void*){program.kernel}, dim3{program.grid}, dim3{program.block}, arguments)"
    lines += [f'check("launch", {call});', 'check("run", cudaDeviceSynchronize());']
    for buffer in program.buffers:
        if buffer.compared:
            type, code, tolerance = ("float", "f", TOLERANCE) if buffer.type == "float*" else ("unsigned", "I", 0)
            values = ", ".join(map(str, array(code, want[buffer.name])))
            lines.append(f'compare<{type}>("{buffer.name}", {buffer.name}, {tolerance}, {{{values}}});')
    return "{\n" + "\n".join(lines) + "\n}"


def case(program: Program, build: Build, want: Results, summary: str) -> str:
    """What clang built is embedded as PTX, beside its source."""
    from_ptx = build.compiler != "nvcc"
    options = ["-lcuda"] if from_ptx else build.options
    text = f"// Seed {program.seed}, built by {build}: {' '.join(summary.split())}\n"
    text += f"// nvcc: {' '.join(options)}\n" if options else ""
    text += "#include <cuda.h>\n\n" if from_ptx else ""
    text += "".join(f"#include <{header}>\n" for header in ("cmath", "cstdio", "cstdlib", "vector"))
    text += f"\n{formatted(program.source)}"
    if from_ptx:
        text += f'\n// What is launched: the kernel above, from {build}.\nconst char kPtx[] = R"(\n'
        text += f'{builds.to_ptx([program], build)})";\n'
    setup = LOAD_PTX.substitute(kernel=program.kernel) if from_ptx else ""
    launches = "\n".join(_launch(program, launch, want[launch], from_ptx) for launch in program.launches)
    return f"{text}\n{formatted(HARNESS.substitute(setup=setup, launches=launches)).lstrip()}"
