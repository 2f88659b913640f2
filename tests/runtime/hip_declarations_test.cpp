// Compares runtime/hip/declarations.h with AMD's own headers.
#include <gtest/gtest.h>

#include "runtime/hip/declarations.h"

#if !__has_include(<hip/hip_runtime_api.h>)

TEST(HipDeclarations, MatchAmdsHeaders) { GTEST_SKIP() << "HIP's headers are absent; install libamdhip64-dev"; }

#else

#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>

namespace ferry::runtime::hip {
namespace {

// How a type is passed, and what lies behind it if it is a pointer to a scalar.
template <class Type>
std::string shape() {
  using Plain = std::remove_cv_t<Type>;
  if constexpr (std::is_pointer_v<Plain>) {
    return shape<std::remove_pointer_t<Plain> >() + "*";
  } else if constexpr (std::is_scalar_v<Plain>) {
    return (std::is_floating_point_v<Plain> ? "f" : "i") + std::to_string(8 * sizeof(Plain));
  } else {
    return "opaque";
  }
}

template <class Returned, class... Parameters>
std::string signature(Returned (*)(Parameters...)) {
  return (shape<Returned>() + ... + (" " + shape<Parameters>()));
}

TEST(HipDeclarations, HaveAmdsConstants) {
#define FERRY_COMPARE(name, original, value) EXPECT_EQ(name, static_cast<int>(original));
  FERRY_HIP_CONSTANTS(FERRY_COMPARE)
#undef FERRY_COMPARE
  EXPECT_EQ(lazyPeerAccessIn(HIP_VERSION_MAJOR), hipIpcMemLazyEnablePeerAccess);
#if HIP_VERSION_MAJOR >= 6
  EXPECT_EQ(kVirtualMemorySupported, hipDeviceAttributeVirtualMemoryManagementSupported);
#else
  EXPECT_EQ(kVirtualMemorySupported, hipDeviceAttributeMemoryPoolsSupported + 1);
#endif
}

TEST(HipDeclarations, HaveAmdsSignatures){
#define FERRY_COMPARE(name, ...) \
  EXPECT_EQ(signature(static_cast<Result (*)(__VA_ARGS__)>(nullptr)), signature(decltype(&::name){})) << #name;
    FERRY_HIP_CALLS(FERRY_COMPARE) FERRY_HIP_5_2_CALLS(FERRY_COMPARE)
#if HIP_VERSION_MAJOR >= 6
        FERRY_HIP_NEWER_CALLS(FERRY_COMPARE)
#endif
#undef FERRY_COMPARE
}

TEST(HipDeclarations, HaveAmdsLayouts) {
  EXPECT_GE(kPropertiesBytes, sizeof(hipDeviceProp_t));
  EXPECT_EQ(HIP_VERSION_MAJOR >= 6 ? kArchitectureOffsetInHip6 : kArchitectureOffsetInHip5,
            offsetof(hipDeviceProp_t, gcnArchName));
  EXPECT_EQ(sizeof(IpcHandle), sizeof(hipIpcMemHandle_t));
  EXPECT_EQ(sizeof(AccessDescription), sizeof(hipMemAccessDesc));
  EXPECT_EQ(offsetof(AccessDescription, location.device), offsetof(hipMemAccessDesc, location.id));
#if HIP_VERSION_MAJOR >= 6
  EXPECT_EQ(sizeof(AllocationProperties), sizeof(hipMemAllocationProp));
  EXPECT_EQ(offsetof(AllocationProperties, type), offsetof(hipMemAllocationProp, type));
  EXPECT_EQ(offsetof(AllocationProperties, exportTypes), offsetof(hipMemAllocationProp, requestedHandleType));
  EXPECT_EQ(offsetof(AllocationProperties, location), offsetof(hipMemAllocationProp, location));
#endif
}

}  // namespace
}  // namespace ferry::runtime::hip

#endif
