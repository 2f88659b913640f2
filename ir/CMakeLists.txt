ferry_library(ferry_ir USES ferry_abi ferry_support)
