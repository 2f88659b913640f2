set(nvidia ${FERRY_TOOLCHAIN}/targets/x86_64-linux/lib)

# clang's three steps, without its driver for CUDA's tools: PTX, a fatbin, and the host's object.
set(clang_cuda ${CMAKE_CXX_COMPILER} -x cuda --cuda-gpu-arch=sm_75 --cuda-feature=+ptx70 --cuda-path= -nocudainc
               -nocudalib -O1 -fPIC -Xclang -target-sdk-version=12.0 -I${PROJECT_SOURCE_DIR} -isystem ${nvidia}/../include
               ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu)
add_custom_command(
  OUTPUT kernels.o DEPENDS kernels.cu kernels.h COMMENT "Compiling tests/libraries/kernels.cu" VERBATIM
  COMMAND ${clang_cuda} --cuda-device-only -S -o kernels.ptx
  COMMAND ${FERRY_TOOLCHAIN}/bin/fatbinary --create=kernels.fatbin -64 --image3=kind=ptx,sm=75,file=kernels.ptx
  COMMAND ${clang_cuda} --cuda-host-only -Xclang -fcuda-include-gpubinary -Xclang kernels.fatbin -c -o kernels.o)

ferry_test(libraries SOURCES cu*_test.cpp nvml_test.cpp DEVICES cpu amd-sim
           USES cudart_13 cublas_13 cublasLt_13 nvidia-ml_1 cuda ferry_products)
target_sources(test_libraries PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kernels.o)
target_include_directories(test_libraries PRIVATE include)
target_compile_definitions(test_libraries PRIVATE CUDA_ENABLE_DEPRECATED)
# Each of cuBLAS's kernels takes a while to compile, so a sample keeps to f32, and to f16 in small tiles.
set(slow Blas.GemmEx* Blas.FerryRounds* BlasOf/1.* BlasOf/2.* BlasOf/3.* Lt.Integers* *.LargeTile* */bf16 */widened */i8
         */Products.OneRow*/f16 BlasXt.Multiplies* BlasXt.Updates*)
list(JOIN slow : slow)
foreach(device IN ITEMS cpu amd-sim)
  add_test(NAME libraries.${device}.sample COMMAND ${FERRY_BIN_DIR}/ferry run --device ${device} --
           $<TARGET_FILE:test_libraries> --gtest_filter=-${slow})
  set_tests_properties(libraries.${device} PROPERTIES LABELS whole)
  set_tests_properties(libraries.${device}.sample PROPERTIES LABELS sample)
endforeach()

# `./dev test` installs NVML's stub beside the toolchain.
ferry_suite(libraries.exports COMMAND ${FERRY_TOOLCHAIN}/bin/python ${CMAKE_CURRENT_SOURCE_DIR}/exports.py
            $<TARGET_FILE:cuda> ${nvidia}/stubs/libcuda.so
            $<TARGET_FILE:cudart_13> ${nvidia}/libcudart.so.13
            $<TARGET_FILE:nvidia-ml_1> ${FERRY_TOOLCHAIN}/../nvml/targets/x86_64-linux/lib/stubs/libnvidia-ml.so)

ferry_suite(libraries.call_tables COMMAND ${FERRY_TOOLCHAIN}/bin/python ${PROJECT_SOURCE_DIR}/tools/call_tables.py --check)

set(spills ${FERRY_TOOLCHAIN}/bin/python ${CMAKE_CURRENT_SOURCE_DIR}/spills.py ${FERRY_BIN_DIR}/ferry)
set(kernels ${PROJECT_BINARY_DIR}/libraries/productKernels.ptx ${PROJECT_BINARY_DIR}/libraries/convolutionKernels.ptx)
foreach(gpu IN ITEMS gfx1100 gfx1201)
  ferry_suite(libraries.spills.${gpu} COMMAND ${spills} ${gpu} ${kernels} SAMPLE _f16_large)
