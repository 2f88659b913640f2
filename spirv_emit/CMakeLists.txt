ferry_library(ferry_spirv_emit USES ferry_ir ferry_devicelib SPIRV-Tools-link SPIRV-Tools-opt SPIRV-Tools)
