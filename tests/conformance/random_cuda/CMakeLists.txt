set(check ${FERRY_TOOLCHAIN}/bin/python3 tests/conformance/random_cuda/check --jobs 1)
ferry_suite(random_cuda.cpu COMMAND ${FERRY_BIN_DIR}/ferry run --device cpu -- ${check} SAMPLE --count 28)
ferry_suite(random_cuda.amd-sim COMMAND ${FERRY_BIN_DIR}/ferry run --device amd-sim -- ${check} SAMPLE --count 28)
ferry_suite(random_cuda.as-dg2 COMMAND env FERRY_CPU_GPU_ID=56a0 ${FERRY_BIN_DIR}/ferry run --device cpu -- ${check}
                               SAMPLE --count 28)

# `check` builds this itself. The target gives clang-tidy a compile command.
add_library(random_cuda_scheduler OBJECT EXCLUDE_FROM_ALL support/scheduler.cpp)
