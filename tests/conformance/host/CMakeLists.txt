foreach(device IN ITEMS cpu amd-sim)
  ferry_suite(host.${device} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/../programs/check --cases ${CMAKE_CURRENT_SOURCE_DIR}/cases
                                     --timeout 120 --launcher "${FERRY_BIN_DIR}/ferry run --device ${device} --")
endforeach()
