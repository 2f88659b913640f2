#include "libraries/cufft/plan.h"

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

void Plan::make(Problem problem) {
  require(!transform_, CUFFT_INVALID_PLAN);
  problem.validate();
  context_ = implicitContext();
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

void Plan::execute(Address input, Address output, bool isInverse) const {
  const Problem& problem = transform().problem();
  require(input && input % problem.bytesOfElement(types().from) == 0);
  require(output && output % problem.bytesOfElement(types().to) == 0);
  bindContextIfNone(context_);
  const size_t bytes = workBytes();
  const Scratch work(stream, bytes, workArea_, workArea_ ? bytes : 0);
  transform().run(input, output, isInverse, stream, work.address());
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
