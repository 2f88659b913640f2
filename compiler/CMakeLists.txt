ferry_library(ferry_compiler_protocol SOURCES protocol/*.cpp USES ferry_abi ferry_support ${FERRY_TOOLCHAIN}/lib/libxxhash.a)

# Goes into libcuda.so.1, so it uses no shared library.
ferry_library(ferry_compiler_client SOURCES client/*.cpp USES ferry_compiler_protocol)

file(GLOB sources CONFIGURE_DEPENDS helper/*.cpp)
add_executable(ferry-compile ${sources})
set_target_properties(ferry-compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FERRY_LIBEXEC_DIR})
target_link_libraries(ferry-compile PRIVATE ferry_compiler_protocol ferry_frontend ferry_passes ferry_spirv_emit
                                            ferry_amdgpu_emit ferry_devicelib standard_headers)
# The build id is the cache's fingerprint of Ferry. The note makes it cover the versions of the shared libraries too.
file(MD5 ${PROJECT_SOURCE_DIR}/environment.yml toolchain)
target_link_options(ferry-compile PRIVATE LINKER:--build-id=sha1 LINKER:--package-metadata=\"${toolchain}\")

add_executable(ferry-supervise supervisor/main.cpp)
set_target_properties(ferry-supervise PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${FERRY_LIBEXEC_DIR})
target_link_options(ferry-supervise PRIVATE -nostdlib++)
add_dependencies(ferry_compiler_client ferry-supervise)
if(NOT FERRY_SANITIZE)  # A sanitized client starts the plain build's helper, or none.
  add_dependencies(ferry_compiler_client ferry-compile)
endif()
