#include "virtual_gpu/xe/isa/iga.h"

#include <dlfcn.h>

#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/model.h"

namespace xe::iga {
namespace {

// Debian ships the library without its header, iga.h.
struct ContextOptions {
  size_t size = sizeof(ContextOptions);
  uint32_t platform;
};

struct DisassembleOptions {
  static constexpr uint32_t kNumericLabels = 1, kHexadecimalFloats = 4;
  uint32_t size = sizeof(DisassembleOptions);
  uint32_t formatting = kNumericLabels | kHexadecimalFloats;
  uint32_t unused[4] = {};
};

void* context;
int (*disassembleInstruction)(void* context, const DisassembleOptions*, const void* bits, void* labelCallback,
                              void* labelContext, char** text);

template <class Function>
void resolve(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (!function) fault("libiga lacks {}", name);
}

}  // namespace

void use(void* library) {
  int (*createContext)(const ContextOptions*, void** context);
  resolve(library, "iga_context_create", createContext);
  resolve(library, "iga_context_disassemble_instruction", disassembleInstruction);
  constexpr uint32_t kXeHpg = 1 << 24 | 2, kXe2 = 2 << 24;
  const ContextOptions options{.platform = model().isXe2() ? kXe2 : kXeHpg};
  if (const int status = createContext(&options, &context)) fault("libiga cannot start: its status is {}", status);
}

std::string disassemble(const Encoding& encoding) {
  const DisassembleOptions options;
  char* text = nullptr;
  // It gives a status of failure for an instruction whose branch target it was not shown, so only the text counts.
  disassembleInstruction(context, &options, encoding.data(), nullptr, nullptr, &text);
  if (!text || !*text) fault("{:016x} {:016x} is not a valid instruction", encoding[0], encoding[1]);
  return text;
}

}  // namespace xe::iga
