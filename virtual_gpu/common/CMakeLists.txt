# What the virtual GPUs share.
add_library(simulator_common INTERFACE)
ferry_publish_headers(simulator_common INTERFACE)
target_link_libraries(simulator_common INTERFACE ferry_support)

# Their loops over lanes need AVX2, FMA and F16C, and must round exactly where the source does. Integers wrap, as a
# GPU's do.
set(flags -march=x86-64-v3 -ffp-contract=off -fno-math-errno -fwrapv)
ferry_precompile(simulator_options HEADERS ${FERRY_STANDARD_HEADERS} list FLAGS ${flags})
target_compile_options(simulator_options INTERFACE ${flags})
