#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <ranges>

#include "runtime/level_zero/extensions.h"
#include "runtime/level_zero/host_imports.h"
#include "runtime/level_zero/kernel.h"
#include "runtime/level_zero/level_zero.h"
#include "runtime/level_zero/peers.h"
#include "runtime/level_zero/physical_memory.h"
#include "runtime/level_zero/queue.h"
#include "support/error.h"

namespace ferry::runtime::level_zero {
namespace {

class Device final : public runtime::Device {
 public:
  Device(ze_driver_handle_t driver, SharedContext context, ze_device_handle_t device)
      : context_(driver, std::move(context), device) {}

  const DeviceInfo& info() const override { return context_.properties().info; }

  Address allocate(MemoryKind kind, uint64_t bytes) override {
    Context::Memory memory = context_.allocate(kind, bytes);
    if (kind == MemoryKind::Device) peers_.addAllocation(memory.get(), bytes);
    return addressOf(memory.release());
  }

  void free(MemoryKind, Address address) override {
    peers_.removeAllocation(pointer(address));
    ZE_CALL(zeMemFree, context_.handle(), pointer(address));
  }

  // It counts what the driver has taken for this process, its own needs included. For other processes the driver keeps
  // a margin: it reports less memory than the GPU has.
  std::optional<uint64_t> freeBytes() override {
    UsableMemoryProperties usable;
    ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, &usable};
    const bool isKnown = api.zeDeviceGetProperties(context_.device(), &properties) == ZE_RESULT_SUCCESS &&
                         usable.bytes != usable.kUnknown;
    return isKnown ? std::optional(usable.bytes) : std::nullopt;
  }

  Address registerHostMemory(void* start, uint64_t bytes) override {
    return context_.properties().reachesSystemMemory || imports_.add(addressOf(start), bytes) ? addressOf(start) : 0;
  }

  void unregisterHostMemory(void* start) override { imports_.remove(addressOf(start)); }

  Address reserveAddresses(uint64_t bytes, Address hint) override {
    void* start = nullptr;
    ZE_CALL(zeVirtualMemReserve, context_.handle(), pointer(hint), bytes, &start);
    return addressOf(start);
  }

  void releaseAddresses(Address start, uint64_t bytes) override {
    ZE_CALL(zeVirtualMemFree, context_.handle(), pointer(start), bytes);
  }

  std::unique_ptr<runtime::PhysicalMemory> createPhysicalMemory(uint64_t bytes, bool exportable) override {
    return std::make_unique<PhysicalMemory>(context_, bytes, exportable);
  }

  void map(Address start, uint64_t bytes, runtime::PhysicalMemory& memory) override {
    std::scoped_lock lock(mutex_);
    if (!context_.properties().mapsMemoryTwice && std::ranges::count(mappings_ | std::views::values, &memory)) {
      fail(Failure::Unsupported, "{} cannot map one allocation at two addresses", info().name);
    }
    ZE_CALL(zeVirtualMemMap, context_.handle(), pointer(start), bytes, static_cast<PhysicalMemory&>(memory).handle(), 0,
            ZE_MEMORY_ACCESS_ATTRIBUTE_NONE);
    mappings_[start] = &memory;
  }

  void setAccess(Address start, uint64_t bytes, PageAccess access) override {
    // A mapping has one protection for all devices.
    if (std::scoped_lock lock(mutex_); !mappings_.contains(start)) {
      if (access != PageAccess::None)
        ZE_CALL(zeContextMakeMemoryResident, context_.handle(), context_.device(), pointer(start), bytes);
      return;
    }
    ZE_CALL(zeVirtualMemSetAccessAttribute, context_.handle(), pointer(start), bytes,
            access == PageAccess::ReadWrite ? ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE
            : access == PageAccess::Read    ? ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY
                                            : ZE_MEMORY_ACCESS_ATTRIBUTE_NONE);
  }

  void unmap(Address start, uint64_t bytes) override {
    std::scoped_lock lock(mutex_);
    ZE_CALL(zeVirtualMemUnmap, context_.handle(), pointer(start), bytes);
    mappings_.erase(mappings_.lower_bound(start), mappings_.lower_bound(start + bytes));
  }

  ExportedMemory exportMemory(Address start) override {
    ze_ipc_mem_handle_t handle{};
    ZE_CALL(zeMemGetIpcHandle, context_.handle(), pointer(start), &handle);
    return {std::bit_cast<decltype(ExportedMemory::handle)>(handle), std::bit_cast<IntelIpcHandle>(handle).file};
  }

