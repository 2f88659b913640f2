set(check ${FERRY_TOOLCHAIN}/bin/python3 tests/conformance/random_programs/check --jobs 1)
ferry_suite(random_programs.cpu COMMAND ${FERRY_BIN_DIR}/ferry run --device cpu -- ${check} SAMPLE --count 16)
ferry_suite(random_programs.amd-sim COMMAND ${FERRY_BIN_DIR}/ferry run --device amd-sim -- ${check}
                                    SAMPLE --seed 16 --count 24)
ferry_suite(random_programs.as-dg2 COMMAND env FERRY_CPU_GPU_ID=56a0 ${FERRY_BIN_DIR}/ferry run --device cpu -- ${check}
                                   SAMPLE --seed 40 --count 8)
