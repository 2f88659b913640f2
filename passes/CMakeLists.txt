ferry_library(ferry_passes USES ferry_ir)
