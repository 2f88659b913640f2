# The libraries that stand in for NVIDIA's above the driver. They link against the toolkit's stub of libcuda.so.1, so
# they can use nothing but its public API; and each finds the real one beside itself.

set(driver_stub ${FERRY_TOOLCHAIN}/targets/x86_64-linux/lib/stubs/libcuda.so)
add_custom_target(libraries)

ferry_library(ferry_libraries_common SOURCES common/*.cpp USES ferry_abi ferry_support cuda_headers)

# ferry_stand_in(NAME MAJOR EXPORTS pattern... [VERSIONED] [SOURCES file...] USES target...)
# libNAME.so.MAJOR, as the target NAME_MAJOR. VERSIONED gives its symbols the file's name as their version.
function(ferry_stand_in name major)
  cmake_parse_arguments(PARSE_ARGV 2 arg VERSIONED "" "EXPORTS;SOURCES;USES")
  set(target ${name}_${major})
  set(file lib${name}.so.${major})
  if(arg_VERSIONED)
    set(version ${file})
  endif()
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "@version@ { global: @arg_EXPORTS@; local: *; };\n")
  add_library(${target} SHARED ${arg_SOURCES})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${major} LINK_DEPENDS ${script}
                        LIBRARY_OUTPUT_DIRECTORY ${FERRY_LIB_DIR} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:--no-undefined)
  target_link_libraries(${target} PRIVATE ${arg_USES} ferry_libraries_common ferry_guest ${driver_stub}
                                          $<COMPILE_ONLY:standard_headers>)
  add_dependencies(libraries ${target})
  # For linkers; the last version declared wins.
  file(CREATE_LINK ${file} ${FERRY_LIB_DIR}/lib${name}.so SYMBOLIC)
endfunction()

# ferry_kernels(TARGET NAME name SOURCE file.cu USER file.cpp ARCHITECTURE number)
# Compiles kernels, which need no CUDA header, to the PTX that USER embeds with FERRY_KERNEL_SET(name). ARCHITECTURE is
# the oldest compute capability that has their instructions.
function(ferry_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;SOURCE;USER;ARCHITECTURE" "")
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}.ptx)
  add_custom_command(
    OUTPUT ${ptx} DEPENDS ${arg_SOURCE} DEPFILE ${ptx}.d COMMENT "Compiling ${arg_SOURCE}" VERBATIM
    COMMAND ${FERRY_TOOLCHAIN}/bin/clang --no-default-config -x cuda --cuda-device-only --cuda-gpu-arch=sm_${arg_ARCHITECTURE}
            --cuda-feature=+ptx70 --cuda-path= -nocudainc -nocudalib -std=c++20 -O2 -Wall -Werror -I${PROJECT_SOURCE_DIR}
            -MD -MF ${ptx}.d -MT ${ptx} -S ${CMAKE_CURRENT_SOURCE_DIR}/${arg_SOURCE} -o ${ptx})
  target_sources(${target} PRIVATE ${ptx})
  set_property(SOURCE ${arg_USER} APPEND PROPERTY OBJECT_DEPENDS ${ptx})
  target_compile_definitions(${target} PRIVATE FERRY_PTX_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

# Matrix products, for cuBLAS, cuBLASLt and cuDNN.
ferry_library(ferry_products SOURCES common/products/*.cpp USES ferry_libraries_common)
ferry_kernels(ferry_products NAME productKernels SOURCE common/kernels/products.cu USER common/products/schedule.cpp
              ARCHITECTURE 80)

# The dense linear algebra that cuBLAS and cuSOLVER share.
ferry_library(ferry_dense SOURCES cublas/dense/*.cpp USES ferry_products)
ferry_kernels(ferry_dense NAME cublasKernels SOURCE cublas/dense/kernels/kernels.cu USER cublas/dense/launch.cpp
              ARCHITECTURE 50)

# ferry_versions(NAME MAJOR... EXPORTS pattern... [USES target...])
# All of the folder NAME but its version*.cpp is compiled once, as ferry_NAME, for all its major versions.
function(ferry_versions name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "EXPORTS;USES")
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/version[0-9]+.cpp$")
  ferry_library(ferry_${name} OBJECT SOURCES ${sources} USES ferry_libraries_common)
  foreach(major IN LISTS arg_UNPARSED_ARGUMENTS)
    string(REGEX MATCH "^[0-9]+" number ${major})
    ferry_stand_in(${name} ${major} VERSIONED EXPORTS ${arg_EXPORTS} SOURCES ${name}/version${number}.cpp
                   USES ferry_${name} ${arg_USES})
  endforeach()
endfunction()

ferry_versions(cudart 11.0 12 13 EXPORTS cu* __cuda*)
target_sources(cudart_11.0 PRIVATE cudart/versioned/before13.cpp cudart/versioned/references.cpp)
target_sources(cudart_12 PRIVATE cudart/versioned/before13.cpp cudart/versioned/since12.cpp)
target_sources(cudart_13 PRIVATE cudart/versioned/since12.cpp)
ferry_versions(cublas 11 12 13 EXPORTS cu* USES ferry_dense)

ferry_library(ferry_cublaslt OBJECT SOURCES cublaslt/*.cpp USES ferry_products)
foreach(major IN ITEMS 11 12 13)
  ferry_stand_in(cublasLt ${major} VERSIONED EXPORTS cublasLt* SOURCES cublas/version${major}.cpp
                 USES ferry_cublaslt ferry_products)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cudnn/*.cpp)
ferry_library(ferry_cudnn OBJECT SOURCES ${sources} USES ferry_libraries_common)
ferry_stand_in(cudnn 9 VERSIONED EXPORTS cudnn* USES ferry_cudnn ferry_products cublas_13)
ferry_kernels(ferry_cudnn NAME convolutionKernels SOURCE cudnn/convolution/kernels/kernels.cu
              USER cudnn/convolution/launcher.cpp ARCHITECTURE 80)
ferry_kernels(ferry_cudnn NAME cudnnLayerKernels SOURCE cudnn/layers/kernels/kernels.cu USER cudnn/layers/launch.cpp
              ARCHITECTURE 60)
# NVIDIA's comes in parts, which Python's packages open one by one.
foreach(part IN ITEMS adv cnn engines_precompiled engines_runtime_compiled graph heuristic ops)
  file(CREATE_LINK libcudnn.so.9 ${FERRY_LIB_DIR}/libcudnn_${part}.so.9 SYMBOLIC)
endforeach()

ferry_versions(cufft 10 11 12 EXPORTS cufft* __cufft*)
ferry_kernels(ferry_cufft NAME cufftKernels SOURCE cufft/kernels/kernels.cu USER cufft/arrays.cpp ARCHITECTURE 60)

ferry_versions(cusolver 11 12 EXPORTS cu* pegasus* USES ferry_dense)
ferry_kernels(ferry_cusolver NAME jacobiKernels SOURCE cusolver/kernels/kernels.cu USER cusolver/jacobi.cpp ARCHITECTURE 50)
file(GLOB sources CONFIGURE_DEPENDS cusolver/sparse/*.cpp)
target_sources(ferry_cusolver PRIVATE ${sources})
target_include_directories(ferry_cusolver SYSTEM PRIVATE ${FERRY_TOOLCHAIN}/include/eigen3)
add_library(ferry-lapack MODULE cusolver/lapack/lapack.cpp)
ferry_publish_headers(ferry-lapack PRIVATE)
set_target_properties(ferry-lapack PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${FERRY_LIBEXEC_DIR})
target_link_libraries(ferry-lapack PRIVATE cuda_headers ferry_guest ${FERRY_TOOLCHAIN}/lib/libopenblas.a
                                           ${FERRY_TOOLCHAIN}/lib/libgfortran.so.5)
target_link_options(ferry-lapack PRIVATE LINKER:--no-undefined)
add_dependencies(ferry_cusolver ferry-lapack)

add_custom_command(OUTPUT joe_kuo.cpp DEPENDS curand/joe_kuo.py VERBATIM
                   COMMAND ${FERRY_TOOLCHAIN}/bin/python ${CMAKE_CURRENT_SOURCE_DIR}/curand/joe_kuo.py joe_kuo.cpp)
ferry_library(ferry_curand OBJECT SOURCES curand/*.cpp USES ferry_libraries_common)
target_sources(ferry_curand PRIVATE joe_kuo.cpp)
ferry_kernels(ferry_curand NAME curandKernels SOURCE curand/kernels/kernels.cu USER curand/sequence.cpp ARCHITECTURE 60)
ferry_stand_in(curand 10 VERSIONED EXPORTS curand* USES ferry_curand)

ferry_versions(cusparse 11 12 EXPORTS cusparse*)
ferry_kernels(ferry_cusparse NAME cusparseKernels SOURCE cusparse/kernels/kernels.cu USER cusparse/launcher.cpp
              ARCHITECTURE 60)

# What the runtimes share.
add_library(ferry-cudart-shared SHARED cudart/shared/failed_launches.cpp)
ferry_publish_headers(ferry-cudart-shared PRIVATE)
set_target_properties(ferry-cudart-shared PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${FERRY_LIB_DIR} SKIP_BUILD_RPATH ON)
target_link_libraries(ferry-cudart-shared PRIVATE ferry_guest $<COMPILE_ONLY:standard_headers>)
foreach(major IN ITEMS 11.0 12 13)
  target_link_libraries(cudart_${major} PRIVATE ferry-cudart-shared)
endforeach()

ferry_stand_in(nvidia-ml 1 EXPORTS nvml* SOURCES nvml/nvml.cpp nvml/probe.cpp nvml/unsupported.cpp)
add_executable(ferry-probe nvml/probe_main.cpp)
set_target_properties(ferry-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FERRY_LIBEXEC_DIR})
target_link_libraries(ferry-probe PRIVATE ferry_libraries_common ferry_guest ${CMAKE_DL_LIBS} $<COMPILE_ONLY:standard_headers>)
add_dependencies(nvidia-ml_1 ferry-probe)
add_executable(nvidia-smi nvml/smi_main.cpp nvml/probe.cpp)
set_target_properties(nvidia-smi PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FERRY_LIBEXEC_DIR}/bin)
target_link_libraries(nvidia-smi PRIVATE ferry_libraries_common ferry_guest $<COMPILE_ONLY:standard_headers>)
add_dependencies(nvidia-smi ferry-probe)
add_dependencies(libraries nvidia-smi)

# The loader's hooks live in a namespace of their own, with no C++ library and no sanitizer's runtime.
file(GLOB sources CONFIGURE_DEPENDS redirect/*.cpp)
add_library(ferry-redirect MODULE ${sources})
ferry_publish_headers(ferry-redirect PRIVATE)
target_link_libraries(ferry-redirect PRIVATE $<COMPILE_ONLY:ferry_support> $<COMPILE_ONLY:ferry_abi>)
set_target_properties(ferry-redirect PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${FERRY_LIB_DIR})
target_compile_options(ferry-redirect PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(ferry-redirect PRIVATE -nostdlib++ -fno-sanitize=all LINKER:--no-undefined LINKER:--as-needed)
add_dependencies(libraries ferry-redirect)

configure_file(ptxas ${FERRY_LIBEXEC_DIR}/ptxas COPYONLY)
