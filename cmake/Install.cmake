# `cmake --install`, and the target `product`, which builds just what that installs.
# An installation has the build tree's layout and can be moved: its parts find each other by relative paths.

option(FERRY_BUNDLE_LIBRARIES "Install copies of the toolchain's libraries, and not use those in PREFIX/lib" ON)
set(vendor libexec/ferry/vendor)
add_custom_target(product DEPENDS selftest_cases)

foreach(folder IN ITEMS lib/ferry libexec/ferry share/ferry)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${folder}/ DESTINATION ${folder} USE_SOURCE_PERMISSIONS
          PATTERN vendor EXCLUDE PATTERN xe/driver EXCLUDE)
endforeach()
install(FILES LICENSE README.md DESTINATION share/doc/ferry OPTIONAL)
install(DIRECTORY docs DESTINATION share/doc/ferry OPTIONAL)

# Programs and libraries are built with the run path that they are installed with. CMake would otherwise reserve room
# for that one with colons, and the loader takes an empty entry for the working folder.
function(ferry_install_targets_in folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(output ${target} RUNTIME_OUTPUT_DIRECTORY)
    if(NOT output)
      get_target_property(output ${target} LIBRARY_OUTPUT_DIRECTORY)
    endif()
    string(REPLACE ${PROJECT_BINARY_DIR}/ "" destination ${output})
    if(destination MATCHES "^(bin|lib/ferry|libexec/ferry)(/|$)")
      set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
      if(NOT destination STREQUAL lib/ferry)  # Those bring no bundled library into an application.
        file(RELATIVE_PATH to_vendor ${output} ${PROJECT_BINARY_DIR}/${vendor})
        set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_vendor})
      endif()
      install(TARGETS ${target} DESTINATION ${destination})
      install(CODE "list(APPEND built \"$<TARGET_FILE:${target}>\")")
      add_dependencies(product ${target})
    endif()
  endforeach()
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    ferry_install_targets_in(${subfolder})
  endforeach()
endfunction()
ferry_install_targets_in(${PROJECT_SOURCE_DIR})

install(CODE "set(toolchain \"${FERRY_TOOLCHAIN}\")\nset(vendor \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${vendor}\")")
if(FERRY_BUNDLE_LIBRARIES)
  install(SCRIPT cmake/BundleLibraries.cmake)
else()
  install(CODE [[file(CREATE_LINK ../../lib "${vendor}" SYMBOLIC)]])
endif()
