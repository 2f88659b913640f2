#include "libraries/cudart/registry.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <utility>
#include <vector>

#include "libraries/cudart/advice.h"
#include "libraries/cudart/context.h"
#include "libraries/cudart/entry.h"
#include "libraries/cudart/fat_binary.h"
#include "libraries/cudart/quirks.h"
#include "support/format.h"
#include "support/log.h"

namespace ferry::cudart {
namespace {

struct Module;

struct Symbol {
  Module& module;
  const char* name;
  size_t size;                             // Of a managed variable.
  std::atomic<CUkernel> kernel = nullptr;  // Once used.
};

// By address on the host. Several modules may hold one template's instance: the first that is still there serves.
using Symbols = std::multimap<const void*, Symbol>;

// A managed variable has no shadow on the host, but a pointer through which host code reaches it.
void*& hostPointerOf(const Symbols::value_type& managed) {
  return *static_cast<void**>(const_cast<void*>(managed.first));
}

struct Module {
  const void* wrapper;
  std::vector<Symbols::iterator> kernels, variables, managed;

  std::mutex loading;  // Only those who need this module before it is loaded wait here.
  std::atomic<CUlibrary> library = nullptr;
  int managedDevice = cudaInvalidDeviceId;  // Whose managed variables the host sees.
  cudaError_t failure = cudaSuccess;        // Of the image itself, which another try would only repeat.
};

struct Registry {
  std::shared_mutex mutex;  // Never held across a call of the driver, which may load, compile or wait.
  std::map<const Module*, std::shared_ptr<Module>> modules;
  Symbols kernels, variables, managed;
  std::atomic<bool> exiting = false;
};

Registry& registry() {
  static Registry& instance = *new Registry;  // Never destroyed: modules unregister during exit.
  return instance;
}

// Counts the modules that have gone, whose stubs' addresses another library may now have.
std::atomic<uint64_t> generation = 0;

// A direct-mapped cache in each thread, so that a launch takes no lock and writes no shared cache line. It is a plain
// array because static destructors launch kernels after a thread's objects have been destroyed.
struct KernelCache {
  static constexpr int kIndexBits = 6;
  struct Line {
    const void* entry;
    CUkernel kernel;
  };

  Line& lineOf(const void* entry) {
    if (uint64_t now = generation.load(std::memory_order_acquire); filledIn != now) *this = {.filledIn = now};
    // Fibonacci hashing: stubs lie at regular distances, so their low bits would collide.
    return lines[reinterpret_cast<uintptr_t>(entry) * 0x9e3779b97f4a7c15 >> (64 - kIndexBits)];
  }

