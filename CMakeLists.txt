cmake_minimum_required(VERSION 3.28)
project(Ferry VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Build.cmake)
include(cmake/DeviceCode.cmake)

# Each folder may use only those before it; its CMakeLists.txt names the ones that it does.
foreach(folder IN ITEMS abi support ir frontend passes devicelib spirv_emit amdgpu_emit compiler runtime driver
                        libraries virtual_gpu/common virtual_gpu/cpu virtual_gpu/rdna virtual_gpu/xe cli examples bench)
  add_subdirectory(${folder})
endforeach()

include(cmake/Install.cmake)

option(FERRY_BUILD_TESTS "Build the tests" ON)
if(FERRY_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
