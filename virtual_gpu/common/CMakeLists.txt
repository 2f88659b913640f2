# What the simulators of AMD's and Intel's GPUs share. Their loops over lanes need AVX2, FMA and F16C, and must round
# exactly where the source does. Integers wrap, as a GPU's do.
set(flags -march=x86-64-v3 -ffp-contract=off -fno-math-errno -fwrapv)
ferry_precompile(simulator_headers HEADERS ${FERRY_STANDARD_HEADERS} list FLAGS ${flags})
add_library(simulator_common INTERFACE)
ferry_publish_headers(simulator_common INTERFACE)
target_compile_options(simulator_common INTERFACE ${flags})
target_link_libraries(simulator_common INTERFACE simulator_headers ferry_support)
