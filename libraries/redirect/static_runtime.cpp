#include "libraries/redirect/static_runtime.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>

#include "libraries/redirect/library_names.h"
#include "libraries/redirect/mapping.h"
#include "libraries/redirect/patching.h"
#include "libraries/redirect/runtime_copy.h"

namespace ferry::redirect {
namespace {

struct Runtime;

// A redirected function jumps through its slot, with the slot's address in rax.
struct Slot {
  void* target;
  const char* name;
  Runtime* runtime;
};

// One of Ferry's runtimes.
struct Runtime {
  Path path;
  std::span<Slot> slots;  // One for each export, sorted by name. They last as long as the process.
};
constinit Runtime runtimes[std::size(RuntimeCopy::kReplacements)]{};

// movabs rax, slot; jmp [rax]
struct [[gnu::packed]] Jump {
  uint8_t load[2] = {0x48, 0xb8};
  Slot* slot;
  uint8_t jump[2] = {0xff, 0x20};
};

std::string_view nameOf(const Slot& slot) { return slot.name; }

int reportMissingRuntime() {
  constexpr int kSharedObjectInitFailed = 303;
  return kSharedObjectInitFailed;
}

// Runs on the application's thread, outside the loader, where loading a library is safe. Threads may race here: they
// store the same values.
void* bindSlots(Slot* called) {
  Runtime& runtime = *called->runtime;
  void* library = dlmopen(LM_ID_BASE, runtime.path.text, RTLD_LAZY);
  if (!library) dprintf(STDERR_FILENO, "ferry: cannot load Ferry's CUDA runtime: %s\n", dlerror());
  for (Slot& slot : runtime.slots) {
    void* function = library ? dlsym(library, slot.name) : nullptr;
    std::atomic_ref(slot.target).store(function ? function : reinterpret_cast<void*>(reportMissingRuntime));
  }
  return std::atomic_ref(called->target).load();
}

// Every slot's first target. No runtime call takes an argument in a vector register.
[[gnu::naked]] void bindAndContinue() {
  __asm__(
      "push %%rdi; push %%rsi; push %%rdx; push %%rcx; push %%r8; push %%r9; push %%rax\n"
      "mov %%rax, %%rdi; call %P0\n"
      "pop %%r9; pop %%r9; pop %%r8; pop %%rcx; pop %%rdx; pop %%rsi; pop %%rdi\n"
      "jmp *%%rax"
      :
      : "X"(bindSlots));
}

// What gets redirected is what Ferry's runtime exports, so a program's own function named cuda... is left alone.
bool prepareSlots(Runtime& runtime, const char* library) {
  if (!runtime.slots.empty()) return true;
  if (!findReplacement(library, runtime.path)) return false;
  Mapping file(runtime.path.text);
  auto exports = file.elf().symbols(SHT_DYNSYM);
  auto* slots = static_cast<Slot*>(std::calloc(exports.size(), sizeof(Slot)));
  if (!slots) return false;
  size_t count = 0;
  for (const ElfView::Symbol& symbol : exports) {
    if (char* name = symbol.isDefinedFunction() ? strndup(symbol.name.data(), symbol.name.size()) : nullptr) {
      slots[count++] = {reinterpret_cast<void*>(bindAndContinue), name, &runtime};
    }
  }
  runtime.slots = {slots, count};
  std::ranges::sort(runtime.slots, {}, nameOf);
  return count > 0;
}

Slot* findSlot(const Runtime& runtime, const ElfView::Symbol& symbol) {
  if (!symbol.isDefinedFunction()) return nullptr;
  auto slot = std::ranges::lower_bound(runtime.slots, symbol.name, {}, nameOf);
  return slot != runtime.slots.end() && slot->name == symbol.name ? &*slot : nullptr;
}

// Returns why not, or null. Nothing is changed unless everything can be.
const char* patch(const link_map& object, const ElfView& file, RuntimeCopy copy) {
  if (copy.version == RuntimeCopy::Version::Older) return "it is older than CUDA 11";
  const auto version = static_cast<size_t>(copy.version);
  Runtime& runtime = runtimes[version];
  if (!prepareSlots(runtime, RuntimeCopy::kReplacements[version])) return "Ferry's own libcudart is missing";
  auto symbols = file.symbols(copy.table);
  uintptr_t first = UINTPTR_MAX, end = 0;
  for (const ElfView::Symbol& symbol : symbols) {
    if (!findSlot(runtime, symbol)) continue;
    if (!hasRoomFor(sizeof(Jump), symbols, symbol)) return "one of its functions is too short";
    first = std::min(first, object.l_addr + symbol.st_value);
    end = std::max(end, object.l_addr + symbol.st_value + sizeof(Jump));
  }
  return whileWritable(first, end, [&] {
    for (const ElfView::Symbol& symbol : symbols) {
      Jump jump{.slot = findSlot(runtime, symbol)};
      if (jump.slot) std::memcpy(reinterpret_cast<void*>(object.l_addr + symbol.st_value), &jump, sizeof jump);
    }
  });
}

}  // namespace

void redirectStaticRuntime(const link_map& object, const ElfView& file) {
  std::optional<RuntimeCopy> copy = findRuntimeCopy(file);
  // Ferry's own runtime looks like a copy too.
  if (Path own; !copy || findReplacement(object.l_name, own)) return;
  if (const char* obstacle = patch(object, file, *copy)) {
    dprintf(STDERR_FILENO,
            "ferry: cannot redirect the CUDA runtime in %s: %s. Rebuild it with CUDA 11 or later and -cudart shared\n",
            *object.l_name ? object.l_name : program_invocation_name, obstacle);
  }
}

}  // namespace ferry::redirect
