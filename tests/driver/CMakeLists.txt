# What NVIDIA's driver cannot settle: tests/conformance/driver_api has the rest.
ferry_test(driver USES cuda ferry_support ${CMAKE_DL_LIBS} DEVICES cpu)
target_compile_definitions(test_driver PRIVATE CUDA_ENABLE_DEPRECATED)
add_test(NAME driver.amd-sim COMMAND ${FERRY_BIN_DIR}/ferry run --device amd-sim -- $<TARGET_FILE:test_driver>
                                     --gtest_filter=*RecordingAgain*:*ThreadsMayShare*:*AHandleMay*:*ADestroyedContext*:Timer.*:Waiting.*:Compiling.*:Allocating.*)

ferry_suite(driver.calls COMMAND ${FERRY_TOOLCHAIN}/bin/python ${CMAKE_CURRENT_SOURCE_DIR}/calls.py ${FERRY_BIN_DIR}/ferry
                                 $<TARGET_FILE:test_driver> $<TARGET_FILE:test_error_log>)

# For `./dev test --sanitize`, which builds no other test.
if(FERRY_SANITIZE)
  ferry_test(repeated_calls SOURCES fixture.cpp repeated_calls_test.cpp USES cuda ferry_support)
  target_compile_definitions(test_repeated_calls PRIVATE CUDA_ENABLE_DEPRECATED)
endif()
