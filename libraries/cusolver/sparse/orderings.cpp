// The calls that look at a pattern alone: orderings, permutations, and the test of symmetry.
#include "libraries/cusolver/sparse/calls.h"

namespace ferry::cusolver::sparse {
namespace {

template <auto ordering>
void reorder(SpHandle handle, int order, int entries, Descriptor descriptor, const int* starts, const int* columns,
             int* result) {
  const Memory host = memoryOf(handle, Place::Host);
  writeNarrow(host, result, ordering(graphOf(readPattern(host, descriptor, {order, order, entries, starts, columns}))));
}

// Minimum degree stands in for nested dissection.
void dissect(SpHandle handle, int order, int entries, Descriptor descriptor, const int* starts, const int* columns,
             const int64_t* options, int* result) {
  constexpr int kOptions = 40, kDefault = -1;
  if (options && std::count(options, options + kOptions, kDefault) != kOptions)
    refuse("csrmetisnd with other options than METIS's defaults");
  reorder<approximateMinimumDegree>(handle, order, entries, descriptor, starts, columns, result);
}

void queryPermutation(SpHandle handle, int rows, int columns, int entries, Descriptor descriptor, const int*,
                      const int*, const int*, const int*, size_t* bytes) {
  memoryOf(handle, Place::Host);
  require(rows > 0 && columns > 0 && entries >= 0 && descriptor);
  given(bytes) = kTokenBytes;
}

// `map` moves as the values would.
void permute(SpHandle handle, int rows, int columns, int entries, Descriptor descriptor, int* starts, int* columnOf,
             const int* rowOrder, const int* columnOrder, int* map) {
  const Memory host = memoryOf(handle, Place::Host);
  const Csr<int> a{readPattern(host, descriptor, {rows, columns, entries, starts, columnOf}), host.read(map, entries)};
  writeCsr(permuted(a, readOrder(host, rowOrder, rows), readOrder(host, columnOrder, columns)), descriptor, map, starts,
           columnOf);
}

// Each row has its own end, so there may be gaps between them.
void testSymmetry(SpHandle handle, int order, int entries, Descriptor descriptor, const int* starts, const int* ends,
                  const int* columns, int* isSymmetric) {
  memoryOf(handle, Place::Host);
  const Index base = baseOf(descriptor);
  require(order > 0 && entries >= 0 && starts && ends && (columns || entries == 0));
  Csr<double> a{{order}};
  for (Index row = 0; row < order; ++row) {
    requireOfInput(base <= starts[row] && starts[row] <= ends[row] && ends[row] - base <= entries,
                   "a sparse matrix has a row that lies outside its entries");
    for (Index entry = starts[row] - base; entry < ends[row] - base; ++entry) {
      const Index column = columns[entry] - base;
      requireOfInput(column >= 0 && column < order, "a sparse matrix has a column index out of range");
      a.add(column, 0);
    }
    a.endRow();
  }
  given(isSymmetric) = sumOf<double>({&a}).entries() == graphOf(a).entries();
}

}  // namespace

FERRY_CALL(SpXcsrsymrcmHost, reorder<reverseCuthillMcKee>)
FERRY_CALL(SpXcsrsymamdHost, reorder<approximateMinimumDegree>)
FERRY_CALL(SpXcsrsymmdqHost, reorder<approximateMinimumDegree>)
FERRY_CALL(SpXcsrmetisndHost, dissect)
FERRY_CALL(SpXcsrperm_bufferSizeHost, queryPermutation)
FERRY_CALL(SpXcsrpermHost, permute)
FERRY_CALL(SpXcsrissymHost, testSymmetry)

}  // namespace ferry::cusolver::sparse
