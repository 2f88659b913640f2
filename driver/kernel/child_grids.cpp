#include "driver/kernel/child_grids.h"

#include <algorithm>
#include <array>

#include "driver/kernel/transfer_kernel.h"
#include "driver/memory/sizes.h"
#include "support/bytes.h"

namespace ferry::driver {
namespace {

static_assert(int{CU_DEVICE_ATTRIBUTE_MAX} <= kFerryAttributeCount);

// NVIDIA's GPUs work off launches while the parent runs, so a parent may make many more than the limit on pending ones.
uint64_t capacityFor(uint64_t pendingLaunches) {
  constexpr uint64_t kLeastBytes = 32 << 20, kBytesPerLaunch = 4 << 10;
  return std::max(kLeastBytes, multiplyAdd(pendingLaunches, kBytesPerLaunch, 0));
}

std::array<uint64_t, kFerryLimitCount> limitsOf(const Context& context) {
  std::array<uint64_t, kFerryLimitCount> limits{};
  for (int which = 0; which < kFerryLimitCount; ++which) limits[which] = context.limit(static_cast<CUlimit>(which));
  return limits;
}

FerryChildren headerFor(const Context& context) {
  FerryChildren header{
      .capacity = capacityFor(context.limit(CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT)),
      .facts = {context.device.ordinal(), static_cast<int>(devices().size()), kDriverVersion, CU_DEVICE_ATTRIBUTE_MAX}};
  std::ranges::copy(limitsOf(context), header.facts.limits);
  for (int which = 1; which < CU_DEVICE_ATTRIBUTE_MAX; ++which)
    header.facts.attributes[which] = context.device.attribute(static_cast<CUdevice_attribute>(which));
  return header;
}

std::shared_ptr<Function> functionAt(uint64_t address, Module& module) {
  if (address == kFerryTransferKernel) return transferKernelIn(module.context);
  const auto& kernels = module.facts().kernels;
  const auto kernel = std::ranges::find(kernels, address, &abi::KernelFacts::address);
  require(kernel != kernels.end(), "it is not a kernel of its parent's module");
  return module.function(*kernel);
}

Launch launchOf(std::string_view record, Module& module) {
  const FerryChild child = *valueAt<FerryChild>(record);
  const std::shared_ptr<Function> function = functionAt(child.kernel, module);
  std::string parameters(record.substr(sizeof child));
  size_t bytes = function->facts.parameterBytes;
  parameters.resize(bytes);
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, parameters.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  return prepareLaunch(function, std::bit_cast<abi::Dim3>(child.grid), std::bit_cast<abi::Dim3>(child.block),
                       child.sharedBytes, nullptr, extra);
}

}  // namespace

std::shared_ptr<ChildGrids> ChildGrids::of(Stream& stream) {
  Context& context = stream.context();
  const auto limits = limitsOf(context);
  std::lock_guard lock(stream.childGridsMutex);
  if (!stream.childGrids || !std::ranges::equal(stream.childGrids->header_.facts.limits, limits))
    stream.childGrids = std::make_shared<ChildGrids>(context, headerFor(context));
  return stream.childGrids;
}

ChildGrids::ChildGrids(Context& context, const FerryChildren& header)
    : header_(header),
      memory_(context.device, MemoryKind::Device, multiplyAdd(1, sizeof header, header.capacity)),
      stream_(std::make_shared<Stream>(context.shared_from_this(), CU_STREAM_NON_BLOCKING, kLeastPriority)) {
  context.device.copyNow(address(), addressOf(&header_), sizeof header_);
}

void ChildGrids::queueParent(Stream& stream, std::shared_ptr<Module> module, const std::function<void()>& dispatch) {
  std::lock_guard lock(queueing_);  // Another thread's parent must not come between the two.
  dispatch();
  stream.onHost([self = shared_from_this(), module = std::move(module)] {
    try {
      self->runDescendants(*module);
    } catch (...) {
      const Outcome outcome = currentFailure();
      self->stream_->tail()->wait();
      throw Refusal(outcome.result, "work that a kernel launched cannot run: " + outcome.message, true);
    }
  });
}

void ChildGrids::runDescendants(Module& module) {
  std::deque<Launch> pending;
  const auto adoptChildren = [&] {
    stream_->tail()->wait();
    std::vector<Launch> children = takeChildren(module);
    pending.insert(pending.begin(), std::move_iterator(children.begin()), std::move_iterator(children.end()));
  };
  for (adoptChildren(); !pending.empty() && !module.context->failed() && processState() == CUDA_SUCCESS;) {
    const Launch next = std::move(pending.front());
    pending.pop_front();
    stream_->waitForShorterBacklog();
    if (queueChild(*stream_, next, address())) adoptChildren();
  }
  stream_->tail()->wait();
}

std::vector<Launch> ChildGrids::takeChildren(Module& module) {
  Context& context = *module.context;
  context.readStatus();
  if (context.failed()) return {};
  uint64_t usedBytes = 0;
  context.device.copyNow(addressOf(&usedBytes), address(), sizeof usedBytes);
  if (!usedBytes) return {};
  std::string bytes(std::min(usedBytes, header_.capacity), '\0');
  context.device.copyNow(addressOf(bytes.data()), address() + sizeof header_, bytes.size());
  context.device.zeroNow(address(), offsetof(FerryChildren, capacity));

  std::map<std::pair<bool, unsigned>, std::string_view> records;  // In the order in which they run.
  for (std::string_view rest = bytes; !rest.empty();) {
    const auto child = valueAt<FerryChild>(rest);
    require(child && child->bytes >= sizeof *child && child->bytes <= rest.size(), "a kernel wrote over its record");
    if (child->order) records[{child->isTail, child->order}] = rest.substr(0, child->bytes);
    rest.remove_prefix(child->bytes);
  }
  std::vector<Launch> children;
  for (const auto& [order, record] : records) children.push_back(launchOf(record, module));
  return children;
}

}  // namespace ferry::driver
