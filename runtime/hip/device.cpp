#include <bit>

#include "runtime/hip/hip.h"
#include "runtime/hip/kernel.h"
#include "runtime/hip/memory.h"
#include "runtime/hip/properties.h"
#include "runtime/hip/queue.h"
#include "support/error.h"

namespace ferry::runtime::hip {
namespace {

struct PhysicalMemory final : runtime::PhysicalMemory {
  int file() override {
    int exported = -1;
    if (descriptor) return descriptor.get();
    HIP_CALL(hipMemExportToShareableHandle, &exported, handle.get(), kHandleIsFile, 0);
    descriptor = Descriptor(exported);
    return exported;
  }

  Descriptor descriptor;  // An import's stays open, since some releases read it only when access is granted.
  Owned<MemoryHandle, &Api::hipMemRelease> handle;
};

class Device final : public runtime::Device {
 public:
  explicit Device(int ordinal) : ordinal_(ordinal), info_(readProperties(ordinal)) {}

  const DeviceInfo& info() const override { return info_; }

  Address allocate(MemoryKind kind, uint64_t bytes) override { return memory_.allocate(kind, bytes); }
  void free(MemoryKind kind, Address address) override { memory_.free(kind, address); }
  void releaseFreedMemory() override { memory_.releaseIfIdle(); }

  std::optional<uint64_t> freeBytes() override { return memory_.freeBytes(); }

  Address registerHostMemory(void* start, uint64_t bytes) override {
    OnDevice current(ordinal_);
    HIP_CALL(hipHostRegister, start, bytes, kRegisterPortable | kRegisterMapped);
    void* onDevice = nullptr;
    Result result = api.hipHostGetDevicePointer(&onDevice, start, 0);
    if (result != kSuccess) api.hipHostUnregister(start);
    check(result, "hipHostGetDevicePointer");
    return addressOf(onDevice);
  }

  void unregisterHostMemory(void* start) override {
    OnDevice current(ordinal_);
    HIP_CALL(hipHostUnregister, start);
  }

  Address reserveAddresses(uint64_t bytes, Address hint) override {
    OnDevice current = forVirtualMemory();
    void* start = nullptr;
    HIP_CALL(hipMemAddressReserve, &start, bytes, info_.virtualMemoryGranularity, pointer(hint), 0);
    return addressOf(start);
  }

  void releaseAddresses(Address start, uint64_t bytes) override {
    OnDevice current = forVirtualMemory();
    HIP_CALL(hipMemAddressFree, pointer(start), bytes);
  }

  std::unique_ptr<runtime::PhysicalMemory> createPhysicalMemory(uint64_t bytes, bool exportable) override {
    OnDevice current = forVirtualMemory();
    AllocationProperties properties{.exportTypes = exportable ? kHandleIsFile : 0, .location = {.device = ordinal_}};
    auto memory = std::make_unique<PhysicalMemory>();
    HIP_CALL(hipMemCreate, Into(memory->handle), bytes, &properties, 0);
    return memory;
  }

  void map(Address start, uint64_t bytes, runtime::PhysicalMemory& memory) override {
    OnDevice current = forVirtualMemory();
    HIP_CALL(hipMemMap, pointer(start), bytes, 0, static_cast<PhysicalMemory&>(memory).handle.get(), 0);
  }

  void setAccess(Address start, uint64_t bytes, PageAccess access) override {
    OnDevice current = forVirtualMemory();
    AccessDescription description{.location = {.device = ordinal_},
                                  .flags = access == PageAccess::ReadWrite ? kAccessReadWrite
                                           : access == PageAccess::Read    ? kAccessRead
                                                                           : kAccessNone};
    HIP_CALL(hipMemSetAccess, pointer(start), bytes, &description, 1);
  }

  void unmap(Address start, uint64_t bytes) override {
    OnDevice current = forVirtualMemory();
    HIP_CALL(hipMemUnmap, pointer(start), bytes);
  }