  // The driver uses the descriptor that it is given only if the handle names no process (26.09 to 26.14), or if the
  // number is not the exporter's (26.18 on). Otherwise it takes that number from the exporter.
  Address importMemory(const ExportedMemory& exported) override {
    auto handle = std::bit_cast<IntelIpcHandle>(exported.handle);
    const Descriptor copy(fcntl(exported.file, F_DUPFD_CLOEXEC, 0));
    handle.file = exported.file == handle.file ? copy.get() : exported.file;
    handle.process = 0;
    void* start = nullptr;
    ZE_CALL(zeMemOpenIpcHandle, context_.handle(), context_.device(), std::bit_cast<ze_ipc_mem_handle_t>(handle), 0,
            &start);
    return addressOf(start);
  }

  void closeImport(Address start) override { ZE_CALL(zeMemCloseIpcHandle, context_.handle(), pointer(start)); }

  bool sharesPhysicalMemory() override {
    std::scoped_lock lock(mutex_);
    if (!sharesPhysicalMemory_) sharesPhysicalMemory_ = PhysicalMemory::isShareable(context_);
    return sharesPhysicalMemory_.value_or(false);
  }

  std::unique_ptr<runtime::PhysicalMemory> importPhysicalMemory(Descriptor file, uint64_t bytes) override {
    return std::make_unique<PhysicalMemory>(context_, bytes, std::move(file));
  }

  bool canReach(const runtime::Device& other) const override {
    const auto* peer = dynamic_cast<const Device*>(&other);
    ze_bool_t can = false;
    if (peer && peer->context_.handle() == context_.handle())
      ZE_CALL(zeDeviceCanAccessPeer, context_.device(), peer->context_.device(), &can);
    return can;
  }

  void reach(runtime::Device& peer) override { static_cast<Device&>(peer).peers_.addPeer(context_.device()); }

  std::unique_ptr<runtime::Kernel> load(std::string_view code, const abi::KernelLayout& layout) override {
    return std::make_unique<Kernel>(context_, ZE_MODULE_FORMAT_IL_SPIRV, code, layout);
  }

  std::unique_ptr<runtime::Kernel> loadNative(std::string_view binary, const abi::KernelLayout& layout) override {
    return std::make_unique<Kernel>(context_, ZE_MODULE_FORMAT_NATIVE, binary, layout);
  }

  std::unique_ptr<runtime::Queue> createQueue(int priority) override {
    return std::make_unique<Queue>(*this, context_, events_, context_.properties().queueGroup, priority);
  }

  std::unique_ptr<runtime::Queue> createSideQueue() override {
    return std::make_unique<Queue>(*this, context_, events_, context_.properties().copyQueueGroup, 0);
  }

 private:
  Context context_;
  EventSupply events_{context_};
  HostImports imports_{context_};
  Peers peers_{context_.handle()};
  std::mutex mutex_;
  std::optional<bool> sharesPhysicalMemory_;
  std::map<Address, runtime::PhysicalMemory*> mappings_;
};

using DeviceHandles = std::vector<std::pair<ze_driver_handle_t, ze_device_handle_t>>;

DeviceHandles enumerate(DeviceType type) {
  ZE_CALL(zeInit, type == DeviceType::Gpu ? ZE_INIT_FLAG_GPU_ONLY : 0);
  uint32_t count = 0;
  ZE_CALL(zeDriverGet, &count, nullptr);
  std::vector<ze_driver_handle_t> drivers(count);
  ZE_CALL(zeDriverGet, &count, drivers.data());

  DeviceHandles result;
  for (ze_driver_handle_t driver : drivers) {
    count = 0;
    ZE_CALL(zeDeviceGet, driver, &count, nullptr);
    std::vector<ze_device_handle_t> devices(count);
    ZE_CALL(zeDeviceGet, driver, &count, devices.data());
    for (ze_device_handle_t device : devices) {
      ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
      ZE_CALL(zeDeviceGetProperties, device, &properties);
      if (properties.type == (type == DeviceType::Gpu ? ZE_DEVICE_TYPE_GPU : ZE_DEVICE_TYPE_CPU)) {
        result.emplace_back(driver, device);
      }
    }
  }
  if (result.empty()) fail(Failure::NoDevice, "Level Zero's drivers list no such device");
  return result;
}

}  // namespace

void findDevices(VendorLibrary loader, DeviceType type, Discovery& found) {
  DeviceHandles handles;
  try {
    resolve(loader);
    handles = enumerate(type);
  } catch (const Error&) {
    loader.close();
    throw;
  }
  std::map<ze_driver_handle_t, SharedContext> contexts;
  for (auto [driver, device] : handles) {
    try {
      SharedContext& context = contexts[driver];
      if (!context) context = createContext(driver);
      found.devices.push_back(std::make_unique<Device>(driver, context, device));
    } catch (const Error& error) {
      found.absences.emplace_back(error.what());
    }
  }
}

}  // namespace ferry::runtime::level_zero
