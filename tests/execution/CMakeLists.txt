ferry_test(execution USES cuda cuda_headers DEVICES cpu amd-sim)
add_test(NAME execution.arc-limits COMMAND env FERRY_CPU_ARC_LIMITS=1 ${FERRY_BIN_DIR}/ferry run --device cpu --
                                            $<TARGET_FILE:test_execution> --gtest_filter=*Float64InALongRun*:LargeShared.*)
# Intel's CPU compiler takes too long over these.
ferry_test(huge_kernels SOURCES huge/*.cpp USES cuda cuda_headers DEVICES amd-sim)
