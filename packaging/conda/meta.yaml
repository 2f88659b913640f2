# conda build -c conda-forge packaging/conda
{% set version = load_file_regex(load_file="../../CMakeLists.txt", regex_pattern="project.Ferry VERSION ([0-9.]+)", from_recipe_dir=True)[1] %}
{% set toolchain = load_file_data("../../environment.yml", from_recipe_dir=True)["dependencies"] %}

package:
  name: ferry
  version: {{ version }}

source:
  git_url: ../..

build:
  number: 0
  skip: true  # [not linux64]
  # Their run paths are relative already, and the compiler's build id must stay that of its code.
  binary_relocation: false
  ignore_run_exports_from:
{% for package in toolchain %}
    - {{ package.split("=")[0] }}
{% endfor %}

requirements:
  host:
{% for package in toolchain %}
{% set spec = package.split("=") %}
    - {{ spec[0] }} {{ spec[1] }}.* {{ spec[2:] | join }}
{% endfor %}
  run:
    - __glibc >=2.34
    - libstdcxx >=14
    - libgfortran5 >=14
{% for package in toolchain if package.startswith("llvmdev=") %}
    - libllvm{{ package.split("=")[1].split(".")[0] }} {{ package.split("=")[1] }}.*
{% endfor %}
{% for package in toolchain if package.split("=")[0] in ["spirv-tools", "zstd", "lz4-c", "zlib", "level-zero", "intel-opencl-rt"] %}
    - {{ package.replace("=", " ") }}.*
{% endfor %}

test:
  commands:
    - ferry selftest --device cpu

about:
  summary: Runs unmodified CUDA programs on Intel and AMD GPUs
  license: Apache-2.0
  license_file: LICENSE
