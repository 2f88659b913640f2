// Modules, libraries and the linker.
#include <chrono>
#include <cstring>

#include "driver/api/api.h"
#include "driver/kernel/library.h"
#include "support/files.h"

namespace ferry::driver {
namespace {

// The program's arrays of options. Most only tune NVIDIA's compiler; the rest are outputs, which run() fills.
class JitOptions {
 public:
  JitOptions(unsigned count, CUjit_option* names, void** values) {
    require(!count || (names && values), "the options are null");
    for (unsigned i = 0; i < count; ++i) {
      require(static_cast<unsigned>(names[i]) < CU_JIT_NUM_OPTIONS, "an option is unknown");
      switch (names[i]) {
        case CU_JIT_WALL_TIME: wallTime_ = &values[i]; break;
        case CU_JIT_INFO_LOG_BUFFER: info_.buffer = static_cast<char*>(values[i]); break;
        case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES: info_.takeSize(values[i]); break;
        case CU_JIT_ERROR_LOG_BUFFER: errors_.buffer = static_cast<char*>(values[i]); break;
        case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: errors_.takeSize(values[i]); break;
        case CU_JIT_GLOBAL_SYMBOL_COUNT:
          require(!numberIn(values[i]), "symbols cannot be bound to host addresses", CUDA_ERROR_NOT_SUPPORTED);
          break;
        default: break;
      }
    }
  }

  template <class Work>
  auto run(Work work, bool isLinking = false) {
    CompileStalls::Scope stall;
    auto start = std::chrono::steady_clock::now();
    info_.write("");
    try {
      auto result = work();
      errors_.write("");
      milliseconds_ += std::chrono::duration<float, std::milli>(std::chrono::steady_clock::now() - start).count();
      if (wallTime_) std::memcpy(static_cast<void*>(wallTime_), &milliseconds_, sizeof milliseconds_);
      return result;
    } catch (const Error& error) {
      errors_.write(error.what());
      // A caller that reads the log may be trying inputs, of which it does not need all.
      if (errors_.buffer && isLinking && error.failure() == Failure::NoPtx)
        refuse(CUDA_ERROR_NO_BINARY_FOR_GPU, error.what());
      throw;
    }
  }

 private:
  // A number takes the place of a pointer, and only its low half is set.
  static unsigned numberIn(void* value) { return static_cast<unsigned>(addressOf(value)); }

  struct Log {
    char* buffer = nullptr;
    size_t capacity = 0;
    void** size = nullptr;

    void takeSize(void*& value) { capacity = numberIn(value), size = &value; }
    void write(std::string_view text) const {
      if (!buffer || !capacity) return;
      size_t length = text.copy(buffer, capacity - 1);
      buffer[length] = '\0';
      *size = pointerTo(length);
    }
  };

  Log info_, errors_;
  void** wallTime_ = nullptr;
  float milliseconds_ = 0;
};

class Link final : public Handled<CUlinkState> {
 public:
  explicit Link(JitOptions options) : options_(options) {}

  void add(CUjitInputType type, std::string_view image, JitOptions own) {
    require(static_cast<unsigned>(type) < CU_JIT_NUM_INPUT_TYPES, "the input's type is unknown");
    require(type != CU_JIT_INPUT_NVVM, "Ferry links PTX, not NVVM IR", CUDA_ERROR_NOT_SUPPORTED);
    if (type == CU_JIT_INPUT_LIBRARY) {
      archives_.emplace_back(image);
      return;
    }
    auto checked = [&] { return compiler::checkLinkInput(image), std::string(image); };
    inputs_.push_back(own.run([&] { return options_.run(checked, true); }, true));
  }

  std::string& complete() {
    require(!inputs_.empty(), "the link has no input");
    return output_ = options_.run([&] { return compiler::link(inputs_, archives_); });
  }

 private:
  JitOptions options_;
  std::vector<std::string> inputs_, archives_;
  std::string output_;
};

std::string readImage(const char* path) {
  require(path, "the path is null");
  return readFile(path);
}

std::string_view imageAt(const void* image) {
  require(image, "the image is null");
  return compiler::imageAt(image);
}

// A program that loads modules itself may be trying each target in turn, so it gets the answer of the H100 whose
// behaviour Ferry follows. A library, as the runtime loads them, is taken however new it is: a package has no other.
std::shared_ptr<const compiler::Module> loadOlderImage(std::string_view image) {
  using enum compiler::ImageKind;
  constexpr uint32_t kNewestTarget = 90;
  auto module = compiler::loadModule(image);
  const auto kind = compiler::kindOf(image);
  if (uint32_t target = module->facts().architecture; target > kNewestTarget && kind != Linked) {
    fail(kind == Fatbin ? Failure::NoPtx : Failure::InvalidPtx,
         "this PTX is for sm_{}: build it with -arch=compute_{} or older, or load it with cuLibraryLoadData", target,
         kNewestTarget);
  }
  return module;
}

template <class GetImage>
void loadModule(CUmodule* handle, JitOptions options, GetImage image) {
  CUmodule& loaded = required(handle);
  auto context = currentContext();
  loaded = Module::load(context, options.run([&] { return loadOlderImage(image()); }))->handle();
}

template <class GetImage>
void loadLibrary(CUlibrary* handle, JitOptions options, std::span<CUlibraryOption> libraryOptions, GetImage image) {
  CUlibrary& loaded = required(handle);
  for (CUlibraryOption option : libraryOptions)
    require(static_cast<unsigned>(option) < CU_LIBRARY_NUM_OPTIONS, "an option is unknown");
  loaded = publish(std::make_shared<Library>(options.run([&] { return compiler::loadModule(image()); })))->handle();
}

}  // namespace

void api::moduleLoad(CUmodule* module, const char* path) {
  loadModule(module, {0, nullptr, nullptr}, [&] { return readImage(path); });
}

void api::moduleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* names, void** values) {
  loadModule(module, {count, names, values}, [&] { return imageAt(image); });
}