  ExportedMemory exportMemory(Address start) override {
    OnDevice current(ordinal_);
    IpcHandle handle{};
    HIP_CALL(hipIpcGetMemHandle, &handle, pointer(start));
    return {std::bit_cast<decltype(ExportedMemory::handle)>(handle)};
  }

  Address importMemory(const ExportedMemory& exported) override {
    OnDevice current(ordinal_);
    void* start = nullptr;
    HIP_CALL(hipIpcOpenMemHandle, &start, std::bit_cast<IpcHandle>(exported.handle),
             lazyPeerAccessIn(runtimeVersion() / kMajor));
    return addressOf(start);
  }

  void closeImport(Address start) override {
    OnDevice current(ordinal_);
    HIP_CALL(hipIpcCloseMemHandle, pointer(start));
  }

  bool sharesPhysicalMemory() override {
    return info_.virtualMemoryGranularity && runtimeVersion() >= 6 * kMajor + 3 * kMinor;
  }

  // HIP 6 takes the descriptor's address. HIP 7.1 corrected that to its value (rocm-systems pull request 759).
  std::unique_ptr<runtime::PhysicalMemory> importPhysicalMemory(Descriptor file, uint64_t) override {
    OnDevice current = forVirtualMemory();
    int number = file.get();
    auto memory = std::make_unique<PhysicalMemory>();
    memory->descriptor = std::move(file);
    HIP_CALL(hipMemImportFromShareableHandle, Into(memory->handle),
             runtimeVersion() < 7 * kMajor + kMinor ? &number : pointer(number), kHandleIsFile);
    return memory;
  }

  bool canReach(const runtime::Device& other) const override {
    int can = false;
    if (const auto* peer = dynamic_cast<const Device*>(&other))
      HIP_CALL(hipDeviceCanAccessPeer, &can, ordinal_, peer->ordinal_);
    return can;
  }

  // The application may be using HIP too.
  void reach(runtime::Device& peer) override {
    OnDevice current(ordinal_);
    const Result result = api.hipDeviceEnablePeerAccess(static_cast<Device&>(peer).ordinal_, 0);
    if (result != kPeerAccessAlreadyEnabled) check(result, "hipDeviceEnablePeerAccess");
  }

  std::unique_ptr<runtime::Kernel> load(std::string_view code, const abi::KernelLayout& layout) override {
    return std::make_unique<Kernel>(ordinal_, info_, code, layout);
  }

  std::unique_ptr<runtime::Kernel> loadNative(std::string_view binary, const abi::KernelLayout& layout) override {
    return load(binary, layout);
  }

  std::unique_ptr<runtime::Queue> createQueue(int priority) override {
    return std::make_unique<Queue>(*this, ordinal_, events_, priority);
  }

  // HIP shares a few hardware queues among the streams of each priority, and no CUDA stream has the low one.
  std::unique_ptr<runtime::Queue> createSideQueue() override { return createQueue(-1); }

 private:
  // Without the capability, the functions may be missing too.
  OnDevice forVirtualMemory() const {
    if (!info_.virtualMemoryGranularity) {
      fail(Failure::Unsupported, "{} has no virtual memory management with {}", info_.name, info_.runtime);
    }
    return OnDevice(ordinal_);
  }

  int ordinal_;
  DeviceInfo info_;
  Memory memory_{ordinal_, info_.memoryBytes};
  EventSupply events_{ordinal_};
};

}  // namespace

void findDevices(const VendorLibrary& library, Discovery& found) {
  start(library);
  if (!deviceCount()) fail(Failure::NoDevice, "HIP lists no device");
  for (int ordinal = 0; ordinal < deviceCount(); ++ordinal) {
    try {
      found.devices.push_back(std::make_unique<Device>(ordinal));
    } catch (const Error& error) {
      found.absences.emplace_back(error.what());
    }
  }
}

}  // namespace ferry::runtime::hip
