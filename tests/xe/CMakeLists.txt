# The simulator apart from Ferry: assembly by hand, and OpenCL that Level Zero alone launches.
if(NOT FERRY_INTEL_MODELS)
  return()
endif()

ferry_test(xe USES xe_device ${CMAKE_DL_LIBS})
add_test(NAME xe.a770 COMMAND env FERRY_INTEL_SIM=a770 $<TARGET_FILE:test_xe>)
foreach(gpu IN LISTS FERRY_INTEL_MODELS)
  ferry_suite(xe.native.${gpu} COMMAND ${FERRY_BIN_DIR}/ferry run --device intel-sim --
                                       ${FERRY_TOOLCHAIN}/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/check_native.py ${gpu}
                               SAMPLE --case "scan|sgemm|nbody|q4")
endforeach()
