set(check ${FERRY_TOOLCHAIN}/bin/python3 tests/conformance/instructions/check --jobs 1)
ferry_suite(instructions.cpu COMMAND ${FERRY_BIN_DIR}/ferry run --device cpu -- ${check} SAMPLE --sample 150)
ferry_suite(instructions.amd-sim COMMAND ${FERRY_BIN_DIR}/ferry run --device amd-sim -- ${check} SAMPLE --sample 200)
ferry_suite(instructions.without-f64 COMMAND env FERRY_CPU_ARC_LIMITS=1
                                             ${FERRY_BIN_DIR}/ferry run --device cpu -- ${check}
                                             --group float64 approx compare convert float_extras --form f64
                                     SAMPLE --sample 30)
ferry_suite(instructions.as-pvc COMMAND env FERRY_CPU_GPU_ID=0bd5 ${FERRY_BIN_DIR}/ferry run --device cpu -- ${check}
                                SAMPLE --form "^(dp4a|brev|ex2.approx.f32|shfl.sync.bfly|xor.pred)")