endforeach()
if(FERRY_INTEL_MODELS)
  ferry_suite(libraries.spills.bmg COMMAND ${spills} bmg ${kernels} SAMPLE gemm_f16_small_d)
endif()

ferry_test(cudnn_convolution SOURCES cudnn_convolution/*.cpp DEVICES cpu amd-sim USES cudart_13 cudnn_9 ferry_libraries_common)
target_include_directories(test_cudnn_convolution PRIVATE include)
foreach(device IN ITEMS cpu amd-sim)
  add_test(NAME cudnn_convolution.${device}.sample COMMAND ${FERRY_BIN_DIR}/ferry run --device ${device} --
           $<TARGET_FILE:test_cudnn_convolution> --gtest_filter=Dnn.*:Graphs.*:*/f32:*.OddChannels/f16-*.LargeTile*)
  set_tests_properties(cudnn_convolution.${device} PROPERTIES LABELS whole)
  set_tests_properties(cudnn_convolution.${device}.sample PROPERTIES LABELS sample)
endforeach()

# ferry_library_test(FOLDER SLOW filter USES target...)
# Each type has kernels of its own to compile, so a sample leaves out the tests that the filter names.
function(ferry_library_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SLOW" "USES")
  ferry_test(${name} SOURCES ${name}/*.cpp DEVICES cpu amd-sim USES cudart_13 ${arg_USES} ferry_libraries_common)
  target_include_directories(test_${name} PRIVATE include)
  foreach(device IN ITEMS cpu amd-sim)
    add_test(NAME ${name}.${device}.sample COMMAND ${FERRY_BIN_DIR}/ferry run --device ${device} --
             $<TARGET_FILE:test_${name}> --gtest_filter=-${arg_SLOW})
    set_tests_properties(${name}.${device} PROPERTIES LABELS whole)
    set_tests_properties(${name}.${device}.sample PROPERTIES LABELS sample)
  endforeach()
endfunction()

ferry_library_test(cudnn_layers SLOW */f16:*/bf16:*/f64 USES cudnn_9)
ferry_library_test(cufft SLOW Fft/1.F*:Fft/1.L*:*.ThreePasses USES cufft_12)
add_test(NAME cufft.two_devices COMMAND ${FERRY_BIN_DIR}/ferry run --device cpu -- $<TARGET_FILE:test_cufft>
         --gtest_filter=FftOverDevices.*)
set_tests_properties(cufft.two_devices PROPERTIES ENVIRONMENT FERRY_CPU_TWO_DEVICES=1)
ferry_library_test(curand SLOW Distributions.*/2:Distributions.*/3 USES curand_10)
ferry_library_test(dense SLOW */f64:*/c32 USES cublas_13 cusolver_12)
ferry_library_test(cusparse SLOW */f64:*/c32 USES cusparse_12)
ferry_library_test(sparse_solvers SLOW */c32 USES cusolver_12 cusparse_12)

add_custom_command(
  OUTPUT references.fatbin DEPENDS cudart11/references.ptx VERBATIM
  COMMAND ${FERRY_TOOLCHAIN}/bin/fatbinary --create=references.fatbin -64
          --image3=kind=ptx,sm=75,file=${CMAKE_CURRENT_SOURCE_DIR}/cudart11/references.ptx)
ferry_test(cudart11 SOURCES cudart11/*.cpp DEVICES cpu amd-sim USES ferry_abi cuda_headers ${CMAKE_DL_LIBS})
ferry_embed(test_cudart11 cudart11/runtime.cpp FERRY_REFERENCES_FATBIN references.fatbin)
target_include_directories(test_cudart11 PRIVATE ${PROJECT_SOURCE_DIR})

add_subdirectory(redirect)
ferry_test(redirect SOURCES redirect_test.cpp)
target_compile_definitions(test_redirect PRIVATE FERRY_NVIDIA_LIBRARIES="${nvidia}")
add_dependencies(test_redirect host linked_host static_program stripped_program pinned_program libraries)
