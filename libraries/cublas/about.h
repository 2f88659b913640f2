// Versions, and the words for a status. cuBLASLt has the same.
#pragma once

#include <algorithm>

#include "libraries/cublas/handle.h"

namespace ferry::cublas {

inline int versionPart(int part) { return partOfVersion(kLibraryVersion, 10000, part); }

inline void getProperty(int part, int* value) {
  require(part >= MAJOR_VERSION && part <= PATCH_LEVEL);
  given(value) = versionPart(part);
}

inline size_t runtimeVersion() { return 1000 * versionPart(MAJOR_VERSION) + 10 * versionPart(MINOR_VERSION); }

struct StatusText {
  cublasStatus_t status;
  const char *name, *description;
};

#define FERRY_STATUS(name, description) {CUBLAS_STATUS_##name, "CUBLAS_STATUS_" #name, description}
inline constexpr StatusText kStatusTexts[] = {
    FERRY_STATUS(SUCCESS, "success"),
    FERRY_STATUS(NOT_INITIALIZED, "there is no handle, or no device to make one on"),
    FERRY_STATUS(ALLOC_FAILED, "out of memory"),
    FERRY_STATUS(INVALID_VALUE, "an argument is invalid"),
    FERRY_STATUS(ARCH_MISMATCH, "the device lacks a feature that the call needs"),
    FERRY_STATUS(MAPPING_ERROR, "a copy to or from the device failed"),
    FERRY_STATUS(EXECUTION_FAILED, "a kernel could not run"),
    FERRY_STATUS(INTERNAL_ERROR, "the library failed"),
    FERRY_STATUS(NOT_SUPPORTED, "the call, or its types, are not supported"),
    FERRY_STATUS(LICENSE_ERROR, "the call needs a licence"),
};
#undef FERRY_STATUS

template <const char* StatusText::* field>
const char* textOf(cublasStatus_t status) {
  const StatusText* found = std::ranges::find(kStatusTexts, status, &StatusText::status);
  return found == std::end(kStatusTexts) ? "unknown status" : found->*field;
}

}  // namespace ferry::cublas
