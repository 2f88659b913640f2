# The replacements become one bitcode file that serves every GPU.
# Not the whole of -O2: it would record which registers each function uses, and only the kernel knows.
ferry_opencl_library(
  replacements.bc SOURCES replacements/*.cl
  FLAGS -target amdgcn-amd-amdhsa -nogpulib -Xclang -mcode-object-version=none -Xclang -no-enable-noundef-analysis
  PASSES "sroa,instcombine<no-verify-fixpoint>,simplifycfg")

# The names of OpenCL.std's instructions, from Khronos's grammar.
file(READ ${FERRY_TOOLCHAIN}/include/spirv/unified1/extinst.opencl.std.100.grammar.json grammar)
set(instruction "\"opname\" *: *\"([a-z0-9_]+)\",[ \n]*\"opcode\" *: *([0-9]+)")
string(REGEX MATCHALL ${instruction} names "${grammar}")
list(TRANSFORM names REPLACE ${instruction} "{\\2, \"\\1\"},")
list(JOIN names "\n" names)
file(CONFIGURE OUTPUT opencl_std_names.inc CONTENT "${names}\n")

file(GLOB sources CONFIGURE_DEPENDS *.cpp spirv_reader/*.cpp)
add_library(ferry_amdgpu_emit STATIC ${sources})
ferry_publish_headers(ferry_amdgpu_emit PUBLIC)
target_link_libraries(ferry_amdgpu_emit PUBLIC ferry_abi ferry_support
                      PRIVATE $<COMPILE_ONLY:llvm_headers> lldELF lldCommon LLVM-22 SPIRV-Tools z zstd)
target_include_directories(ferry_amdgpu_emit PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
ferry_embed(ferry_amdgpu_emit replace.cpp FERRY_REPLACEMENTS_FILE replacements.bc)
