file(GLOB sources CONFIGURE_DEPENDS model.cpp */*.cpp)
add_library(xe_device STATIC ${sources})
ferry_publish_headers(xe_device PUBLIC)
target_link_libraries(xe_device PUBLIC simulator_common PRIVATE simulator_options)

add_library(xe_simulator SHARED attach.cpp imports.cpp)
target_link_libraries(xe_simulator PRIVATE xe_device ferry_guest)
target_link_options(xe_simulator PRIVATE LINKER:--no-undefined)
set_target_properties(xe_simulator PROPERTIES OUTPUT_NAME xe_sim LIBRARY_OUTPUT_DIRECTORY ${FERRY_LIBEXEC_DIR}/xe)

# tools/intel_driver.py puts Intel's driver beside the toolchain. It is for tests, and is not installed.
cmake_path(GET FERRY_TOOLCHAIN PARENT_PATH tools)
file(MAKE_DIRECTORY ${FERRY_LIBEXEC_DIR}/xe)
file(CREATE_LINK ${tools}/intel-driver ${FERRY_LIBEXEC_DIR}/xe/driver SYMBOLIC)
