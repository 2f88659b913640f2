# translate.h, for the tests that start from PTX.
add_library(test_ptx INTERFACE)
ferry_publish_headers(test_ptx INTERFACE)
target_link_libraries(test_ptx INTERFACE ferry_frontend ferry_passes)

ferry_test(frontend USES test_ptx)
