// The recorded cases know one device. Here the CPU device is listed twice.
#include <atomic>

#include "tests/driver/fixture.h"

namespace ferry::test {
namespace {

int attributeOf(CUpointer_attribute which, CUdeviceptr address) {
  int value = -1;
  EXPECT_EQ(cuPointerGetAttribute(&value, which, address), CUDA_SUCCESS);
  return value;
}

TEST_F(Driver, DISABLED_TwoDevices) {
  int count = 0, canAccess = 0;
  ASSERT_OK(cuDeviceGetCount(&count));
  ASSERT_EQ(count, 2);
  ASSERT_OK(cuDeviceCanAccessPeer(&canAccess, 0, 1));
  EXPECT_TRUE(canAccess);
  int supported = 0;
  ASSERT_OK(cuDeviceGetP2PAttribute(&supported, CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, 0, 1));
  EXPECT_TRUE(supported);
  unsigned capabilities = ~0U;
  CUatomicOperation addition = CU_ATOMIC_OPERATION_INTEGER_ADD;
  ASSERT_OK(cuDeviceGetP2PAtomicCapabilities(&capabilities, &addition, 1, 0, 1));
  EXPECT_EQ(capabilities, 0U);

  // The first device's work waits for the test, so a second that did not wait for it would read zeros.
  constexpr size_t kBytes = (3 << 20) + 4;  // Passes through the host in several pieces.
  static std::atomic<bool> released = false;
  CUdeviceptr first = zeroed(kBytes);
  CUfunction onFirst = kernel(kStore);
  CUevent written = nullptr, copied = nullptr;
  ASSERT_OK(launch(onFirst, first, 5));
  ASSERT_OK(cuEventCreate(&written, 0));

  CUcontext other = nullptr;
  ASSERT_OK(cuCtxCreate(&other, nullptr, 0, 1));
  CUdeviceptr second = zeroed(kBytes);
  EXPECT_EQ(attributeOf(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, first), 0);
  EXPECT_EQ(attributeOf(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, second), 1);
  EXPECT_EQ(launch(onFirst, second, 1), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuEventRecord(written, nullptr), CUDA_ERROR_INVALID_HANDLE);
  ASSERT_OK(cuEventCreate(&copied, 0));

  ASSERT_OK(cuCtxPushCurrent(context_));
  ASSERT_OK(cuLaunchHostFunc(nullptr, [](void*) { released.wait(false); }, nullptr));
  ASSERT_OK(launch(onFirst, first + kBytes - 4, 7));
  ASSERT_OK(cuEventRecord(written, nullptr));
  ASSERT_OK(cuCtxPopCurrent(nullptr));

  ASSERT_OK(cuStreamWaitEvent(nullptr, written, 0));
  ASSERT_OK(cuMemcpyAsync(second, first, kBytes, nullptr));
  ASSERT_OK(cuEventRecord(copied, nullptr));
  EXPECT_EQ(cuEventQuery(copied), CUDA_ERROR_NOT_READY);
  released = true;
  released.notify_all();
  EXPECT_EQ(wordAt(second), 5);
  EXPECT_EQ(wordAt(second + kBytes - 4), 7);
  float milliseconds = 0;
  EXPECT_EQ(cuEventElapsedTime(&milliseconds, written, copied), CUDA_ERROR_INVALID_HANDLE);

  ASSERT_OK(launch(kernel(kStore), second, 9));
  ASSERT_OK(cuMemcpyPeer(first, context_, second, other, 4));
  EXPECT_EQ(wordAt(first), 9);

  // A fault stays with its device, and the end of a context leaves the other's memory alone.
  ASSERT_OK(launch(kernel("trap;"), second, 0));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);
  ASSERT_OK(cuCtxDestroy(other));
  EXPECT_EQ(wordAt(first), 9);
  EXPECT_EQ(cuMemsetD8(second, 0, 4), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Driver, TwoDevicesShareMemoryAndEventsThroughTheHost) {
  runProgram("TwoDevices", "--device cpu", "FERRY_CPU_TWO_DEVICES=1");
}

TEST_F(Driver, DISABLED_Peers) {
  int canAccess = 1;
  ASSERT_OK(cuDeviceCanAccessPeer(&canAccess, 0, 0));
  EXPECT_FALSE(canAccess);
  const CUmemLocation firstDevice{CU_MEM_LOCATION_TYPE_DEVICE, 0};
  const CUmemAccessDesc forSecond{{CU_MEM_LOCATION_TYPE_DEVICE, 1}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUdeviceptr plain = zeroed(4), pooled = 0, mapped = 0;

  CUmemoryPool pool = nullptr;
  ASSERT_OK(cuDeviceGetDefaultMemPool(&pool, 0));
  ASSERT_OK(cuMemPoolSetAccess(pool, &forSecond, 1));
  ASSERT_OK(cuMemAllocAsync(&pooled, 4, nullptr));

  const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = firstDevice};
  size_t bytes = 0;
  CUmemGenericAllocationHandle physical = 0;
  ASSERT_OK(cuMemGetAllocationGranularity(&bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  ASSERT_OK(cuMemCreate(&physical, bytes, &properties, 0));
  ASSERT_OK(cuMemAddressReserve(&mapped, bytes, 0, 0, 0));
  ASSERT_OK(cuMemMap(mapped, bytes, 0, physical, 0));
  ASSERT_OK(cuMemSetAccess(mapped, bytes, &forSecond, 1));
  ASSERT_OK(cuCtxSynchronize());

  CUcontext other = nullptr;
  ASSERT_OK(cuCtxCreate(&other, nullptr, 0, 1));
  EXPECT_EQ(cuCtxDisablePeerAccess(context_), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
  ASSERT_OK(cuCtxEnablePeerAccess(context_, 0));
  EXPECT_EQ(cuCtxEnablePeerAccess(context_, 0), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  EXPECT_EQ(cuCtxEnablePeerAccess(other, 0), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  for (unsigned value = 1; CUdeviceptr address : {plain, pooled, mapped}) {
    ASSERT_OK(launch(kernel(kStore), address, ++value));
    EXPECT_EQ(wordAt(address), value);
  }
  ASSERT_OK(cuCtxDisablePeerAccess(context_));
  ASSERT_OK(cuCtxDestroy(other));
}

TEST_F(Driver, AKernelWritesToItsPeersMemory) { runProgram("Peers", "--device cpu", "FERRY_CPU_TWO_DEVICES=1"); }

}  // namespace
}  // namespace ferry::test
