ferry_library(test_same_ir SOURCES same.cpp USES ferry_ir)
ferry_test(ir SOURCES *_test.cpp USES test_same_ir)

add_executable(round_trip round_trip.cpp)
set_target_properties(round_trip PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(round_trip PRIVATE test_same_ir ferry_frontend ferry_passes ferry_devicelib standard_headers)
ferry_suite(ir.round_trip COMMAND round_trip tests/conformance/offline/cases)
