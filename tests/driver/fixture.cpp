#include "tests/driver/fixture.h"

#include <cstdio>

namespace ferry::test {

void Driver::SetUp() {
  ASSERT_OK(cuInit(0));
  ASSERT_OK(cuCtxCreate(&context_, nullptr, 0, 0));
}

void Driver::TearDown() {
  if (context_) ASSERT_OK(cuCtxDestroy(context_));
}

CUmodule Driver::load(const std::string& body, const std::string& declarations) {
  std::string ptx = ".version 8.0\n.target sm_80\n.address_size 64\n" + declarations + R"(
    .visible .entry k(.param .u64 out, .param .u32 n) {
      .reg .b32 %r<8>; .reg .b64 %d<8>; .reg .pred %p<2>;
      ld.param.u64 %d0, [out]; ld.param.u32 %r0, [n];
    )" + body + "\nret; }";
  CUmodule module = nullptr;
  EXPECT_EQ(cuModuleLoadData(&module, ptx.c_str()), CUDA_SUCCESS);
  return module;
}

CUfunction Driver::kernel(const std::string& body, const std::string& declarations) {
  CUfunction function = nullptr;
  EXPECT_EQ(cuModuleGetFunction(&function, load(body, declarations), "k"), CUDA_SUCCESS);
  return function;
}

CUresult Driver::launch(CUfunction function, CUdeviceptr out, unsigned n, CUstream stream, unsigned blocks,
                        unsigned threads) {
  void* parameters[] = {&out, &n};
  return cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, parameters, nullptr);
}

CUstream Driver::newStream(unsigned flags) {
  CUstream stream = nullptr;
  EXPECT_EQ(cuStreamCreate(&stream, flags), CUDA_SUCCESS);
  return stream;
}

CUdeviceptr Driver::zeroed(size_t bytes) {
  CUdeviceptr address = 0;
  EXPECT_EQ(cuMemAlloc(&address, bytes), CUDA_SUCCESS);
  EXPECT_EQ(cuMemsetD8(address, 0, bytes), CUDA_SUCCESS);
  return address;
}

unsigned Driver::wordAt(CUdeviceptr address) {
  unsigned word = ~0U;
  EXPECT_EQ(cuMemcpyDtoH(&word, address, sizeof word), CUDA_SUCCESS);
  return word;
}

Finished runFerry(const std::string& arguments, const std::string& environment) {
  FILE* pipe = popen((environment + " " FERRY_BUILD_DIR "/bin/ferry " + arguments + " 2>&1").c_str(), "r");
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, output};
}

std::string runProgram(const std::string& name, const std::string& options, const std::string& environment) {
  std::string self = std::filesystem::read_symlink("/proc/self/exe");
  Finished finished = runFerry(
      "run " + options + " -- '" + self + "' --gtest_also_run_disabled_tests --gtest_filter=Driver.DISABLED_" + name,
      environment);
  EXPECT_THAT(finished.output, testing::HasSubstr("[  PASSED  ] 1 test"));
  EXPECT_EQ(finished.status, 0) << finished.output;
  return finished.output;
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "ferry-driver-XXXXXX";
  path = mkdtemp(name.data());
}

}  // namespace ferry::test
