// The L D L^T factorisation of a symmetric matrix, on the host.
#include <span>

#include "libraries/cusolver/host.h"

namespace ferry::cusolver {
namespace {

template <Type type>
void sytrf(Handle handle, Fill fill, int n, Address address, int lead, Address pivotAddress, Address, int,
           Address info) {
  const Queue& queue = use(handle);
  const char letter = letterOf(fill);
  const Matrix a = givenMatrixOf(address, lead, n, n);
  if (n && !pivotAddress) refuse("sytrf without pivoting");
  HostMatrix factors(queue, type, n, n, a), pivots(CUDA_R_32I, n, 1);
  sendInfo(queue, n ? lapackFor(type).factorSymmetric(letter, n, factors.data(), pivots.as<int>()) : 0, info);
  factors.send(queue, a);
  pivots.send(queue, denseAt(pivotAddress, n, 1));
}

// A negative pivot marks a block of two rows, and so comes twice. LAPACK would follow a wrong one out of the matrix.
std::vector<int> checkedPivots(std::span<const Size> pivots) {
  const Size order = std::ssize(pivots);
  for (Size i = 0; i < order; ++i) {
    require(pivots[i] != 0 && pivots[i] >= -order && pivots[i] <= order);
    if (pivots[i] < 0) require(++i < order && pivots[i] == pivots[i - 1]);
  }
  return {pivots.begin(), pivots.end()};
}

void xsytrs(Handle handle, Fill fill, Size n, Size sides, Type type, Address a, Size aLead, Address pivotAddress,
            Type bType, Address bAddress, Size bLead, Address, size_t, void*, size_t, Address info) {
  const Queue& queue = algebraFor(handle, type, {bType}).queue;
  const char letter = letterOf(fill);
  const Matrix b = givenMatrixOf(bAddress, bLead, n, sides);
  if (n && !pivotAddress) refuse("sytrs without pivoting");
  HostMatrix factors(queue, type, n, n, givenMatrixOf(a, aLead, n, n)), x(queue, type, n, sides, b);
  HostMatrix wide(queue, CUDA_R_32I, 2 * n, 1, denseAt(pivotAddress, 2 * n, 1));
  const std::vector<int> pivots = checkedPivots({wide.as<Size>(), static_cast<size_t>(n)});
  sendInfo(queue,
           n && sides
               ? lapackFor(type).solveSymmetric(letter, x.rows, x.columns, factors.data(), pivots.data(), x.data())
               : 0,
           info);
  x.send(queue, b);
}

}  // namespace

FERRY_QUERIED_ROUTINE(sytrf, sytrf, int, Address, int)
FERRY_X_ROUTINE(sytrs, xsytrs, Fill, Size, Size, Type, Address, Size, Address, Type, Address, Size)

}  // namespace ferry::cusolver