void api::moduleLoadData(CUmodule* module, const void* image) { moduleLoadDataEx(module, image, 0, nullptr, nullptr); }

void api::moduleLoadFatBinary(CUmodule* module, const void* image) { moduleLoadData(module, image); }

void api::moduleUnload(CUmodule handle) {
  auto module = find<Module>(handle);
  require(!module->belongsToLibrary, "the module belongs to a library", CUDA_ERROR_NOT_PERMITTED);
  module->unload();
  module->context->checkHealth();
}

void api::moduleGetLoadingMode(CUmoduleLoadingMode* mode) { required(mode) = CU_MODULE_LAZY_LOADING; }

void api::moduleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  auto module = find<Module>(handle);
  required(function) = module->function(findKernel(module->facts(), name))->handle();
}

void api::moduleGetFunctionCount(unsigned* count, CUmodule module) {
  required(count) = static_cast<unsigned>(find<Module>(module)->facts().kernels.size());
}

void api::moduleEnumerateFunctions(CUfunction* functions, unsigned count, CUmodule handle) {
  auto module = find<Module>(handle);
  auto outputs = requiredArray(functions, std::min<size_t>(count, module->facts().kernels.size()));
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = module->function(module->facts().kernels[i])->handle();
}

void api::moduleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  find<Module>(module)->getGlobal(name, address, bytes);
}

void api::libraryLoadData(CUlibrary* library, const void* image, CUjit_option* names, void** values, unsigned count,
                          CUlibraryOption* libraryOptions, void**, unsigned libraryOptionCount) {
  loadLibrary(library, {count, names, values}, requiredArray(libraryOptions, libraryOptionCount),
              [&] { return imageAt(image); });
}

void api::libraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* names, void** values, unsigned count,
                              CUlibraryOption* libraryOptions, void**, unsigned libraryOptionCount) {
  loadLibrary(library, {count, names, values}, requiredArray(libraryOptions, libraryOptionCount),
              [&] { return readImage(path); });
}

void api::libraryUnload(CUlibrary library) { find<Library>(library)->unload(); }

void api::libraryGetKernel(CUkernel* kernel, CUlibrary handle, const char* name) {
  auto library = find<Library>(handle);
  required(kernel) = library->kernel(findKernel(library->code->facts(), name))->handle();
}

void api::libraryGetKernelCount(unsigned* count, CUlibrary library) {
  required(count) = static_cast<unsigned>(find<Library>(library)->code->facts().kernels.size());
}

void api::libraryEnumerateKernels(CUkernel* kernels, unsigned count, CUlibrary handle) {
  auto library = find<Library>(handle);
  const auto& all = library->code->facts().kernels;
  auto outputs = requiredArray(kernels, std::min<size_t>(count, all.size()));
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = library->kernel(all[i])->handle();
}

void api::libraryGetModule(CUmodule* module, CUlibrary library) {
  required(module) = find<Library>(library)->moduleIn(currentContext())->handle();
}

void api::libraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  find<Library>(library)->moduleIn(currentContext())->getGlobal(name, address, bytes);
}

void api::libraryGetManaged(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  require(findVariable(find<Library>(library)->code->facts(), name).kind == abi::VariableFacts::Kind::Managed,
          "the variable is not managed", CUDA_ERROR_NOT_FOUND);
  libraryGetGlobal(address, bytes, library, name);
}

void api::linkCreate(unsigned count, CUjit_option* names, void** values, CUlinkState* handle) {
  CUlinkState& created = required(handle);
  currentContext();
  created = publish(std::make_shared<Link>(JitOptions(count, names, values)))->handle();
}

void api::linkAddData(CUlinkState link, CUjitInputType type, void* data, size_t bytes, const char*, unsigned count,
                      CUjit_option* names, void** values) {
  JitOptions own(count, names, values);
  require(data && bytes, "the input is null or empty");
  find<Link>(link)->add(type, {static_cast<const char*>(data), bytes}, own);
}

void api::linkAddFile(CUlinkState link, CUjitInputType type, const char* path, unsigned count, CUjit_option* names,
                      void** values) {
  find<Link>(link)->add(type, readImage(path), JitOptions(count, names, values));
}

void api::linkComplete(CUlinkState link, void** image, size_t* bytes) {
  std::string& output = find<Link>(link)->complete();
  required(image) = output.data();
  setIfWanted(bytes, output.size() + 1);  // With its NUL, so that a copy ends where the image does.
}

void api::linkDestroy(CUlinkState link) { withdraw(*find<Link>(link)); }

}  // namespace ferry::driver
