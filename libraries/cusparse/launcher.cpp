#include "libraries/cusparse/launcher.h"

#include <algorithm>
#include <cstring>

#include "support/format.h"

FERRY_KERNEL_SET(cusparseKernels)

namespace ferry::cusparse {
namespace {

struct TypeInfo {
  Type type;
  int bytes;
  Storage storage;
};

constexpr TypeInfo kTypes[] = {{CUDA_R_16F, 2, Storage::F16},   {CUDA_R_16BF, 2, Storage::Bf16},
                               {CUDA_R_8I, 1, Storage::I8},     {CUDA_R_32F, 4, Storage::F32},
                               {CUDA_R_64F, 8, Storage::F64},   {CUDA_C_32F, 8, Storage::C32},
                               {CUDA_C_64F, 16, Storage::C64},  {CUDA_R_32I, 4, Storage::Other},
                               {CUDA_C_16F, 4, Storage::Other}, {CUDA_C_16BF, 4, Storage::Other}};

const char* nameOf(Storage computed) {
  constexpr const char* kNames[] = {"f32", "f64", "c32", "c64"};
  return kNames[static_cast<int>(computed) - static_cast<int>(Storage::F32)];
}

bool widensTo(Storage stored, Storage computed) {
  return stored == computed || (computed == Storage::F32 && stored < computed);
}

}  // namespace

Values valuesAt(Address base, Type type) {
  const TypeInfo* info = std::ranges::find(kTypes, type, &TypeInfo::type);
  if (info == std::end(kTypes)) refuse(format("cuSPARSE on cudaDataType {}", static_cast<int>(type)));
  return {base, info->bytes, info->storage};
}

Type computeTypeFor(Type stored) { return valuesAt(0, stored).storage < Storage::F32 ? CUDA_R_32F : stored; }

Launcher::Launcher(Handle handle, Type type)
    : handle_(use(handle)), scalars_(valuesAt(0, type)), sums_(valuesAt(0, computeTypeFor(type))) {
  if (scalars_.storage == Storage::I8 || sums_.storage == Storage::Other)
    refuse(format("cuSPARSE computing in cudaDataType {}", static_cast<int>(type)));
}

Scalar Launcher::scalarAt(const void* pointer) const {
  require(pointer);
  if (hasScalarsOnHost() || scalars_.storage == Storage::Bf16) return fetchScalar(pointer);
  return {.address = reinterpret_cast<Address>(pointer), .isHalf = scalars_.storage == Storage::F16};
}

Scalar Launcher::fetchScalar(const void* pointer) const {
  require(pointer);
  Scalar scalar{.isHalf = scalars_.storage == Storage::F16};
  if (hasScalarsOnHost()) {
    std::memcpy(scalar.value, pointer, scalars_.bytes);
  } else {
    download(scalar.value, reinterpret_cast<Address>(pointer), scalars_.bytes);
  }
  if (scalars_.storage == Storage::Bf16) scalar.value[0] <<= 16;  // It is the high half of an f32.
  return scalar;
}

Scalar Launcher::one() const {
  return sums_.storage == Storage::F64 || sums_.storage == Storage::C64 ? scalarWith(1.0) : scalarWith(1.0f);
}

void Launcher::requireTypes(std::initializer_list<Values> inputs, const Values& output) const {
  const Storage computed = sums_.storage;
  const Storage real = computed == Storage::C32 ? Storage::F32 : computed == Storage::C64 ? Storage::F64 : computed;
  const auto isReadable = [&](const Values& input) {
    return widensTo(input.storage, computed) || input.storage == real;
  };
  if (!std::ranges::all_of(inputs, isReadable) || !widensTo(output.storage, computed) || output.storage == Storage::I8)
    refuse(format("this mixture of types in a cuSPARSE call that computes in {}", nameOf(computed)));
}

void Launcher::compute(const char* family, Size threads, const void* argument, Size batches) const {
  launch(family, nameOf(sums_.storage), threads, argument, batches);
}

void Launcher::arrange(const char* family, Size threads, const void* argument) const {
  launch(family, "any", threads, argument, 1);
}

void Launcher::launch(const char* family, const char* suffix, Size threads, const void* argument, Size batches) const {
  const Size blocks = groupsOf(threads, kBlockThreads);
  if (blocks > INT32_MAX || batches > kMostBatches) refuse("a cuSPARSE call that is larger than a grid");
  launchKernel(cusparseKernels.find(format("{}_{}", family, suffix)),
               {{static_cast<uint32_t>(blocks), static_cast<uint32_t>(batches)}, {kBlockThreads}}, stream(), argument);
}

void Launcher::download(void* target, Address source, size_t bytes) const {
  if (bytes) check(cuMemcpyDtoHAsync(target, source, bytes, stream()));
  check(cuStreamSynchronize(stream()));
}

Size Launcher::sizeAt(Address array, Size index) const {
  Size value = 0;
  download(&value, array + index * sizeof value, sizeof value);
  return value;
}

}  // namespace ferry::cusparse
