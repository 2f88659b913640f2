// Assembles a few lines with libiga, and runs them on the model that FERRY_INTEL_SIM names.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "virtual_gpu/xe/device/launch.h"
#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/isa/thread.h"

namespace xe {

using Words = std::vector<uint32_t>;

class Eu : public testing::Test {
 protected:
  static constexpr uint64_t kCode = 0x10'0000, kData = 0x20'0000;
  static constexpr size_t kDataWords = 1024;

  // Automatic ones let each ALU instruction finish before the next. A message that takes no token is not checked.
  enum class Waits : bool { AsWritten, Automatic };

  static void SetUpTestSuite();
  Eu();
  ~Eu() override;

  // On one thread, whose registers the test may set before and read after.
  void run(const std::string& assembly, Waits waits = Waits::Automatic);
  // On the whole GPU, as `launch` says. The end of the thread is added. Returns the count of instructions.
  uint64_t runGrid(const std::string& assembly);
  // The message of the Fault that it must throw.
  std::string faultOf(const std::string& assembly, Waits waits = Waits::AsWritten);

  template <class T>
  void put(unsigned number, const std::vector<T>& values) {
    std::memcpy(thread.bytesAt(number * model().registerBytes()), values.data(), values.size() * sizeof(T));
  }

  template <class T = uint32_t>
  std::vector<T> get(unsigned number, size_t count) {
    std::vector<T> values(count);
    std::memcpy(values.data(), thread.bytesAt(number * model().registerBytes()), count * sizeof(T));
    return values;
  }

  // Messages for one lane. The first register holds a 64-bit address.
  static std::string load(const char* to, const char* address, bool cached = true);
  static std::string store(const char* address, const char* from);
  static std::string addressOfWord(const char* to, unsigned index);

  Launch launch;
  uint32_t channels = ~0U;
  Thread thread{0};
  alignas(4096) uint32_t data[kDataWords] = {};  // At kData.

 private:
  void execute(const std::string& assembly, Waits waits);
  uint64_t place(const std::string& assembly, Waits waits);

  std::vector<std::byte> code_;
};

}  // namespace xe
