// The real HIP library over the simulator, with the kernels of probes.cu.
#pragma once

#include <gtest/gtest.h>
#include <hsa/hsa_ext_amd.h>

#include <cstdint>
#include <string>
#include <vector>

namespace rdna_test {

struct Inputs {
  uint64_t a = 0, b = 0, c = 0;
};

// Of the GPU that the environment chooses: 2, 3 or 4.
int generation();
bool cachesStayStale();

// A function of HIP's or of the simulator's. All return 0 for success.
void* entryPoint(const char* name);

template <class... Arguments>
int call(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(entryPoint(name))(arguments...);
}

template <class... Arguments>
void must(const char* name, Arguments... arguments) {
  if (const int status = call(name, arguments...)) throw std::runtime_error(name + (" gave " + std::to_string(status)));
}

inline uint64_t addressOf(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

uint32_t* allocate(const char* function, size_t bytes);
void* probe(const char* kernel);

// A probe that has been launched, with one thread for each of its inputs.
class Launch {
 public:
  struct Options {
    unsigned groupSize = 0;  // By default there is one group.
    void* stream = nullptr;
    bool cooperative = false;
  };

  Launch(const char* kernel, const std::vector<Inputs>& inputs, Options options);
  ~Launch();
  std::vector<uint64_t> results();

 private:
  size_t threads_;
  void* stream_;
  void* in_ = nullptr;
  void* out_ = nullptr;
};

inline std::vector<uint64_t> run(const char* kernel, const std::vector<Inputs>& inputs, unsigned groupSize = 0) {
  return Launch(kernel, inputs, {groupSize}).results();
}

inline uint64_t runOne(const char* kernel, Inputs inputs) { return run(kernel, {inputs})[0]; }

// From the first call on, faults are accepted and the device carries on.
size_t faultsSoFar();
// What the simulator prints when the kernel raises its one event.
std::string faultOf(const char* kernel, const std::vector<Inputs>& inputs);
inline std::string faultOf(const char* kernel, uint64_t a = 0) { return faultOf(kernel, {Inputs{a}}); }
const hsa_amd_event_t& lastEvent();

template <class Function>
auto tabulate(unsigned count, Function function) {
  std::vector<decltype(function(uint64_t{0}))> values;
  for (uint64_t i = 0; i < count; ++i) values.push_back(function(i));
  return values;
}

}  // namespace rdna_test
