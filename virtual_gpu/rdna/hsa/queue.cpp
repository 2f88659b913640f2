// Queues of AQL packets. Each has a thread, which finishes one packet before it takes the next.
#include <hsa/amd_hsa_queue.h>

#include <thread>

#include "support/threads.h"
#include "virtual_gpu/rdna/device/dispatch.h"
#include "virtual_gpu/rdna/hsa/signal.h"

namespace rdna {
namespace {

union Packet {
  uint16_t header;
  hsa_kernel_dispatch_packet_t dispatch;
  hsa_barrier_and_packet_t barrier;
};

hsa_packet_type_t typeOf(Packet& packet) {
  return static_cast<hsa_packet_type_t>(std::atomic_ref(packet.header).load() & 0xff);
}

std::atomic_ref<uint64_t> atomically(const volatile uint64_t& index) {
  return std::atomic_ref(const_cast<uint64_t&>(index));
}

class Queue;

// The part that the host and kernels see. The ring follows it.
struct alignas(sizeof(Packet)) QueueHeader {
  amd_queue_t shared;
  Queue* owner;

  static const QueueHeader& of(const hsa_queue_t* queue) { return *reinterpret_cast<const QueueHeader*>(queue); }
};

// It lives until it has been closed and its thread has finished the packet in hand.
class Queue {
 public:
  Queue(uint32_t size, hsa_queue_type32_t type)
      : memory_(addressSpace().allocate(Region::Kind::Host, sizeof(QueueHeader) + size * sizeof(Packet))),
        header_(*new(memory_.contents) QueueHeader{.owner = this}),
        ring_(reinterpret_cast<Packet*>(&header_ + 1), size) {
    static std::atomic<uint64_t> nextId;
    for (Packet& packet : ring_) packet.header = HSA_PACKET_TYPE_INVALID;
    header_.shared.hsa_queue = {.type = type,
                                .features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH,
                                .base_address = ring_.data(),
                                .size = size,
                                .id = nextId++};
    header_.shared.group_segment_aperture_base_hi = kSharedAperture >> 32;
    header_.shared.private_segment_aperture_base_hi = kPrivateAperture >> 32;
    if (hsa_signal_create(-1, 0, nullptr, &handle()->doorbell_signal) != kSuccess) throw std::bad_alloc();
  }

  ~Queue() {
    hsa_signal_destroy(handle()->doorbell_signal);
    addressSpace().remove(memory_.kind, memory_.start);
  }

  hsa_queue_t* handle() { return &header_.shared.hsa_queue; }
  void close() { doorbell().store(kClosed); }

  void run() {
    for (uint64_t index = 0;; ++index) {
      Packet& packet = ring_[index % ring_.size()];
      if (!awaitPacket(packet)) return;
      const uint64_t start = process(packet, index);
      const hsa_signal_t completion = packet.dispatch.completion_signal;  // At the same place in every packet.
      std::atomic_ref(packet.header) = HSA_PACKET_TYPE_INVALID;
      atomically(header_.shared.read_dispatch_id) = index + 1;
      Signal::complete(completion, start);
    }
  }

 private:
  static constexpr int64_t kClosed = INT64_MAX;

  Signal& doorbell() { return Signal::of(handle()->doorbell_signal); }

  // Several writers may ring out of order, so any change of the doorbell is a reason to look again.
  bool awaitPacket(Packet& packet) {
    for (int64_t rung = doorbell().load(); rung != kClosed; rung = doorbell().wait(HSA_SIGNAL_CONDITION_NE, rung)) {
      if (typeOf(packet) != HSA_PACKET_TYPE_INVALID) return true;
    }
    return false;
  }

  // Returns the time at which the packet began.
  uint64_t process(Packet& packet, uint64_t index) {
    const uint64_t start = clockTicks();
    try {
      if (typeOf(packet) == HSA_PACKET_TYPE_BARRIER_AND) {
        for (const hsa_signal_t signal : packet.barrier.dep_signal) {
          if (signal.handle != 0) Signal::of(signal).wait(HSA_SIGNAL_CONDITION_EQ, 0);
        }
        return clockTicks();
      }
      if (typeOf(packet) != HSA_PACKET_TYPE_KERNEL_DISPATCH) refuse("packets of type", std::to_string(typeOf(packet)));
      const uint64_t kernel = packet.dispatch.kernel_object;
      const auto code = codeObjectAt(kernel);
      if (!code) throw Fault{"no kernel is loaded at " + hex(kernel), kernel};
      dispatch(*code, packet.dispatch, *handle(), index);
    } catch (const Fault& fault) {
      reportFault(fault);
    }
    return start;
  }

  Region memory_;
  QueueHeader& header_;
  std::span<Packet> ring_;
};

}  // namespace
}  // namespace rdna

using namespace rdna;

// Every queue is fit for cooperative kernels, since a dispatch always has the whole GPU.
hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*)(hsa_status_t, hsa_queue_t*, void*), void*, uint32_t, uint32_t,
                              hsa_queue_t** out) {
  if (!isGpu(agent)) return HSA_STATUS_ERROR_INVALID_AGENT;
  if (!std::has_single_bit(size)) return kInvalidArgument;
  return withResources([&] {
    auto queue = std::make_unique<Queue>(size, type);
    *out = queue->handle();
    const ferry::InternalThreadScope scope("ferry:rdna");
    std::thread([queue = std::move(queue)] { queue->run(); }).detach();
    return kSuccess;
  });
}

hsa_status_t hsa_queue_destroy(hsa_queue_t* queue) {
  if (queue == nullptr) return kInvalidArgument;
  QueueHeader::of(queue).owner->close();
  return kSuccess;
}

// A priority is a hint.
hsa_status_t hsa_amd_queue_set_priority(hsa_queue_t*, hsa_amd_queue_priority_t) { return kSuccess; }

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t* queue, uint64_t count) {
  return atomically(QueueHeader::of(queue).shared.write_dispatch_id).fetch_add(count);
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t* queue) {
  return atomically(QueueHeader::of(queue).shared.write_dispatch_id);
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t* queue) {
  return atomically(QueueHeader::of(queue).shared.read_dispatch_id);
}

uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t* queue) {
  return hsa_queue_load_read_index_scacquire(queue);
}
