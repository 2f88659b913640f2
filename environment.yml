# Ferry's whole toolchain. `./dev` creates it, and updates it when this file changes.
channels:
  - conda-forge
dependencies:
  # Building and checking. The other builds of clang put the toolchain on the run path of all that they link.
  - clang=22.1.0=default_nocfg*
  - clangxx=22.1.0=default_nocfg*
  - clang-tools=22.1.0
  - compiler-rt=22.1.0
  - gxx_linux-64=14.4.0
  - sysroot_linux-64=2.34
  - lld=22.1.0
  - clang-format-19=19.1.7
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - gtest=1.18.0
  - python=3.12.15
  - ruff=0.16.9
  - mypy=1.20.0
  # Libraries
  - llvmdev=22.1.0
  - spirv-tools=2024.3
  - spirv-headers=1.4.350.0
  - zstd=1.5.7
  - lz4-c=1.10.0
  - zlib=1.3.2
  - xxhash=0.8.3
  - nlohmann_json=3.12.0
  - cli11=2.7.2
  - openblas=0.3.34=pthreads*
  - eigen=5.0.1
  # For its table of Sobol's direction numbers
  - scipy=1.18.1
  # Intel: the Level Zero loader, and the CPU runtime beneath the virtual GPU
  - level-zero=1.33.1
  - intel-opencl-rt=2026.2.0
  - opencl-headers=2025.06.13
  - ocl-icd=2.3.4
  # AMD: the HIP runtime above the simulator
  - hip-runtime-amd=6.3.3
  - rocr-runtime=6.3.3
  - rocm-device-libs=6.4.3
  # NVIDIA: the public headers, and nvcc for examples and tests
  - cuda-version=13.0
  - cuda-cudart-dev=13.0.96
  - cuda-driver-dev=13.0.96
  - cuda-nvcc-impl=13.0.88
