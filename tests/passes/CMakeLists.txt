add_executable(run_pass run_pass.cpp)
set_target_properties(run_pass PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(run_pass PRIVATE ferry_passes standard_headers)
ferry_suite(passes COMMAND ${FERRY_TOOLCHAIN}/bin/python3 tests/passes/check --run-pass $<TARGET_FILE:run_pass>
                           --file-check ${FERRY_TOOLCHAIN}/libexec/llvm/FileCheck)
