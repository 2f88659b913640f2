ferry_test(matrix USES cuda ferry_support DEVICES cpu amd-sim)

set(program $<TARGET_FILE:test_matrix>)
foreach(gpu IN ITEMS gfx1030 gfx1201)
  add_test(NAME matrix.${gpu} COMMAND env FERRY_AMD_SIM=${gpu} ${FERRY_BIN_DIR}/ferry run --device amd-sim -- ${program})
endforeach()
foreach(gpu IN LISTS FERRY_INTEL_MODELS)
  add_test(NAME matrix.${gpu} COMMAND env FERRY_INTEL_SIM=${gpu} ${FERRY_BIN_DIR}/ferry run --device intel-sim -- ${program})
endforeach()
