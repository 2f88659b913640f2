#include "libraries/redirect/jit_link.h"

#include <pthread.h>

#include <array>
#include <new>
#include <span>
#include <utility>

#include "libraries/redirect/cubin.h"
#include "libraries/redirect/mapping.h"
#include "libraries/redirect/patching.h"

namespace ferry::redirect {
namespace {

// Of nvJitLink.h.
using Handle = void*;
using Result = int;
constexpr Result kSuccess = 0, kInternalError = 6;
constexpr int kCubinInput = 1, kPtxInput = 2, kArchiveInput = 6;

struct Calls {
  Result (*create)(Handle*, uint32_t, const char**);
  Result (*destroy)(Handle*);
  Result (*addData)(Handle, int, const void*, size_t, const char*);
  Result (*addFile)(Handle, int, const char*);
  Result (*complete)(Handle);
  Result (*getCubinSize)(Handle, size_t*);
  Result (*getCubin)(Handle, void*);
  Result (*getPtxSize)(Handle, size_t*);
  Result (*getPtx)(Handle, void*);
};

// LTO-IR has no PTX until it is linked, and a link gives either PTX or a cubin. So with -lto there is a second link,
// the twin, whose PTX stands for the inputs that may hold LTO-IR.
struct Link {
  Handle handle, twin;
  Link* next;
  Bytes sources, twinsSources, cubin;
};

pthread_mutex_t linksMutex = PTHREAD_MUTEX_INITIALIZER;
Link* links = nullptr;

// Calls `use` with the pointer in the list that leads to the handle's link, or with the null one at its end.
auto withPlaceOf(Handle handle, auto use) {
  pthread_mutex_lock(&linksMutex);
  Link** place = &links;
  while (*place && (*place)->handle != handle) place = &(*place)->next;
  Link* result = use(*place);
  pthread_mutex_unlock(&linksMutex);
  return result;
}

Link* findLink(Handle handle) {
  return withPlaceOf(handle, [](Link* link) { return link; });
}

// Gives `use` what a pair of calls writes. False if they fail.
bool readOutput(Handle handle, auto getSize, auto get, auto use) {
  size_t size = 0;
  char* bytes = getSize(handle, &size) == kSuccess ? static_cast<char*>(std::malloc(size)) : nullptr;
  const bool isRead = bytes && get(handle, bytes) == kSuccess;
  if (isRead) use(std::string_view(bytes, size));
  std::free(bytes);
  return isRead;
}

Handle createTwin(const Calls& nvidia, std::span<const char*> options) {
  const auto has = [&](std::string_view name) { return std::ranges::count(options, name); };
  Handle twin = nullptr;
  if (!has("-lto") || has("-ptx")) return twin;
  auto** more = static_cast<const char**>(alloca((options.size() + 1) * sizeof(char*)));
  *std::ranges::copy(options, more).out = "-ptx";
  if (nvidia.create(&twin, options.size() + 1, more) != kSuccess && twin) nvidia.destroy(&twin);
  return twin;
}

// `add` gives the input to one of NVIDIA's links, as a type.
Result addInput(Handle handle, int type, std::string_view bytes, auto add) {
  if (type == kCubinInput && isPtx(bytes)) type = kPtxInput;  // What NVRTC gives for a cubin, under Ferry.
  const Result result = add(handle, type);
  Link* link = findLink(handle);
  if (result != kSuccess || !link) return result;
  const bool isTwins = link->twin && !isPtx(bytes) && !isCubin(bytes) && add(link->twin, type) == kSuccess;
  if (type != kArchiveInput) addSource(isTwins ? link->twinsSources : link->sources, bytes);
  return result;
}

// What stands in for one library's calls.
template <size_t Library>
struct Hooks {
  static inline Calls nvidia;

  static Result create(Handle* handle, uint32_t count, const char** options) {
    const Result result = nvidia.create(handle, count, options);
    if (result != kSuccess) return result;
    void* room = std::malloc(sizeof(Link));
    if (!room) return kInternalError;
    Link* link = new (room) Link{*handle, createTwin(nvidia, {options, count})};
    withPlaceOf(*handle, [&](Link*& end) { return end = link; });
    return result;
  }

  static Result destroy(Handle* handle) {
    const auto unlist = [](Link*& link) { return link ? std::exchange(link, link->next) : nullptr; };
    if (Link* link = handle ? withPlaceOf(*handle, unlist) : nullptr) {
      if (link->twin) nvidia.destroy(&link->twin);
      link->~Link();
      std::free(link);
    }
    return nvidia.destroy(handle);
  }

