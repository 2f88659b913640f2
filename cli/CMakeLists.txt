ferry_library(ferry_capture_reader SOURCES capture/*.cpp USES ferry_abi ferry_support)
ferry_library(ferry_cli OBJECT SOURCES *.cpp selftest/*.cpp
              USES ferry_capture_reader ferry_compiler_client ferry_frontend ferry_runtime ferry_libraries_common)
ferry_kernels(ferry_cli NAME selftestKernels SOURCE selftest/kernels.cu USER selftest/workbench.cpp ARCHITECTURE 80)
set_property(SOURCE main.cpp PROPERTY COMPILE_DEFINITIONS FERRY_VERSION="${PROJECT_VERSION}")

add_executable(ferry)
set_target_properties(ferry PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FERRY_BIN_DIR})
target_link_libraries(ferry PRIVATE ferry_cli)

set(suite ${PROJECT_SOURCE_DIR}/tests/conformance/instructions)
set(cases ${PROJECT_BINARY_DIR}/share/ferry/selftest.cases)
file(GLOB_RECURSE suite_files ${suite}/*.py ${suite}/*.xz)
add_custom_command(OUTPUT ${cases} DEPENDS selftest/bundle.py ${suite_files} COMMENT "Choosing the self-test's cases"
                   COMMAND ${FERRY_TOOLCHAIN}/bin/python -B ${CMAKE_CURRENT_SOURCE_DIR}/selftest/bundle.py ${suite} ${cases})
add_custom_target(selftest_cases ALL DEPENDS ${cases})
