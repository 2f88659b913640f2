# The suites that run on intel-sim, for each of its GPUs and with stale caches.
set(python ${FERRY_TOOLCHAIN}/bin/python3)
set(suites ${PROJECT_SOURCE_DIR}/tests/conformance)

foreach(gpu IN LISTS FERRY_INTEL_MODELS)
  set(run env FERRY_INTEL_SIM=${gpu} FERRY_SIM_CACHES=stale ${FERRY_BIN_DIR}/ferry run --device intel-sim --)
  list(JOIN run " " launcher)
  ferry_suite(instructions.${gpu} COMMAND ${run} ${python} ${suites}/instructions/check --jobs 1 SAMPLE --sample 80)
  ferry_suite(random_cuda.${gpu} COMMAND ${run} ${python} ${suites}/random_cuda/check --jobs 1 SAMPLE --count 10)
  # IGC 2.40 miscompiles these unless Ferry works around it.
  foreach(seed IN ITEMS 266 342)
    add_test(NAME random_cuda.${gpu}.${seed} COMMAND ${run} ${python} ${suites}/random_cuda/check --jobs 1 --seed ${seed} --count 1)
  endforeach()
  ferry_suite(driver_api.${gpu} COMMAND ${run} ${suites}/driver_api/check --jobs 1 --case "^(?!.*/one_handle_mapped_twice)"
                                SAMPLE --case "^(init_device/a|launch/(co|printf_f|trap)|memory/reg|stream_event/[a-h])")
  ferry_suite(programs.compiler.${gpu} COMMAND ${suites}/programs/check --cases ${suites}/programs/compiler --timeout 60
                                               --launcher "${launcher}"
                                       SAMPLE --case "lock_then_shuffle|relative_pointer_local|first_warp_barriers")
  ferry_suite(programs.${gpu} COMMAND ${suites}/programs/check --launcher "${launcher}" SAMPLE --case managed_symbols)
  ferry_suite(host.${gpu} COMMAND ${suites}/programs/check --cases ${suites}/host/cases --timeout 120 --case oom_sticks
                                  --launcher "${launcher}")
  ferry_suite(execution.${gpu} COMMAND ${run} $<TARGET_FILE:test_execution> SAMPLE --gtest_filter=Waiting.*:*Zero*)
  add_test(NAME selftest.${gpu} COMMAND env FERRY_INTEL_SIM=${gpu} FERRY_SIM_CACHES=stale ${FERRY_BIN_DIR}/ferry selftest
                                        --device intel-sim reductions layouts fences host_memory printf streams)
  # These kernels poll with volatile loads, which a stale cache would serve for ever.
  add_test(NAME runtime.${gpu} COMMAND env FERRY_INTEL_SIM=${gpu} ${FERRY_BIN_DIR}/ferry run --device intel-sim --
           $<TARGET_FILE:test_runtime> --gtest_filter=-LevelZero.*:CpuDriver.*:HipDeclarations.*)
endforeach()
