# The two kinds of suite that `./dev test` runs.

find_package(GTest REQUIRED)
ferry_precompile(test_headers HEADERS ${FERRY_STANDARD_HEADERS} gtest/gtest.h gmock/gmock.h FLAGS -O0)

# ferry_test(NAME [SOURCES glob...] [USES target...] [DEVICES device...])
# A GoogleTest program, test_NAME, by default of every .cpp in the current folder. With DEVICES it runs under
# `ferry run` once for each. Tests run in the project's root; FERRY_BUILD_DIR is relative to that.
function(ferry_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;DEVICES")
  if(NOT arg_SOURCES)
    set(arg_SOURCES *.cpp)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  ferry_publish_headers(test_${name} PRIVATE)
  file(RELATIVE_PATH build ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  target_compile_definitions(test_${name} PRIVATE FERRY_BUILD_DIR="${build}")
  target_link_libraries(test_${name} PRIVATE GTest::gtest_main GTest::gmock test_headers ${arg_USES})
  foreach(device IN LISTS arg_DEVICES)
    add_test(NAME ${name}.${device} COMMAND ${FERRY_BIN_DIR}/ferry run --device ${device} -- $<TARGET_FILE:test_${name}>)
  endforeach()
  if(NOT arg_DEVICES)
    add_test(NAME ${name} COMMAND test_${name})
  endif()
endfunction()

# ferry_suite(NAME COMMAND word... [SAMPLE word...])
# A command that runs in the project's root and closes with "N passed, N failed". SAMPLE holds the arguments that make
# a slow suite quick; `./dev test --all` leaves them off.
function(ferry_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;SAMPLE")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  if(arg_SAMPLE)
    add_test(NAME ${name}.sample COMMAND ${arg_COMMAND} ${arg_SAMPLE})
    set_tests_properties(${name} PROPERTIES LABELS whole)
    set_tests_properties(${name}.sample PROPERTIES LABELS sample)
  endif()
endfunction()

# The GPUs of intel-sim, or none where `./dev` could not fetch Intel's driver.
file(GLOB intel_driver CONFIGURE_DEPENDS ${FERRY_LIBEXEC_DIR}/xe/driver/libze_intel_gpu.so.1)
if(intel_driver)
  set(FERRY_INTEL_MODELS b580 a770)
else()
  add_test(NAME intel-sim COMMAND printf "[  SKIPPED ] intel-sim: Skipped\\nIntel's GPU driver could not be fetched\\n")
endif()
