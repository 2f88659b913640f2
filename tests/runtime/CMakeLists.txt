# The test kernels are OpenCL C, built without the rest of Ferry: SPIR-V for Level Zero and a code object for HIP.
set(kernel_dir ${PROJECT_BINARY_DIR}/tests/runtime_kernels)
file(MAKE_DIRECTORY ${kernel_dir})
set(source ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl)
set(clang ${CMAKE_C_COMPILER} --no-default-config -cl-std=CL2.0 -O2)
foreach(kernel IN ITEMS add ids reverse large_arguments large_private wait_for_flag meet narrow irreducible double
                        many_sums)
  string(TOUPPER ${kernel} macro)
  set(stem ${kernel_dir}/${kernel})
  add_custom_command(
    OUTPUT ${stem}.spv ${stem}.hsaco DEPENDS ${source} COMMENT "Building test kernel ${kernel}"
    COMMAND ${clang} -D${macro} -target spir64 -Xclang -disable-llvm-passes -c -emit-llvm ${source} -o ${stem}.bc
    COMMAND ${LLVM_LLC} -O0 -mtriple=spirv64v1.3 -filetype=obj ${stem}.bc -o ${stem}.spv
    COMMAND ${clang} -D${macro} -target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib ${source} -o ${stem}.hsaco)
  list(APPEND kernels ${stem}.spv ${stem}.hsaco)
endforeach()
add_custom_target(runtime_kernels DEPENDS ${kernels})

ferry_test(runtime USES ferry_runtime)
add_dependencies(test_runtime runtime_kernels ze_ferry_cpu rdna_simulator)

# The same program again: on a CPU device that forgives nothing, and through HIP.
set(portable $<TARGET_FILE:test_runtime> --gtest_filter=-LevelZero.*:CpuDriver.*:HipDeclarations.*)
ferry_suite(runtime.strict COMMAND env FERRY_CPU_REORDER=1 FERRY_CPU_ARC_LIMITS=1 ZE_ENABLE_VALIDATION_LAYER=1
                                   ZE_ENABLE_PARAMETER_VALIDATION=1 ${portable})
ferry_suite(runtime.amd-sim COMMAND env FERRY_DEVICE=amd-sim ${portable})

# Only HIP's own folder is exposed: the system's C headers would clash with the toolchain's.
find_path(HIP_HEADERS hip_runtime_api.h PATHS /usr/include/hip /opt/rocm/include/hip NO_DEFAULT_PATH)
if(HIP_HEADERS)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/amd)
  file(CREATE_LINK ${HIP_HEADERS} ${CMAKE_CURRENT_BINARY_DIR}/amd/hip SYMBOLIC)
  target_include_directories(test_runtime SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/amd)
endif()
