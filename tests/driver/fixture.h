#pragma once

#include <cuda.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#define ASSERT_OK(call) ASSERT_EQ(call, CUDA_SUCCESS)

namespace ferry::test {

// Each test has a context of its own, so that a sticky error ends with it.
class Driver : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  // `body` is that of k(u64 out, u32 n), with `out` in %d0 and `n` in %r0.
  static CUmodule load(const std::string& body, const std::string& declarations = "");
  static CUfunction kernel(const std::string& body, const std::string& declarations = "");
  static CUresult launch(CUfunction function, CUdeviceptr out, unsigned n, CUstream stream = nullptr,
                         unsigned blocks = 1, unsigned threads = 1);
  static CUstream newStream(unsigned flags = CU_STREAM_NON_BLOCKING);
  static CUdeviceptr zeroed(size_t bytes);
  static unsigned wordAt(CUdeviceptr address);

  CUcontext context_ = nullptr;
};

inline const std::string kStore = "st.global.u32 [%d0], %r0;";
inline const std::string kWaitForWord =
    "{ .reg .pred %set; again: ld.volatile.global.u32 %r0, [%d0]; setp.ne.u32 %set, %r0, 0; @!%set bra again; }";

struct Finished {
  int status;
  std::string output;  // With standard error.
};

// `arguments` go through the shell.
Finished runFerry(const std::string& arguments, const std::string& environment = "");
// Runs the test Driver.DISABLED_`name` of this executable as an application, under `ferry run`. It must pass.
std::string runProgram(const std::string& name, const std::string& options = "", const std::string& environment = "");

class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder() { std::filesystem::remove_all(path); }
  std::filesystem::path path;
};

}  // namespace ferry::test
