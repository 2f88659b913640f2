foreach(device IN ITEMS cpu amd-sim)
  foreach(cudart IN ITEMS shared static)
    set(check ${CMAKE_CURRENT_SOURCE_DIR}/check --cudart ${cudart} --launcher "${FERRY_BIN_DIR}/ferry run --device ${device} --")
    if(device STREQUAL cpu AND cudart STREQUAL shared)
      set(sample "stream_pipeline|managed_symbols|separate_compilation")
    else()
      set(sample managed_symbols)
    endif()
    ferry_suite(programs.${device}.${cudart} COMMAND ${check} SAMPLE --case ${sample})
  endforeach()
endforeach()

set(check ${CMAKE_CURRENT_SOURCE_DIR}/check --cases ${CMAKE_CURRENT_SOURCE_DIR}/compiler --timeout 60 --launcher)
ferry_suite(programs.compiler.cpu COMMAND ${check} "${FERRY_BIN_DIR}/ferry run --device cpu --")
ferry_suite(programs.compiler.as-dg2 COMMAND ${check} "env FERRY_CPU_GPU_ID=56a0 ${FERRY_BIN_DIR}/ferry run --device cpu --")
ferry_suite(programs.compiler.amd-sim COMMAND ${check} "${FERRY_BIN_DIR}/ferry run --device amd-sim --")

set(check ${CMAKE_CURRENT_SOURCE_DIR}/check --cases ${CMAKE_CURRENT_SOURCE_DIR}/newer --launcher)
foreach(device IN ITEMS cpu amd-sim)
  ferry_suite(programs.newer.${device} COMMAND ${check} "${FERRY_BIN_DIR}/ferry run --device ${device} --")
endforeach()

# `./dev test` installs NVRTC and nvJitLink beside the toolchain.
cmake_path(REPLACE_FILENAME FERRY_TOOLCHAIN jit/targets/x86_64-linux OUTPUT_VARIABLE jit)
set(check env "NVCC_APPEND_FLAGS=-I${jit}/include -L${jit}/lib -Xlinker -rpath=${jit}/lib"
          ${CMAKE_CURRENT_SOURCE_DIR}/check --cases ${CMAKE_CURRENT_SOURCE_DIR}/features --timeout 120)
foreach(device IN ITEMS cpu amd-sim)
  ferry_suite(programs.features.${device} COMMAND ${check} --launcher "${FERRY_BIN_DIR}/ferry run --device ${device} --")
endforeach()
foreach(model IN LISTS FERRY_INTEL_MODELS)
  ferry_suite(programs.features.${model} COMMAND ${check} --launcher
              "env FERRY_INTEL_SIM=${model} ${FERRY_BIN_DIR}/ferry run --device intel-sim --")
endforeach()
