foreach(device IN ITEMS cpu amd-sim)
  ferry_suite(openmp.${device} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check
                                       --launcher "${FERRY_BIN_DIR}/ferry run --device ${device} --"
                               SAMPLE --case "simd-O2|openacc-O2")
endforeach()
