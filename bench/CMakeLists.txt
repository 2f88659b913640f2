# Programs that only `./dev bench` builds. Add each to this target.
add_custom_target(bench_programs)

# The object registers the kernel with the runtime library, and the PTX is translated for the direct callers.
set(nvcc ${FERRY_TOOLCHAIN}/bin/nvcc -ccbin ${FERRY_TOOLCHAIN}/bin/x86_64-conda-linux-gnu-g++ -O2 -arch=compute_89
         -I${PROJECT_SOURCE_DIR} -I${FERRY_TOOLCHAIN}/targets/x86_64-linux/include
         ${CMAKE_CURRENT_SOURCE_DIR}/calls/increment.cu)
add_custom_command(
  OUTPUT increment.o increment.ptx DEPENDS calls/increment.cu calls/increment.h VERBATIM
  COMMENT "Compiling bench/calls/increment.cu with nvcc"
  COMMAND ${nvcc} -Xcompiler -fPIC -c -o increment.o
  COMMAND ${nvcc} -ptx -o increment.ptx)

add_executable(time_calls EXCLUDE_FROM_ALL calls/time_calls.cpp calls/callers.cpp ${CMAKE_CURRENT_BINARY_DIR}/increment.o)
ferry_publish_headers(time_calls PRIVATE)
target_link_libraries(time_calls PRIVATE cudart_13 cuda ferry_runtime standard_headers)
add_dependencies(bench_programs time_calls)

add_executable(translate_kernel EXCLUDE_FROM_ALL round_trip/translate_kernel.cpp)
target_link_libraries(translate_kernel PRIVATE ferry_compiler_client standard_headers)
add_dependencies(bench_programs translate_kernel)

add_executable(spirv_to_llvm EXCLUDE_FROM_ALL round_trip/spirv_to_llvm.cpp)
target_link_libraries(spirv_to_llvm PRIVATE ferry_amdgpu_emit LLVM-22 llvm_headers)
add_dependencies(bench_programs spirv_to_llvm)
