# Programs that only `./dev bench` builds. Add each to this target.
add_custom_target(bench_programs)

add_executable(time_calls EXCLUDE_FROM_ALL calls/time_calls.cpp calls/callers.cpp)
ferry_publish_headers(time_calls PRIVATE)
target_link_libraries(time_calls PRIVATE cuda ferry_runtime standard_headers)
add_dependencies(bench_programs time_calls)

add_executable(translate_kernel EXCLUDE_FROM_ALL round_trip/translate_kernel.cpp)
target_link_libraries(translate_kernel PRIVATE ferry_compiler_client standard_headers)
add_dependencies(bench_programs translate_kernel)

add_executable(spirv_to_llvm EXCLUDE_FROM_ALL round_trip/spirv_to_llvm.cpp)
target_link_libraries(spirv_to_llvm PRIVATE ferry_amdgpu_emit LLVM-22 llvm_headers)
add_dependencies(bench_programs spirv_to_llvm)
