file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(rdna_simulator SHARED ${sources})
ferry_publish_headers(rdna_simulator PRIVATE)
# The header's HSA_API is empty unless the runtime itself defines this.
target_compile_definitions(rdna_simulator PRIVATE HSA_EXPORT)
# The disassembler is a private, static copy. HIP loads an older libLLVM.so, and two of those cannot share a process:
# the dynamic linker merges their STB_GNU_UNIQUE symbols whatever their versions.
execute_process(COMMAND ${FERRY_TOOLCHAIN}/bin/llvm-config --link-static --libfiles amdgpudisassembler
                OUTPUT_VARIABLE disassembler OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(disassembler)
target_link_libraries(rdna_simulator PRIVATE simulator_common simulator_options ${disassembler} z zstd)
target_link_options(rdna_simulator PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:--no-undefined LINKER:--gc-sections LINKER:-z,nodelete)
set_target_properties(rdna_simulator PROPERTIES OUTPUT_NAME hsa-runtime64 SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${FERRY_LIBEXEC_DIR}/rdna)