  static Result addData(Handle handle, int type, const void* data, size_t size, const char* name) {
    return addInput(handle, type, {static_cast<const char*>(data), data ? size : 0},
                    [&](Handle to, int as) { return nvidia.addData(to, as, data, size, name); });
  }

  static Result addFile(Handle handle, int type, const char* path) {
    return addInput(handle, type, Mapping(path ? path : "").bytes(),
                    [&](Handle to, int as) { return nvidia.addFile(to, as, path); });
  }

  static Result complete(Handle handle) {
    const Result result = nvidia.complete(handle);
    Link* link = findLink(handle);
    if (result != kSuccess || !link || !link->cubin.view().empty()) return result;
    const bool hasPtx = link->twin && nvidia.complete(link->twin) == kSuccess &&
                        readOutput(link->twin, nvidia.getPtxSize, nvidia.getPtx,
                                   [&](std::string_view ptx) { addSource(link->sources, ptx); });
    if (!hasPtx) link->sources.add(link->twinsSources.view());
    readOutput(handle, nvidia.getCubinSize, nvidia.getCubin,
               [&](std::string_view cubin) { addCubinWithSources(link->cubin, cubin, link->sources.view()); });
    return result;
  }

  static std::string_view cubinOf(Handle handle) {
    Link* link = findLink(handle);
    return link ? link->cubin.view() : "";
  }

  static Result getCubinSize(Handle handle, size_t* size) {
    const std::string_view cubin = cubinOf(handle);
    if (cubin.empty() || !size) return nvidia.getCubinSize(handle, size);
    *size = cubin.size();
    return kSuccess;
  }

  static Result getCubin(Handle handle, void* output) {
    const std::string_view cubin = cubinOf(handle);
    if (cubin.empty() || !output) return nvidia.getCubin(handle, output);
    std::memcpy(output, cubin.data(), cubin.size());
    return kSuccess;
  }

  // The symbols are pointed at the hooks before anything is bound to them, and the library's code stays as it is.
  static const char* install(const link_map& object, const ElfView& file) {
    const Elf64_Shdr table = file.findSection(SHT_DYNSYM);
    auto* loaded = reinterpret_cast<Elf64_Sym*>(object.l_addr + table.sh_addr);
    const auto hook = [&]<class Function>(std::string_view call, Function& original, Function replacement) {
      for (size_t index = 0; const ElfView::Symbol& symbol : file.symbols(SHT_DYNSYM)) {
        Elf64_Sym& entry = loaded[index++];
        // Each also has a name for each release of the header, such as __nvJitLinkCreate_13_0.
        std::string_view name = symbol.name;
        if (name.starts_with("__")) name.remove_prefix(2);
        if (!name.starts_with(call) || (name.size() > call.size() && name[call.size()] != '_')) continue;
        original = reinterpret_cast<Function>(object.l_addr + symbol.st_value);
        if (replacement) entry.st_value = reinterpret_cast<uintptr_t>(replacement) - object.l_addr;
      }
    };
    return whileWritable(object.l_addr + table.sh_addr, object.l_addr + table.sh_addr + table.sh_size, [&] {
      hook("nvJitLinkCreate", nvidia.create, create);
      hook("nvJitLinkDestroy", nvidia.destroy, destroy);
      hook("nvJitLinkAddData", nvidia.addData, addData);
      hook("nvJitLinkAddFile", nvidia.addFile, addFile);
      hook("nvJitLinkComplete", nvidia.complete, complete);
      hook("nvJitLinkGetLinkedCubinSize", nvidia.getCubinSize, getCubinSize);
      hook("nvJitLinkGetLinkedCubin", nvidia.getCubin, getCubin);
      hook("nvJitLinkGetLinkedPtxSize", nvidia.getPtxSize, {});
      hook("nvJitLinkGetLinkedPtx", nvidia.getPtx, {});
    });
  }
};

}  // namespace

void keepSourcesOfLinks(const link_map& object, const ElfView& file) {
  if (!hasSonameLike(file, "libnvJitLink")) return;
  // A process may hold CUDA 12's and CUDA 13's, or one under several names. The loader's lock guards the count.
  constexpr std::array kInstallers{Hooks<0>::install, Hooks<1>::install, Hooks<2>::install, Hooks<3>::install};
  static size_t loaded = 0;
  if (const char* obstacle = kInstallers[loaded++ % kInstallers.size()](object, file))
    dprintf(STDERR_FILENO, "ferry: cubins from %s will not load: %s\n", object.l_name, obstacle);
}

}  // namespace ferry::redirect
