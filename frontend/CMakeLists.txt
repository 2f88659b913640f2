ferry_library(ferry_frontend USES ferry_ir)
target_link_libraries(ferry_frontend PRIVATE zstd lz4)
