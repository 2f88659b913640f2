ferry_library(fuzz_readers SOURCES readers.cpp USES ferry_frontend ferry_passes ferry_spirv_emit ferry_compiler_client ferry_capture_reader)
ferry_test(fuzz SOURCES replay_test.cpp USES fuzz_readers)

add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp ptx_mutations.cpp)
target_link_libraries(fuzzer PRIVATE fuzz_readers -fsanitize=fuzzer)
# The mutations are no part of what is measured.
set_property(SOURCE ptx_mutations.cpp PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
