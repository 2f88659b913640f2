#include "virtual_gpu/xe/drm/device_file.h"

#include <drm/xe_drm.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <mutex>
#include <span>
#include <system_error>

#include "virtual_gpu/xe/device/address_space.h"
#include "virtual_gpu/xe/drm/buffers.h"
#include "virtual_gpu/xe/drm/queries.h"
#include "virtual_gpu/xe/drm/refusal.h"
#include "virtual_gpu/xe/model.h"
#include "virtual_gpu/xe/streamer/exec_queue.h"

namespace xe::drm {
namespace {

template <class Object>
class Handles {
 public:
  uint32_t add(std::shared_ptr<Object> object) {
    std::scoped_lock lock(mutex_);
    objects_[++last_] = std::move(object);
    return last_;
  }

  std::shared_ptr<Object> find(uint32_t handle, bool remove = false) {
    std::scoped_lock lock(mutex_);
    const auto found = objects_.find(handle);
    require(found != objects_.end(), ENOENT);
    return remove ? std::move(objects_.extract(found).mapped()) : found->second;
  }

  std::shared_ptr<Object> remove(uint32_t handle) { return find(handle, true); }

 private:
  std::mutex mutex_;
  std::map<uint32_t, std::shared_ptr<Object>> objects_;
  uint32_t last_ = 0;
};

// It outlives the exit handlers, the driver's among them.
struct Device {
  const pid_t owner = getpid();
  Handles<Buffer> buffers;
  Handles<ExecQueue> queues;
  std::atomic<uint32_t> virtualMachines = 0;
};

Device& device() {
  static Device& only = *new Device;
  return only;
}

void nameDriver(drm_version& version) {
  constexpr std::string_view kName = "xe";
  kName.copy(version.name, version.name_len);
  version.name_len = kName.size();
}

void createBuffer(drm_xe_gem_create& request) {
  request.handle = device().buffers.add(std::make_shared<Buffer>(request.size, request.placement));
}

void closeBuffer(drm_gem_close& request) { device().buffers.remove(request.handle); }

void locateBuffer(drm_xe_gem_mmap_offset& request) {
  require(request.flags == 0);
  request.offset = device().buffers.find(request.handle)->fileOffset();
}

void exportBuffer(drm_prime_handle& request) { request.fd = device().buffers.find(request.handle)->exportFile(); }

void importBuffer(drm_prime_handle& request) {
  request.handle = device().buffers.add(std::make_shared<Buffer>(request.fd));
}

void createVirtualMachine(drm_xe_vm_create& request) { request.vm_id = ++device().virtualMachines; }

void destroyVirtualMachine(drm_xe_vm_destroy& request) {
  require(request.vm_id && request.vm_id <= device().virtualMachines, ENOENT);
}

// The kernel pins the pages, and fails if they are not there with the access that the GPU is to have.
std::shared_ptr<std::byte> pinUserPages(uint64_t start, uint64_t bytes, bool readOnly) {
  constexpr int kPopulateRead = 22, kPopulateWrite = 23;  // MADV_*, since Linux 5.14.
  auto* pages = reinterpret_cast<std::byte*>(start);
  require(madvise(pages, bytes, readOnly ? kPopulateRead : kPopulateWrite) == 0, EFAULT);
  return {std::shared_ptr<void>(), pages};
}

void apply(const drm_xe_vm_bind_op& operation) {
  constexpr uint32_t kReadOnly = 1;  // DRM_XE_VM_BIND_FLAG_READONLY, since Linux 6.10.
  require(!(operation.flags & DRM_XE_VM_BIND_FLAG_NULL));
  Binding binding{.start = operation.addr, .bytes = operation.range, .readOnly = (operation.flags & kReadOnly) != 0};
  switch (operation.op) {
    case DRM_XE_VM_BIND_OP_MAP: {
      const auto buffer = device().buffers.find(operation.obj);
      require(operation.obj_offset <= buffer->bytes() && operation.range <= buffer->bytes() - operation.obj_offset);
      binding.host = {buffer, buffer->pages() + operation.obj_offset};
      return AddressSpace::instance().bind(binding);
    }
    case DRM_XE_VM_BIND_OP_MAP_USERPTR:
      binding.host = pinUserPages(operation.userptr, operation.range, binding.readOnly);
      return AddressSpace::instance().bind(binding);
    case DRM_XE_VM_BIND_OP_UNMAP: return AddressSpace::instance().unbind(operation.addr, operation.range);
    case DRM_XE_VM_BIND_OP_PREFETCH: return;
    default: throw Refusal{EINVAL};
  }
}

// A user fence is a word that gets a value when a request has been carried out.
std::vector<UserFence> userFences(uint64_t syncs, uint32_t count) {
  std::vector<UserFence> fences;
  for (const drm_xe_sync& sync : std::span(reinterpret_cast<const drm_xe_sync*>(syncs), count)) {
    require(sync.type == DRM_XE_SYNC_TYPE_USER_FENCE);
    fences.push_back({sync.addr, sync.timeline_value});
  }
  return fences;
}

void bind(drm_xe_vm_bind& request) {
  const auto* list =
      request.num_binds == 1 ? &request.bind : reinterpret_cast<const drm_xe_vm_bind_op*>(request.vector_of_binds);
  for (const drm_xe_vm_bind_op& operation : std::span(list, request.num_binds)) apply(operation);
  // These fences have the host's addresses, and a batch's have the GPU's.
  for (const UserFence& fence : userFences(request.syncs, request.num_syncs))
    std::atomic_ref(*reinterpret_cast<uint64_t*>(fence.address)) = fence.value;
}

void createQueue(drm_xe_exec_queue_create& request) {
  require(request.width == 1);
  request.exec_queue_id = device().queues.add(std::make_shared<ExecQueue>());
}

void destroyQueue(drm_xe_exec_queue_destroy& request) { device().queues.remove(request.exec_queue_id)->close(); }

void describeQueue(drm_xe_exec_queue_get_property& request) {
  require(request.property == DRM_XE_EXEC_QUEUE_GET_PROPERTY_BAN);
  request.value = device().queues.find(request.exec_queue_id)->banned();
}

void execute(drm_xe_exec& request) {
  const auto queue = device().queues.find(request.exec_queue_id);
  require(!queue->banned(), ECANCELED);
  queue->submit(request.address, userFences(request.syncs, request.num_syncs));
}

bool satisfies(uint64_t have, uint16_t comparison, uint64_t want) {
  switch (comparison) {
    case DRM_XE_UFENCE_WAIT_OP_EQ: return have == want;
    case DRM_XE_UFENCE_WAIT_OP_NEQ: return have != want;
    case DRM_XE_UFENCE_WAIT_OP_GT: return have > want;
    case DRM_XE_UFENCE_WAIT_OP_GTE: return have >= want;
    case DRM_XE_UFENCE_WAIT_OP_LT: return have < want;
    case DRM_XE_UFENCE_WAIT_OP_LTE: return have <= want;
    default: throw Refusal{EINVAL};
  }
}

void waitForFence(drm_xe_wait_user_fence& request) {
  const auto queue = request.exec_queue_id ? device().queues.find(request.exec_queue_id) : nullptr;
  const std::atomic_ref word(*reinterpret_cast<uint64_t*>(request.addr));
  const uint64_t start = nanoseconds();
  pollUntil([&] {
    if (satisfies(word & request.mask, request.op, request.value & request.mask)) return true;
    require(!queue || !queue->banned(), EIO);
    require(nanoseconds() - start <= static_cast<uint64_t>(request.timeout), ETIME);  // Negative is for ever.
    return false;
  });
}

struct Handler {
  unsigned long request;
  void (*serve)(void*);
};

template <auto function>
constexpr Handler on(unsigned long request) {
  return {request, [](void* argument) {
            [&]<class Request>(void (*)(Request&)) { function(*static_cast<Request*>(argument)); }(function);
          }};
}

constexpr Handler kHandlers[] = {
    on<nameDriver>(DRM_IOCTL_VERSION),
    on<answer>(DRM_IOCTL_XE_DEVICE_QUERY),
    on<createBuffer>(DRM_IOCTL_XE_GEM_CREATE),
    on<closeBuffer>(DRM_IOCTL_GEM_CLOSE),
    on<locateBuffer>(DRM_IOCTL_XE_GEM_MMAP_OFFSET),
    on<exportBuffer>(DRM_IOCTL_PRIME_HANDLE_TO_FD),
    on<importBuffer>(DRM_IOCTL_PRIME_FD_TO_HANDLE),
    on<createVirtualMachine>(DRM_IOCTL_XE_VM_CREATE),
    on<destroyVirtualMachine>(DRM_IOCTL_XE_VM_DESTROY),
    on<bind>(DRM_IOCTL_XE_VM_BIND),
    on<createQueue>(DRM_IOCTL_XE_EXEC_QUEUE_CREATE),
    on<destroyQueue>(DRM_IOCTL_XE_EXEC_QUEUE_DESTROY),
    on<describeQueue>(DRM_IOCTL_XE_EXEC_QUEUE_GET_PROPERTY),
    on<execute>(DRM_IOCTL_XE_EXEC),
    on<waitForFence>(DRM_IOCTL_XE_WAIT_USER_FENCE),
};

}  // namespace

int openDeviceFile() {
  device();
  return backingFile() < 0 ? -1 : fcntl(backingFile(), F_DUPFD_CLOEXEC, 0);
}

bool isDeviceRequest(unsigned long request) { return _IOC_TYPE(request) == DRM_IOCTL_BASE; }

int serve(unsigned long request, void* argument) {
  try {
    require(getpid() == device().owner, ENODEV);  // A forked child has none of the engines' threads.
    for (const Handler& handler : kHandlers) {
      // The size is left out, since the structures grow from one release of Linux to the next.
      if (_IOC_NR(handler.request) != _IOC_NR(request)) continue;
      handler.serve(argument);
      return 0;
    }
    return EINVAL;
  } catch (const Refusal& refusal) {
    return refusal.error;
  } catch (const std::system_error& error) {
    return error.code().value();
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }
}

}  // namespace xe::drm
