# Compiles every .cl here into one SPIR-V 1.3 library, and again with those of intel_gpu/ in their place.

# A full -O2 makes integers of odd widths, which SPIR-V lacks; the device's compiler optimises after inlining anyway.
# Vector operations are split, because SPIR-V 1.3 cannot select between vectors with one condition.
function(spir_bitcode file sources)
  ferry_opencl_library(
    ${file} SOURCES ${sources}
    FLAGS -target spir64 -cl-fp32-correctly-rounded-divide-sqrt -Xclang -disable-lifetime-markers -fdiscard-value-names
    PASSES sroa,sccp,early-cse,instsimplify,simplifycfg,scalarizer,early-cse,instsimplify,adce
    OPTIONS -phi-node-folding-threshold=8 -two-entry-phi-node-folding-threshold=16)
endfunction()
spir_bitcode(devicelib.bc *.cl)
spir_bitcode(replacements.bc intel_gpu/*.cl)
add_custom_command(OUTPUT intel_gpu.bc DEPENDS devicelib.bc replacements.bc VERBATIM
                   COMMAND ${LLVM_LINK} devicelib.bc --override replacements.bc -o intel_gpu.bc)

add_executable(add_loop_controls tools/add_loop_controls.cpp)
target_link_libraries(add_loop_controls PRIVATE LLVM-22 $<COMPILE_ONLY:llvm_headers>)

# Makes NAME.spv from NAME.bc. Further arguments are options for llc.
function(spirv_library name)
  add_custom_command(
    OUTPUT ${name}.spv DEPENDS ${name}.bc add_loop_controls VERBATIM
    COMMAND add_loop_controls ${name}.bc ${name}.controlled.bc
    COMMAND ${LLVM_LLC} -O0 -mtriple=spirv64v1.3 -filetype=obj ${ARGN} ${name}.controlled.bc -o ${name}.spv)
endfunction()
spirv_library(devicelib)
spirv_library(intel_gpu --spirv-ext=+SPV_KHR_bit_instructions,+SPV_KHR_integer_dot_product)

# Every call is inlined, so the code is kept small.
foreach(name IN ITEMS system_calls device_runtime)
  add_custom_command(
    OUTPUT ${name}.ptx DEPENDS ${name}.c DEPFILE ${name}.d COMMENT "Compiling devicelib/${name}.c" VERBATIM
    COMMAND ${FERRY_TOOLCHAIN}/bin/clang --no-default-config --target=nvptx64 -march=sm_70 -std=gnu23 -ffreestanding -Oz
            -fno-unroll-loops -fno-verbose-asm -Wall -Wextra -Werror -I${PROJECT_SOURCE_DIR}
            -isystem $<TARGET_PROPERTY:cuda_headers,INTERFACE_INCLUDE_DIRECTORIES> -MD -MF ${name}.d
            -S ${CMAKE_CURRENT_SOURCE_DIR}/${name}.c -o ${name}.ptx)
endforeach()

ferry_library(ferry_devicelib SOURCES *.cpp USES ferry_support)
ferry_embed(ferry_devicelib library.cpp FERRY_DEVICELIB_FILE devicelib.spv)
ferry_embed(ferry_devicelib library.cpp FERRY_INTEL_GPU_FILE intel_gpu.spv)
ferry_embed(ferry_devicelib library.cpp FERRY_SYSTEM_CALLS_FILE system_calls.ptx)
ferry_embed(ferry_devicelib library.cpp FERRY_DEVICE_RUNTIME_FILE device_runtime.ptx)
