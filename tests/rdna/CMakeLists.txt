# The simulator apart from Ferry: clang builds the kernels, and HIP alone launches them.
set(simulator ${FERRY_LIBEXEC_DIR}/rdna/libhsa-runtime64.so.1)
set(hip ${FERRY_TOOLCHAIN}/lib/libamdhip64.so.6)
set(device_libs ${FERRY_TOOLCHAIN}/lib/amdgcn/bitcode)
set(kernels ${PROJECT_SOURCE_DIR}/tests/conformance/kernels)

ferry_test(rdna USES ${CMAKE_DL_LIBS})
target_compile_definitions(test_rdna PRIVATE HIP_LIBRARY="${hip}")

file(GLOB cases CONFIGURE_DEPENDS ${kernels}/cases/*.cu)
foreach(gpu IN ITEMS gfx1030 gfx1100 gfx1201)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${gpu})
  foreach(source IN LISTS cases ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/probes.cu)
    cmake_path(GET source STEM name)
    set(parts)
    if(name STREQUAL probes)
      set(parts expressions.h check_probes.h generation_probes.h)
    endif()
    add_custom_command(OUTPUT ${gpu}/${name}.hsaco DEPENDS ${source} ${kernels}/portable.h ${parts}
                       COMMAND ${CMAKE_CXX_COMPILER} -x hip -std=c++20 --cuda-device-only --no-gpu-bundle-output
                               -nogpuinc --offload-arch=${gpu} --rocm-device-lib-path=${device_libs} -O3 -I${kernels}
                               ${source} -o ${gpu}/${name}.hsaco)
    list(APPEND code_objects ${gpu}/${name}.hsaco)
  endforeach()

  ferry_suite(rdna.native.${gpu} COMMAND env FERRY_AMD_SIM=${gpu} ${FERRY_TOOLCHAIN}/bin/python3 -B
                                         ${CMAKE_CURRENT_SOURCE_DIR}/check_native.py ${simulator} ${hip}
                                         ${CMAKE_CURRENT_BINARY_DIR}/${gpu})
  add_test(NAME rdna.${gpu}.stale COMMAND env FERRY_AMD_SIM=${gpu} FERRY_SIM_CACHES=stale $<TARGET_FILE:test_rdna>)
endforeach()
add_custom_target(rdna_code_objects ALL DEPENDS ${code_objects})
add_dependencies(test_rdna rdna_simulator rdna_code_objects)
