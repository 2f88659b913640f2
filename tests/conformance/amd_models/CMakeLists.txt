# The suites that run on amd-sim, for its other two GPUs and with stale caches.
set(python ${FERRY_TOOLCHAIN}/bin/python3)
set(suites ${PROJECT_SOURCE_DIR}/tests/conformance)

foreach(gpu IN ITEMS gfx1030 gfx1201)
  set(run env FERRY_AMD_SIM=${gpu} FERRY_SIM_CACHES=stale ${FERRY_BIN_DIR}/ferry run --device amd-sim --)
  list(JOIN run " " launcher)
  ferry_suite(instructions.${gpu} COMMAND ${run} ${python} ${suites}/instructions/check --jobs 1 SAMPLE --sample 120)
  ferry_suite(random_cuda.${gpu} COMMAND ${run} ${python} ${suites}/random_cuda/check --jobs 1 SAMPLE --count 10)
  ferry_suite(driver_api.${gpu} COMMAND ${run} ${suites}/driver_api/check --jobs 1
                                SAMPLE --case "^launch/(cooperative|.*shared)")
  ferry_suite(programs.compiler.${gpu} COMMAND ${suites}/programs/check --cases ${suites}/programs/compiler --timeout 60
                                               --launcher "${launcher}"
                                       SAMPLE --case "lock_then_shuffle|relative_pointer_local|first_warp_barriers")
  ferry_suite(programs.${gpu} COMMAND ${suites}/programs/check --launcher "${launcher}" SAMPLE --case managed_symbols)
  add_test(NAME matrix.${gpu} COMMAND ${run} $<TARGET_FILE:test_matrix>)
endforeach()
