#include "driver/kernel/library.h"

namespace ferry::driver {

std::shared_ptr<Module> Library::moduleIn(const std::shared_ptr<Context>& context) {
  std::lock_guard lock(mutex_);
  auto module = modules_[context->id].lock();
  if (!module) {
    modules_[context->id] = module = Module::load(context, code);
    module->belongsToLibrary = true;
  }
  return module;
}

std::shared_ptr<LibraryKernel> Library::kernel(const abi::KernelFacts& facts) {
  std::lock_guard lock(mutex_);
  auto kernel = kernels_[&facts].lock();
  if (!kernel) kernels_[&facts] = kernel = publish(std::make_shared<LibraryKernel>(shared_from_this(), facts), this);
  return kernel;
}

void Library::unload() {
  refuseInHostFunction();
  withdraw(*this);
  std::lock_guard lock(mutex_);
  for (const auto& [id, known] : modules_) {
    if (auto module = known.lock()) module->unload();
  }
}

LibraryKernel::LibraryKernel(std::shared_ptr<Library> library, const abi::KernelFacts& facts)
    : library(std::move(library)), facts(facts) {
  for (const auto& device : devices()) {
    settings_.push_back(std::make_shared<KernelSettings>(*device, this->library->code->facts(), facts));
  }
}

std::shared_ptr<Function> LibraryKernel::functionIn(const std::shared_ptr<Context>& context) {
  auto function = library->moduleIn(context)->function(facts);
  function->settings.inherit(settings_[context->device.ordinal()]);
  return function;
}

}  // namespace ferry::driver
