#include "libraries/cublaslt/descriptors.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace ferry::cublas::lt {
namespace {

struct Attribute {
  int id;
  size_t bytes, offset;
  // One that has no field can only have its default, and is refused under this name otherwise.
  const char* name = nullptr;
  int64_t fixedValue = 0;
};

#define FIELD(id, Descriptor, field) {CUBLASLT_##id, sizeof(Descriptor::field), offsetof(Descriptor, field)}
#define FIXED(id, Type, value) {CUBLASLT_##id, sizeof(Type), 0, "CUBLASLT_" #id, value}

constexpr Attribute kLayoutAttributes[] = {
    FIELD(MATRIX_LAYOUT_TYPE, Layout, type),
    FIELD(MATRIX_LAYOUT_ORDER, Layout, order),
    FIELD(MATRIX_LAYOUT_ROWS, Layout, rows),
    FIELD(MATRIX_LAYOUT_COLS, Layout, columns),
    FIELD(MATRIX_LAYOUT_LD, Layout, lead),
    FIELD(MATRIX_LAYOUT_BATCH_COUNT, Layout, batches),
    FIELD(MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, Layout, batchStride),
    FIELD(MATRIX_LAYOUT_BATCH_MODE, Layout, batchMode),
    FIXED(MATRIX_LAYOUT_PLANE_OFFSET, int64_t, 0),
};

constexpr int kFullFillMode = 2;

constexpr Attribute kMatmulAttributes[] = {
    FIELD(MATMUL_DESC_COMPUTE_TYPE, Matmul, computeType),
    FIELD(MATMUL_DESC_SCALE_TYPE, Matmul, scaleType),
    FIELD(MATMUL_DESC_POINTER_MODE, Matmul, pointerMode),
    FIELD(MATMUL_DESC_TRANSA, Matmul, aOperation),
    FIELD(MATMUL_DESC_TRANSB, Matmul, bOperation),
    FIELD(MATMUL_DESC_EPILOGUE, Matmul, epilogue),
    FIELD(MATMUL_DESC_BIAS_POINTER, Matmul, bias),
    FIELD(MATMUL_DESC_BIAS_BATCH_STRIDE, Matmul, biasBatchStride),
    FIELD(MATMUL_DESC_BIAS_DATA_TYPE, Matmul, biasType),
    FIELD(MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE, Matmul, alphaBatchStride),
    FIELD(MATMUL_DESC_SM_COUNT_TARGET, Matmul, multiprocessorTarget),
    FIELD(MATMUL_DESC_FAST_ACCUM, Matmul, allowsFastSums),
    FIELD(MATMUL_DESC_EPILOGUE_AUX_POINTER, Matmul, auxiliary),
    FIELD(MATMUL_DESC_EPILOGUE_AUX_LD, Matmul, auxiliaryLead),
    FIELD(MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, Matmul, auxiliaryBatchStride),
    FIELD(MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, Matmul, auxiliaryType),
    FIXED(MATMUL_DESC_TRANSC, int32_t, CUBLAS_OP_N),
    FIXED(MATMUL_DESC_FILL_MODE, int32_t, kFullFillMode),
    FIXED(MATMUL_DESC_A_SCALE_POINTER, Address, 0),
    FIXED(MATMUL_DESC_B_SCALE_POINTER, Address, 0),
    FIXED(MATMUL_DESC_C_SCALE_POINTER, Address, 0),
    FIXED(MATMUL_DESC_D_SCALE_POINTER, Address, 0),
    FIXED(MATMUL_DESC_D_OUT_SCALE_POINTER, Address, 0),
    FIXED(MATMUL_DESC_AMAX_D_POINTER, Address, 0),
    FIXED(MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER, Address, 0),
    FIXED(MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, Address, 0),
    FIXED(MATMUL_DESC_ATOMIC_SYNC_NUM_CHUNKS_D_ROWS, int32_t, 0),
    FIXED(MATMUL_DESC_ATOMIC_SYNC_NUM_CHUNKS_D_COLS, int32_t, 0),
    FIXED(MATMUL_DESC_ATOMIC_SYNC_IN_COUNTERS_POINTER, Address, 0),
    FIXED(MATMUL_DESC_ATOMIC_SYNC_OUT_COUNTERS_POINTER, Address, 0),
    FIXED(MATMUL_DESC_A_SCALE_MODE, int32_t, 0),
    FIXED(MATMUL_DESC_B_SCALE_MODE, int32_t, 0),
    FIXED(MATMUL_DESC_C_SCALE_MODE, int32_t, 0),
    FIXED(MATMUL_DESC_D_SCALE_MODE, int32_t, 0),
    FIXED(MATMUL_DESC_D_OUT_SCALE_MODE, int32_t, 0),
    FIXED(MATMUL_DESC_EPILOGUE_AUX_SCALE_MODE, int32_t, 0),
};

constexpr Attribute kPreferenceAttributes[] = {
    FIELD(MATMUL_PREF_SEARCH_MODE, Preference, searchMode),
    FIELD(MATMUL_PREF_MAX_WORKSPACE_BYTES, Preference, workspaceBytes),
    FIELD(MATMUL_PREF_REDUCTION_SCHEME_MASK, Preference, reductionSchemes),
    FIELD(MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, Preference, aAlignment),
    FIELD(MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, Preference, bAlignment),
    FIELD(MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, Preference, cAlignment),
    FIELD(MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, Preference, dAlignment),
    FIELD(MATMUL_PREF_MAX_WAVES_COUNT, Preference, mostWaves),
    FIELD(MATMUL_PREF_IMPL_MASK, Preference, implementations),
    FIELD(MATMUL_PREF_MATH_MODE_MASK, Preference, mathModes),
    FIELD(MATMUL_PREF_GAUSSIAN_MODE_MASK, Preference, gaussianModes),
    FIELD(MATMUL_PREF_POINTER_MODE_MASK, Preference, pointerModes),
    FIELD(MATMUL_PREF_EPILOGUE_MASK, Preference, epilogues),
    FIELD(MATMUL_PREF_SM_COUNT_TARGET, Preference, multiprocessorTarget),
};

constexpr Attribute kAlgorithmAttributes[] = {
    FIXED(ALGO_CONFIG_ID, int32_t, 0),
    FIELD(ALGO_CONFIG_TILE_ID, Algorithm, tile),
    FIELD(ALGO_CONFIG_SPLITK_NUM, Algorithm, splits),
    FIELD(ALGO_CONFIG_REDUCTION_SCHEME, Algorithm, reductionScheme),
    FIELD(ALGO_CONFIG_CTA_SWIZZLING, Algorithm, swizzling),
    FIELD(ALGO_CONFIG_CUSTOM_OPTION, Algorithm, option),
    FIELD(ALGO_CONFIG_STAGES_ID, Algorithm, stages),
    FIELD(ALGO_CONFIG_INNER_SHAPE_ID, Algorithm, innerShape),
    FIELD(ALGO_CONFIG_CLUSTER_SHAPE_ID, Algorithm, clusterShape),
};

#undef FIELD
#undef FIXED

const Attribute& findAttribute(std::span<const Attribute> attributes, int id) {
  const auto found = std::ranges::find(attributes, id, &Attribute::id);
  require(found != attributes.end());
  return *found;
}

template <const auto& attributes>
void setAttribute(char* descriptor, int id, const void* buffer, size_t bytes) {
  const Attribute& attribute = findAttribute(attributes, id);
  require(descriptor && buffer && bytes == attribute.bytes);
  if (!attribute.name) {
    std::memcpy(descriptor + attribute.offset, buffer, bytes);
  } else if (std::memcmp(buffer, &attribute.fixedValue, bytes) != 0) {
    refuse(attribute.name);
  }
}

// Given no room, it only tells the size.
template <const auto& attributes>
void getAttribute(const char* descriptor, int id, void* buffer, size_t bytes, size_t* written) {
  const Attribute& attribute = findAttribute(attributes, id);
  require(descriptor && (bytes == 0 ? written != nullptr : buffer && bytes == attribute.bytes));
  const void* value = attribute.name ? static_cast<const void*>(&attribute.fixedValue) : descriptor + attribute.offset;
  if (bytes != 0) std::memcpy(buffer, value, bytes);
  if (written) *written = attribute.bytes;
}

Layout newLayout(cudaDataType type, uint64_t rows, uint64_t columns, int64_t lead) {
  return {.type = type, .rows = rows, .columns = columns, .lead = lead};
}
Matmul newMatmul(cublasComputeType_t computeType, cudaDataType scaleType) { return {computeType, scaleType}; }
Preference newPreference() { return {}; }

// The calls that begin and end the life of what `make` returns.
template <auto make>
struct Lifetime;

template <class Descriptor, class... Parameters, Descriptor (*make)(Parameters...)>
struct Lifetime<make> {
  static void create(Descriptor** descriptor, Parameters... arguments) {
    given(descriptor) = new Descriptor(make(arguments...));
  }
  static void initialize(Descriptor* storage, size_t bytes, Parameters... arguments) {
    require(storage);
    require(bytes >= sizeof(Descriptor), Cause::OutOfMemory);
    *storage = make(arguments...);
  }
  static void destroy(Descriptor* descriptor) { delete descriptor; }
};

}  // namespace

#define FERRY_ATTRIBUTES(name, attributes)                           \
  FERRY_CALL(cublasLt##name##SetAttribute, setAttribute<attributes>) \
  FERRY_CALL(cublasLt##name##GetAttribute, getAttribute<attributes>)
#define FERRY_DESCRIPTOR(name, make, attributes)                        \
  FERRY_CALL(cublasLt##name##Create, Lifetime<make>::create)            \
  FERRY_CALL(cublasLt##name##Init_internal, Lifetime<make>::initialize) \
  FERRY_CALL(cublasLt##name##Destroy, Lifetime<make>::destroy)          \
  FERRY_ATTRIBUTES(name, attributes)

FERRY_DESCRIPTOR(MatrixLayout, newLayout, kLayoutAttributes)
FERRY_DESCRIPTOR(MatmulDesc, newMatmul, kMatmulAttributes)
FERRY_DESCRIPTOR(MatmulPreference, newPreference, kPreferenceAttributes)
FERRY_ATTRIBUTES(MatmulAlgoConfig, kAlgorithmAttributes)

}  // namespace ferry::cublas::lt
