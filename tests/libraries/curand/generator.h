#pragma once

#include <curand.h>

#include "tests/libraries/device_array.h"

class Generator {
 public:
  explicit Generator(curandRngType_t type, unsigned long long seed = 0) {
    EXPECT_OK(curandCreateGenerator(&handle_, type));
    if (seed) EXPECT_OK(curandSetPseudoRandomGeneratorSeed(handle_, seed));
  }
  Generator(const Generator&) = delete;
  ~Generator() { EXPECT_OK(curandDestroyGenerator(handle_)); }

  curandGenerator_t get() const { return handle_; }

  // Also checks that the call writes no more than it is asked to.
  template <class Value, class... Parameters>
  std::vector<Value> draw(curandStatus_t (*call)(curandGenerator_t, Value*, size_t, Parameters...), size_t count,
                          std::type_identity_t<Parameters>... arguments) const {
    constexpr Value kGuard = 77;
    const DeviceArray array(std::vector<Value>(count + 4, kGuard));
    EXPECT_OK(call(handle_, array.get(), count, arguments...));
    std::vector<Value> values = array.read();
    EXPECT_EQ(std::count(values.end() - 4, values.end(), kGuard), 4);
    values.resize(count);
    return values;
  }

 private:
  curandGenerator_t handle_ = nullptr;
};
