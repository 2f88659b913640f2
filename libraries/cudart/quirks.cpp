#include "libraries/cudart/quirks.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <cstring>

#include "support/elf_file.h"
#include "support/format.h"
#include "support/log.h"
#include "support/mapped_file.h"

namespace ferry::cudart {
namespace {

// An application is recognised by a string that it holds, not by a file's name: ggml, for one, is built into many
// programs and libraries.
struct Application {
  const char* name;
  const char* mark;
  const char* versionFunction;  // Its own `const char* ()`. A file that does not export it counts as affected.
};

constexpr Application kGgml{"ggml", "GGML_CUDA_DISABLE_FUSION", "ggml_version"};

struct Quirk {
  const Application& application;
  const char* firstSoundVersion;  // Null if it is for all.
  const char* variable;
  const char* value;
  const char* reason;
};

constexpr Quirk kQuirks[] = {
    // https://github.com/ggml-org/llama.cpp/pull/21566. The race goes unseen on a GPU that runs all blocks at once.
    {kGgml, "0.10.0", "GGML_CUDA_DISABLE_FUSION", "1",
     "a fused kernel can write over an input that its other blocks have yet to read"},
    {kGgml, nullptr, "FERRY_SHARED_LIMIT", "hardware", "it takes the largest tiles that the reported limit allows"},
};

bool isProgram(const link_map& object) { return *object.l_name == '\0'; }

bool holdsString(const link_map& object, const char* text) {
  MappedFile file(isProgram(object) ? "/proc/thread-self/exe" : object.l_name);
  std::string_view constants = ElfFile(file.bytes()).section(".rodata");
  return memmem(constants.data(), constants.size(), text, std::strlen(text) + 1) != nullptr;
}

// As the file or one of its dependencies reports it. Empty if none does.
std::string versionOf(const link_map& object, const Application& application) {
  void* handle = dlopen(isProgram(object) ? nullptr : object.l_name, RTLD_LAZY | RTLD_NOLOAD);
  auto* ask = reinterpret_cast<const char* (*)()>(handle ? dlsym(handle, application.versionFunction) : nullptr);
  const char* version = ask ? ask() : nullptr;
  if (handle) dlclose(handle);
  return version ? version : "";
}

void apply(const Quirk& quirk, const link_map& object) {
  if (std::getenv(quirk.variable) || !holdsString(object, quirk.application.mark)) return;
  std::string version = versionOf(object, quirk.application);
  bool isKnown = version.find_first_of("0123456789") == 0;
  if (isKnown && quirk.firstSoundVersion && strverscmp(version.c_str(), quirk.firstSoundVersion) >= 0) return;
  setenv(quirk.variable, quirk.value, false);
  log(LogLevel::Info,
      format("setting {}={} for {}: {}", quirk.variable, quirk.value, quirk.application.name, quirk.reason));
}

size_t librariesLoaded() {
  size_t count = 0;
  auto read = [](dl_phdr_info* first, size_t, void* result) {
    *static_cast<size_t*>(result) = first->dlpi_adds;
    return 1;
  };
  dl_iterate_phdr(read, &count);
  return count;
}

}  // namespace

void applyQuirks(const void* address) noexcept try {
  // A file registers hundreds of modules in a row, and dladdr is slow. The count tells a file from its successor at
  // the same address.
  struct Seen {
    uintptr_t start = 0, bytes = 0;
    size_t librariesLoaded = 0;
  };
  static constinit thread_local Seen last;
  const size_t loaded = librariesLoaded();
  if (loaded == last.librariesLoaded && reinterpret_cast<uintptr_t>(address) - last.start < last.bytes) return;

  Dl_info info{};
  link_map* object = nullptr;
  if (!dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP)) return;
  // All that lies between a file's start and any address in it is in that file.
  auto start = reinterpret_cast<uintptr_t>(info.dli_fbase);
  bool isSameFile = loaded == last.librariesLoaded && start == last.start;
  last = {start, reinterpret_cast<uintptr_t>(address) - start + 1, loaded};
  if (isSameFile) return;
  for (const Quirk& quirk : kQuirks) apply(quirk, *object);
} catch (const std::exception&) {
  return;  // A file that cannot be read cannot be recognised.
}

}  // namespace ferry::cudart
