#include "driver/kernel/library.h"

namespace ferry::driver {

std::shared_ptr<Module> Library::moduleIn(const std::shared_ptr<Context>& context) {
  if (std::lock_guard lock(mutex_); auto module = modules_[context->id].lock()) return module;
  // Loading waits for the device, so it takes no lock. Of two threads that race, the second drops its module.
  auto loaded = Module::load(context, code);
  loaded->belongsToLibrary = true;
  std::unique_lock lock(mutex_);
  auto module = modules_[context->id].lock();
  if (!module) modules_[context->id] = module = loaded;
  lock.unlock();
  if (module != loaded) withdraw(*loaded);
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
  std::unique_lock lock(mutex_);
  auto modules = modules_;
  lock.unlock();
  for (const auto& [id, known] : modules) {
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
