#include "tests/xe/fixture.h"

#include <dlfcn.h>
#include <xmmintrin.h>

#include <regex>

#include "virtual_gpu/xe/device/code.h"
#include "virtual_gpu/xe/device/dispatch.h"

namespace xe {
namespace {

void* library() {
  static void* handle = dlopen(FERRY_BUILD_DIR "/libexec/ferry/xe/driver/libiga64.so.2", RTLD_NOW);
  return handle;
}

template <class... Arguments>
int callIga(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(library(), name))(arguments...);
}

std::vector<std::byte> assemble(const std::string& assembly) {
  const struct {
    size_t size = 16;
    uint32_t platform = model().isXe2() ? 2 << 24 : 1 << 24 | 2;
  } contextOptions;
  const uint32_t options[8] = {sizeof options};
  void* context = nullptr;
  std::byte* bits = nullptr;
  uint32_t count = 0;
  callIga("iga_context_create", &contextOptions, &context);
  if (callIga("iga_context_assemble", context, options, assembly.c_str(), &bits, &count)) {
    const struct {
      uint32_t line, column, offset, extent;
      const char* message;
    }* errors = nullptr;
    callIga("iga_context_get_errors", context, &errors, &count);
    throw std::runtime_error(count ? format("line {}: {}", errors->line, errors->message) : "it does not assemble");
  }
  std::vector<std::byte> code(bits, bits + count);
  callIga("iga_context_release", context);
  return code;
}

void bindAt(uint64_t address, void* bytes, uint64_t count) {
  AddressSpace::instance().bind({address, count, {std::shared_ptr<void>(), static_cast<std::byte*>(bytes)}});
}

}  // namespace

void Eu::SetUpTestSuite() {
  options() = readOptions();
  iga::use(library());
}

Eu::Eu() {
  launch.entry = kCode;
  launch.keepsSubnormals = launch.hasBarrier = true;
  launch.sharedBytes = 1024;
  bindAt(kData, data, sizeof data);
}

Eu::~Eu() {
  AddressSpace::instance().unbind(kCode, kData + sizeof data - kCode);
  options().staleCaches = false;
  _MM_SET_ROUNDING_MODE(_MM_ROUND_NEAREST);
}

uint64_t Eu::place(const std::string& assembly, Waits waits) {
  code_ = assemble(waits == Waits::Automatic ? std::regex_replace(assembly, std::regex("\n"), "\nsync.nop null {A@1}\n")
                                             : assembly);
  bindAt(kCode, code_.data(), code_.size());
  return kCode + code_.size();
}

void Eu::run(const std::string& assembly, Waits waits) { EXPECT_EQ(faultOf(assembly, waits), "no fault"); }

void Eu::execute(const std::string& assembly, Waits waits) {
  const uint64_t end = place(assembly, waits);
  const Kernel kernel(launch);
  Core core;
  Group group(launch, core.memory);
  group.start();
  thread.start(group, channels);
  thread.resume();
  while (thread.address != end) thread.execute(core.fetch(kernel, thread.address));
}

uint64_t Eu::runGrid(const std::string& assembly) {
  place(assembly + "\n(W) mov (8) r127.0<1>:ud r0.0<1;1,0>:ud\n(W) send.gtwy (1) null r127 null:0 0x0 0x02000010 {EOT}",
        Waits::Automatic);
  return dispatch(launch);
}

std::string Eu::faultOf(const std::string& assembly, Waits waits) {
  try {
    execute(assembly, waits);
  } catch (const Fault& fault) {
    return fault.message;
  }
  return "no fault";
}

std::string Eu::load(const char* to, const char* address, bool cached) {
  return format("\n(W) send.ugm (1) {} {} null:0 0x0 {:#x}", to, address, cached ? 0x02180580 : 0x02140580);
}

std::string Eu::store(const char* address, const char* from) {
  return format("\n(W) send.ugm (1) null {} {}:1 0x0 0x02000584", address, from);
}

std::string Eu::addressOfWord(const char* to, unsigned index) {
  return format("\n(W) mov (1) {0}.0<1>:ud {1:#x}:ud\n(W) mov (1) {0}.1<1>:ud 0x0:ud", to, kData + 4 * index);
}

}  // namespace xe