  uint64_t filledIn;
  std::array<Line, 1 << kIndexBits> lines;
};
thread_local KernelCache kernelCache;

Symbol* findSymbol(Symbols& symbols, const void* host) {
  std::shared_lock lock(registry().mutex);
  auto found = symbols.lower_bound(host);
  return found != symbols.end() && found->first == host ? &found->second : nullptr;
}

// As a symbol, a managed variable goes by its own address.
Symbol* findManagedAt(const void* address) {
  std::shared_lock lock(registry().mutex);
  for (auto& variable : registry().managed) {
    if (address && hostPointerOf(variable) == address) return &variable.second;
  }
  return nullptr;
}

Symbols::iterator addSymbol(Symbols& symbols, const void* host, Module& module, const char* name, size_t size = 0) {
  std::lock_guard lock(registry().mutex);
  return symbols.emplace(std::piecewise_construct, std::tuple(host), std::forward_as_tuple(module, name, size));
}

void registerKernel(Module* module, const void* entry, const char*, const char* name) {
  module->kernels.push_back(addSymbol(registry().kernels, entry, *module, name));
}

void registerVariable(Module* module, const void* shadow, const char*, const char* name) {
  module->variables.push_back(addSymbol(registry().variables, shadow, *module, name));
}

void registerManagedVariable(Module* module, void** hostPointer, const char*, const char* name, int, size_t size) {
  module->managed.push_back(addSymbol(registry().managed, static_cast<void*>(hostPointer), *module, name, size));
}

void bindManagedVariable(const Symbols::value_type& variable, CUlibrary library) {
  check(forward(cuLibraryGetManaged, &hostPointerOf(variable), nullptr, library, variable.second.name));
}

bool isFaultOfImage(cudaError_t error) {
  return error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidKernelImage ||
         error == cudaErrorInvalidPtx || error == cudaErrorUnsupportedPtxVersion;
}

CUlibrary load(Module& module) {
  if (CUlibrary loaded = module.library) return loaded;
  std::lock_guard lock(module.loading);
  if (module.library) return module.library;
  require(module.failure == cudaSuccess, module.failure);
  try {
    CUlibrary library = loadFatBinary(module.wrapper);
    for (auto variable : module.managed) bindManagedVariable(*variable, library);
    module.managedDevice = currentDevice();
    module.library = library;
  } catch (cudaError_t error) {
    if (isFaultOfImage(error)) module.failure = error;
    if (error == cudaErrorNoKernelImageForDevice) adviseOnMissingPtx(module.wrapper);
    throw;
  }
  // Runs before the handler that unregisters this module, which is older.
  std::atexit([] { registry().exiting = true; });
  return module.library;
}

Module* registerModule(const void* wrapper) {
  applyQuirks(wrapper);
  auto module = std::make_shared<Module>(wrapper);
  std::lock_guard lock(registry().mutex);
  return registry().modules.emplace(module.get(), module).first->second.get();
}

void finishRegistration(Module*) {}

void unregisterModule(Module* module) {
  // At exit, other handlers may still launch its kernels, and unloading would only cost time.
  if (registry().exiting) return;
  std::shared_ptr<Module> owner;
  {
    std::lock_guard loading(module->loading);
    std::lock_guard lock(registry().mutex);
    for (auto kernel : module->kernels) registry().kernels.erase(kernel);
    for (auto variable : module->variables) registry().variables.erase(variable);
    for (auto variable : std::exchange(module->managed, {})) registry().managed.erase(variable);
    owner = std::move(registry().modules.extract(module).mapped());
    ++generation;
  }
  if (CUlibrary library = module->library) cuLibraryUnload(library);
}

// Host code calls this before it first touches a managed variable, and goes on whatever the result. So if the module
// cannot be loaded, its variables get plain memory: the program then lives to see a launch fail.
char initializeModule(Module* module) {
  cudaError_t status = enter(Needs::Context, [&] { return load(*module), CUDA_SUCCESS; });
  if (status == cudaSuccess) return true;
  log(LogLevel::Error, format("cannot set up the program's __managed__ variables: {}", cudaGetErrorString(status)));
  std::lock_guard lock(module->loading);
  for (auto variable : module->managed) {
    void*& address = hostPointerOf(*variable);
    if (!address) address = mmap(nullptr, variable->second.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  }
  return false;
}

}  // namespace

CUkernel cachedKernel(const void* entry) {
  const KernelCache::Line& line = kernelCache.lineOf(entry);
  return line.entry == entry ? line.kernel : nullptr;
}

CUkernel findKernel(const void* entry) {
  if (CUkernel cached = cachedKernel(entry)) return cached;
  Symbol* symbol = findSymbol(registry().kernels, entry);
  if (!symbol) return nullptr;
  CUkernel kernel = symbol->kernel;
  if (!kernel) {
    CUresult result = cuLibraryGetKernel(&kernel, load(symbol->module), symbol->name);
    require(result != CUDA_ERROR_NOT_FOUND, cudaErrorInvalidDeviceFunction);
    check(result);
    symbol->kernel = kernel;
  }
  kernelCache.lineOf(entry) = {entry, kernel};
  return kernel;
}

CUfunction findFunction(const void* entry) {
  require(entry, cudaErrorInvalidDeviceFunction);
  CUkernel kernel = findKernel(entry);
  CUfunction function;
  CUresult result = cuKernelGetFunction(&function, kernel ? kernel : std::bit_cast<CUkernel>(entry));
  if (!kernel && result == CUDA_ERROR_INVALID_HANDLE) return std::bit_cast<CUfunction>(entry);
  check(result);
  return function;
}

const void* findEntry(CUfunction function) {
  std::vector<std::pair<const void*, CUkernel>> used;
  {
    std::shared_lock lock(registry().mutex);
    for (const auto& [entry, symbol] : registry().kernels) {
      if (CUkernel kernel = symbol.kernel) used.emplace_back(entry, kernel);
    }
  }
  for (auto [entry, kernel] : used) {
    CUfunction candidate;
    if (cuKernelGetFunction(&candidate, kernel) == CUDA_SUCCESS && candidate == function) return entry;
  }
  return function;
}

DeviceRange findVariable(const void* shadow) {
  Symbol* symbol = findSymbol(registry().variables, shadow);
  if (!symbol) symbol = findManagedAt(shadow);
  require(symbol, cudaErrorInvalidSymbol);
  DeviceRange range;
  CUlibrary library = load(symbol->module);
  CUresult result = cuLibraryGetGlobal(&range.address, &range.size, library, symbol->name);
  if (result == CUDA_ERROR_NOT_FOUND) result = cuLibraryGetManaged(&range.address, &range.size, library, symbol->name);
  require(result != CUDA_ERROR_NOT_FOUND, cudaErrorInvalidSymbol);
  check(result);
  return range;
}

void registerShadow(void* module, const void* shadow, const char* name) {
  registerVariable(static_cast<Module*>(module), shadow, name, name);
}

std::optional<ModuleSymbol> findShadow(const void* shadow) {
  Symbol* symbol = findSymbol(registry().variables, shadow);
  if (!symbol) return std::nullopt;
  ModuleSymbol found{.name = symbol->name};
  check(cuLibraryGetModule(&found.module, load(symbol->module)));
  return found;
}

void renewManagedVariables(int device) {
  std::vector<std::shared_ptr<Module>> loaded;
  {
    std::shared_lock lock(registry().mutex);
    for (const auto& [address, module] : registry().modules) {
      if (module->library) loaded.push_back(module);
    }
  }
  for (const auto& module : loaded) {
    std::lock_guard loading(module->loading);
    if (module->managedDevice != device || module->managed.empty()) continue;
    bindContext();
    for (auto variable : module->managed) bindManagedVariable(*variable, module->library);
  }
}

// The hooks that nvcc and clang call (crt/host_runtime.h). Their further arguments repeat what the module says.
FERRY_EXPORT(__cudaRegisterFatBinary, registerModule)
FERRY_EXPORT(__cudaRegisterFatBinaryEnd, finishRegistration)
FERRY_EXPORT(__cudaUnregisterFatBinary, unregisterModule)
FERRY_EXPORT(__cudaRegisterFunction, registerKernel)
FERRY_EXPORT(__cudaRegisterVar, registerVariable)
FERRY_EXPORT(__cudaRegisterManagedVar, registerManagedVariable)
FERRY_EXPORT(__cudaInitModule, initializeModule)

}  // namespace ferry::cudart
