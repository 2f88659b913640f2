// The kernels. The name of one that computes ends with the type that it computes in.
#include "libraries/cusparse/kernels/lists.h"
#include "libraries/cusparse/kernels/products.h"

namespace ferry::cusparse {

#define FERRY_UNTYPED(name, Argument) FERRY_KERNEL(name##_any, Argument, name)
#define FERRY_TYPED(name, Argument)             \
  FERRY_KERNEL(name##_f32, Argument, name<f32>) \
  FERRY_KERNEL(name##_f64, Argument, name<f64>) \
  FERRY_KERNEL(name##_c32, Argument, name<c32>) \
  FERRY_KERNEL(name##_c64, Argument, name<c64>)

FERRY_TYPED(multiplyRows, Product)
FERRY_TYPED(scatterProducts, Product)
FERRY_TYPED(finishSums, Product)
FERRY_TYPED(sampleProduct, Product)
FERRY_TYPED(substitute, Substitution)

FERRY_UNTYPED(sumChunks, ListPass)
FERRY_UNTYPED(scanChunks, ListPass)
FERRY_UNTYPED(mergeRuns, ListPass)
FERRY_UNTYPED(reorder, ListPass)
FERRY_UNTYPED(markFirsts, ListPass)
FERRY_UNTYPED(enumerate, ListPass)
FERRY_TYPED(sumEquals, ListPass)

FERRY_UNTYPED(listKeys, Listing)
FERRY_UNTYPED(countProducts, Listing)
FERRY_UNTYPED(writeIndices, Listing)
FERRY_KERNEL(toDense_any, Listing, moveEntries<true>)
FERRY_KERNEL(fromDense_any, Listing, moveEntries<false>)
FERRY_TYPED(listValues, Listing)
FERRY_TYPED(listProducts, Listing)
FERRY_TYPED(listNonzeros, Listing)

}  // namespace ferry::cusparse
