#include "libraries/cusolver/host.h"

#include <dlfcn.h>

#include <cstring>

#include "support/files.h"
#include "support/format.h"
#include "support/log.h"
#include "support/threads.h"

namespace ferry::cusolver {
namespace {

decltype(&ferryLapack) loadLapack() {
  const InternalThreadScope scope("ferry:lapack");  // OpenBLAS starts its threads as it is loaded.
  void* library = dlopen(installedPath("libexec/ferry/libferry-lapack.so").c_str(), RTLD_NOW);
  if (!library) {
    log(LogLevel::Error, format("cuSOLVER cannot load its LAPACK: {}", dlerror()));
    throw Cause::Internal;
  }
  return reinterpret_cast<decltype(&ferryLapack)>(dlsym(library, "ferryLapack"));
}

int sideOf(Size length) {
  require(length <= INT32_MAX / 2, Cause::NotSupported);
  return static_cast<int>(length);
}

struct Columns {
  Address start;
  size_t pitch;
};

Columns columnsOf(const Matrix& matrix, Type type) {
  const size_t element = infoOf(type).bytes;
  return {matrix.base + matrix.offset * element, matrix.columnStride * element};
}

void copyColumns(const Queue& queue, Columns to, Columns from, size_t columnBytes, size_t count) {
  if (columnBytes == 0 || count == 0) return;
  const CUDA_MEMCPY2D copy{.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .srcDevice = from.start,
                           .srcPitch = count == 1 ? columnBytes : from.pitch,
                           .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                           .dstDevice = to.start,
                           .dstPitch = count == 1 ? columnBytes : to.pitch,
                           .WidthInBytes = columnBytes,
                           .Height = count};
  check(cuMemcpy2DAsync(&copy, queue.stream));
  check(cuStreamSynchronize(queue.stream));
}

}  // namespace

const Lapack& lapackFor(Type type) {
  static const auto entry = loadLapack();
  return *entry(type);
}

char letterOf(Fill fill) { return triangleOf(fill).above ? 'U' : 'L'; }

void requireCountable(Size rows, Size columns, int matrices) {
  constexpr Size kRoomForVectors = 64;
  if (bytesOf({rows + kRoomForVectors, columns, matrices}) > INT32_MAX)
    refuse("finding the eigenvectors or singular vectors of so large a matrix");
}

HostMatrix::HostMatrix(Type type, Size rows, Size columns)
    : rows(sideOf(rows)),
      columns(sideOf(columns)),
      type_(type),
      bytes_(bytesOf({rows, columns, static_cast<Size>(infoOf(type).bytes)})) {}

HostMatrix::HostMatrix(const Queue& queue, Type type, Size rows, Size columns, const Matrix& source)
    : HostMatrix(type, rows, columns) {
  if (isCapturing(queue.stream)) refuse("capturing a cuSOLVER routine that runs on the host");
  const size_t columnBytes = rows * infoOf(type).bytes;
  copyColumns(queue, {reinterpret_cast<Address>(data()), columnBytes}, columnsOf(source, type), columnBytes, columns);
}

double HostMatrix::valueAt(Size index) const {
  const void* values = bytes_.data();
  return type_ == CUDA_R_32F ? static_cast<const float*>(values)[index] : static_cast<const double*>(values)[index];
}

void HostMatrix::crop(Size firstRow, Size rowCount, Size firstColumn, Size columnCount) {
  const size_t element = infoOf(type_).bytes;
  HostMatrix part(type_, rowCount, columnCount);
  for (Size j = 0; j < columnCount && rowCount > 0; ++j) {
    std::memcpy(&part.bytes_[j * rowCount * element], &bytes_[((firstColumn + j) * rows + firstRow) * element],
                rowCount * element);
  }
  *this = std::move(part);
}

void HostMatrix::send(const Queue& queue, const Matrix& target) const {
  const size_t columnBytes = rows * infoOf(type_).bytes;
  copyColumns(queue, columnsOf(target, type_), {reinterpret_cast<Address>(bytes_.data()), columnBytes}, columnBytes,
              columns);
}

void HostMatrix::sendAdjoint(const Queue& queue, const Matrix& target) const {
  const Temporary sent(queue, type_, rows, columns);
  send(queue, sent.matrix);
  Algebra{queue, type_}.copy(columns, rows, adjoint(sent.matrix), target);
}

Matrix memberOf(Matrix batch, Size index) {
  batch.offset += index * batch.batchStride;
  return batch;
}

void sendInfo(const Queue& queue, int info, Address target, Size index) {
  require(info != Lapack::kOutOfMemory, Cause::OutOfMemory);
  require(info >= 0, Cause::Internal);
  if (target) check(cuMemsetD32Async(target + index * sizeof info, info, 1, queue.stream));
}

}  // namespace ferry::cusolver
