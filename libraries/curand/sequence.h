// A generator's numbers, and its place in them.
#pragma once

#include <memory>

#include "libraries/common/launch.h"
#include "libraries/curand/arguments.h"
#include "libraries/curand/engines.h"
#include "libraries/curand/types.h"

namespace ferry::curand {

// A setting that a kind of generator does not have is a type error.
class Sequence {
 public:
  virtual ~Sequence() = default;

  virtual void setSeed(u64) { throw CURAND_STATUS_TYPE_ERROR; }
  virtual void setDimensions(unsigned) { throw CURAND_STATUS_TYPE_ERROR; }
  virtual void setOffset(u64 offset) = 0;
  virtual void setOrdering(curandOrdering_t ordering) = 0;

  // Does now what the next call to generate would have to do first.
  virtual void prepare(CUstream) {}
  virtual void generate(const Request& request, CUstream stream) = 0;

 protected:
  // A generator has integers of only one width.
  static CUkernel kernelFor(const char* generator, const Request& request);
};

std::unique_ptr<Sequence> makePseudorandom(curandRngType_t type);
std::unique_ptr<Sequence> makeSobol(bool isWide, bool isScrambled);

}  // namespace ferry::curand
