# Building OpenCL C, and embedding what is built.

find_program(LLVM_LINK llvm-link HINTS ${FERRY_TOOLCHAIN}/bin REQUIRED)
find_program(LLVM_OPT opt HINTS ${FERRY_TOOLCHAIN}/bin REQUIRED)
find_program(LLVM_LLC llc HINTS ${FERRY_TOOLCHAIN}/bin REQUIRED)

# ferry_compile_opencl(VARIABLE SOURCES glob... FLAGS flag...)
# Sets VARIABLE to the object files. There are no generic pointers, which are slow on GPUs: a pointer with no qualifier
# is private.
function(ferry_compile_opencl variable)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;FLAGS")
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    file(RELATIVE_PATH shown ${PROJECT_SOURCE_DIR} ${source})
    add_custom_command(
      OUTPUT ${name}.o DEPENDS ${source} DEPFILE ${name}.d COMMENT "Compiling ${shown}" VERBATIM
      COMMAND ${FERRY_TOOLCHAIN}/bin/clang --no-default-config -x cl -cl-std=CL3.0 -ffp-contract=off -Wall -Wextra -Werror
              -Xclang -cl-ext=+all,-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue
              -I${PROJECT_SOURCE_DIR} ${arg_FLAGS} -MD -MF ${name}.d -MT ${name}.o -c ${source} -o ${name}.o)
    list(APPEND compiled ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  endforeach()
  set(${variable} ${compiled} PARENT_SCOPE)
endfunction()

# ferry_opencl_library(FILE SOURCES glob... FLAGS flag... PASSES pipeline [OPTIONS option...])
# One bitcode file, on which only the given passes have run. Every function in it asks to be inlined.
function(ferry_opencl_library file)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PASSES "SOURCES;FLAGS;OPTIONS")
  ferry_compile_opencl(parts SOURCES ${arg_SOURCES} FLAGS ${arg_FLAGS} -O2 -Xclang -disable-llvm-passes -emit-llvm)
  add_custom_command(
    OUTPUT ${file} DEPENDS ${parts} VERBATIM
    COMMAND ${LLVM_LINK} ${parts} -o ${file}.linked
    # opt always warns that it has no back end for spir64, so its messages are shown only if it fails.
    COMMAND sh -c "\"$@\" 2> opt.log || ! cat opt.log" sh
            ${LLVM_OPT} "-passes=always-inline,function(${arg_PASSES}),globaldce,forceattrs" -force-attribute=alwaysinline
            ${arg_OPTIONS} ${file}.linked -o ${file})
endfunction()

# ferry_embed(TARGET SOURCE MACRO FILE)
# Gives SOURCE the path of a built FILE as MACRO, for support/embed.h.
function(ferry_embed target source macro file)
  set(path ${CMAKE_CURRENT_BINARY_DIR}/${file})
  target_sources(${target} PRIVATE ${path})
  set_property(SOURCE ${source} APPEND PROPERTY OBJECT_DEPENDS ${path})
  set_property(SOURCE ${source} APPEND PROPERTY COMPILE_DEFINITIONS ${macro}="${path}")
endfunction()
