#include "libraries/cufft/plan.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace ferry::cufft {
namespace {

struct Plans {
  std::mutex mutex;
  std::map<cufftHandle, std::shared_ptr<Plan>> byHandle;
  cufftHandle last = 0;
};

Plans& plans() {
  static auto& all = *new Plans;  // Never destroyed: calls arrive during exit too.
  return all;
}

}  // namespace

void Plan::setDevices(std::vector<Device> devices) {
  require(!transform_, CUFFT_INVALID_PLAN);
  devices_ = std::move(devices);
}

void Plan::reportWorkBytes(size_t bytes, size_t* sizes) const {
  require(sizes);
  std::fill_n(sizes, devices_.size(), 0);
  sizes[0] = bytes;
}

void Plan::make(Problem problem) {
  require(!transform_, CUFFT_INVALID_PLAN);
  problem.validate();
  if (!devices_.empty()) distribution_.emplace(problem, std::ssize(devices_));
  CUcontext callers = implicitContext();
  context_ = devices_.empty() ? callers : devices_.front().context;
  const ContextScope scope(context_);
  DeviceBuffer workArea(allocatesWorkArea ? Transform::workBytes(problem) : 0);
  transform_.emplace(std::move(problem));
  ownWorkArea_ = std::move(workArea);
  workArea_ = ownWorkArea_.address();
}

const Transform& Plan::transform() const {
  if (!transform_) throw CUFFT_INVALID_PLAN;
  return *transform_;
}

void Plan::setWorkArea(Address area) {
  require(area % bytesOfPoint(types().precision) == 0);
  ownWorkArea_ = {};
  workArea_ = area;
}

const Distribution& Plan::distribution() const {
  transform();
  if (!distribution_) refuse("a descriptor for a plan on one device");
  return *distribution_;
}

// A real transform has only one direction.
bool Plan::isInverse(int direction) const {
  const Form to = types().to;
  require(to != Form::Complex || direction == CUFFT_FORWARD || direction == CUFFT_INVERSE);
  return to == Form::Complex ? direction == CUFFT_INVERSE : to == Form::Real;
}

void Plan::execute(Address input, Address output, int direction) const {
  require(devices_.empty(), CUFFT_INVALID_PLAN);
  const Problem& problem = transform().problem();
  require(input && input % problem.bytesOfElement(types().from) == 0);
  require(output && output % problem.bytesOfElement(types().to) == 0);
  bindContextIfNone(context_);
  run(input, output, isInverse(direction), stream);
}

void Plan::run(Address input, Address output, bool isInverse, CUstream on) const {
  const size_t bytes = workBytes();
  const Scratch work(on, bytes, workArea_, workArea_ ? bytes : 0);
  transform().run(input, output, isInverse, on, work.address());
}

cufftHandle addPlan(std::shared_ptr<Plan> plan) {
  std::lock_guard lock(plans().mutex);
  require(plans().last < INT32_MAX, Cause::OutOfMemory);
  plans().byHandle[++plans().last] = std::move(plan);
  return plans().last;
}

std::shared_ptr<Plan> findPlan(cufftHandle handle) {
  std::lock_guard lock(plans().mutex);
  const auto found = plans().byHandle.find(handle);
  require(found != plans().byHandle.end(), CUFFT_INVALID_PLAN);
  return found->second;
}

void removePlan(cufftHandle handle) {
  const std::shared_ptr<Plan> plan =
      findPlan(handle);  // Freeing its memory waits for the device, so not under the lock.
  std::lock_guard lock(plans().mutex);
  plans().byHandle.erase(handle);
}

}  // namespace ferry::cufft
