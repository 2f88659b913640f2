# Compiler settings, the layout of the build tree, and the functions that declare Ferry's targets.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LINKER_TYPE LLD)

set(FERRY_CODE_FLAGS -O2 -fPIC -fvisibility=hidden -fvisibility-inlines-hidden)
add_compile_options(${FERRY_CODE_FLAGS})
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -Wno-missing-designated-field-initializers)

set(FERRY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
if(FERRY_SANITIZE)
  add_compile_options(-fsanitize=${FERRY_SANITIZE} -fno-sanitize-recover=all -gline-tables-only -O1)
  add_link_options(-fsanitize=${FERRY_SANITIZE})
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE} base_dir=${PROJECT_SOURCE_DIR} hash_dir=false
                                  sloppiness=pch_defines,time_macros)
endif()

list(GET CMAKE_PREFIX_PATH 0 FERRY_TOOLCHAIN)
include_directories(SYSTEM ${FERRY_TOOLCHAIN}/include)
link_directories(${FERRY_TOOLCHAIN}/lib)

# The build tree has the layout of an installation, so programs find their parts in the same way in both.
set(FERRY_BIN_DIR ${PROJECT_BINARY_DIR}/bin)
set(FERRY_LIB_DIR ${PROJECT_BINARY_DIR}/lib/ferry)          # Goes on the application's library path.
set(FERRY_LIBEXEC_DIR ${PROJECT_BINARY_DIR}/libexec/ferry)  # The compiler helper and the virtual GPUs.
file(MAKE_DIRECTORY ${FERRY_LIB_DIR})

# ferry_precompile(TARGET HEADERS name... [FLAGS flag...])
# An interface target that precompiles some of the toolchain's headers. The result is kept with the toolchain, not in
# the build tree as CMake would have it, so that all checkouts share it and ccache's entries stay valid between them.
function(ferry_precompile target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;FLAGS")
  add_library(${target} INTERFACE)
  if(FERRY_SANITIZE OR CMAKE_BUILD_TYPE)
    return()
  endif()
  file(TIMESTAMP ${FERRY_TOOLCHAIN}/.ferry-packages installed)
  string(MD5 key "${installed} ${FERRY_CODE_FLAGS} ${ARGN}")
  set(header ${FERRY_TOOLCHAIN}/share/ferry-precompiled/${key}.h)
  file(LOCK ${header}.lock GUARD FUNCTION)
  if(NOT EXISTS ${header}.pch)
    list(TRANSFORM arg_HEADERS REPLACE ".+" "#include <\\0>\n")
    file(WRITE ${header} ${arg_HEADERS})
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 ${FERRY_CODE_FLAGS} ${arg_FLAGS} -fpch-instantiate-templates
                            -isystem ${FERRY_TOOLCHAIN}/include -x c++-header ${header} -o ${header}.pch
                    COMMAND_ERROR_IS_FATAL ANY)
  endif()
  target_compile_options(${target} INTERFACE ${arg_FLAGS} "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include-pch ${header}.pch>")
endfunction()

set(FERRY_STANDARD_HEADERS algorithm array atomic bit chrono cmath condition_variable cstring deque filesystem format
    functional map memory mutex optional ranges set shared_mutex span string thread unordered_map unordered_set variant
    vector)
ferry_precompile(standard_headers HEADERS ${FERRY_STANDARD_HEADERS})

ferry_precompile(llvm_headers HEADERS ${FERRY_STANDARD_HEADERS} llvm/IR/IRBuilder.h llvm/IR/IntrinsicsAMDGPU.h
                 llvm/IR/Module.h llvm/Target/TargetMachine.h llvm/Transforms/Utils/ValueMapper.h)

# NVIDIA's public headers, without their libraries.
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${FERRY_TOOLCHAIN}/targets/x86_64-linux/include)

# For a library that lives in someone else's process, and so must not depend on that process's libstdc++.
add_library(ferry_guest INTERFACE)
target_link_options(ferry_guest INTERFACE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
# TSan cannot see a private copy guard a static's initialisation, and would report a race at each.
if(NOT FERRY_SANITIZE STREQUAL "thread")
  target_link_options(ferry_guest INTERFACE -static-libstdc++)
endif()

# Lets TARGET, and targets that link it, include "FOLDER/..." and no other part of the tree.
function(ferry_publish_headers target scope)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/include/${target})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  target_include_directories(${target} ${scope} ${root})
endfunction()

# ferry_library(TARGET [OBJECT] [SOURCES glob...] [USES target...])
# A library of the current folder's sources: by default every .cpp in and below it.
function(ferry_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg OBJECT "" "SOURCES;USES")
  if(arg_SOURCES)
    file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  endif()
  if(arg_OBJECT)
    add_library(${target} OBJECT ${sources})
  else()
    add_library(${target} STATIC ${sources})
  endif()
  ferry_publish_headers(${target} PUBLIC)
  target_link_libraries(${target} PUBLIC ${arg_USES} PRIVATE $<COMPILE_ONLY:standard_headers>)
endfunction()
