// What sm_100 adds for every later GPU: accesses of 256 bits, pairs of f32, mixed precision, and work stealing.
// nvcc: -gencode arch=compute_100,code=compute_100 --extended-lambda
#include <cuda_fp16.h>

#include <cmath>
#include <cuda/ptx>
#include <utility>

#include "agree.h"

BOTH float moderate(uint64_t index) { return static_cast<int>(scramble(index)) * 0x1p-27f; }

__global__ void reverseWide(const double* in, unsigned* out) {
  double a, b, c, d;
  asm("ld.global.nc.L2::evict_first.v4.f64 {%0, %1, %2, %3}, [%4];"
      : "=d"(a), "=d"(b), "=d"(c), "=d"(d)
      : "l"(in + 4 * threadIdx.x));
  asm("st.global.v8.u32 [%0], {%1, %2, %3, %4, _, %1, _, %4};" ::"l"(out + 8 * threadIdx.x), "r"(unsigned(d)),
      "r"(unsigned(c)), "r"(unsigned(b)), "r"(unsigned(a))
      : "memory");
}

// Each block does its own work, and then that of any block that it can cancel.
__global__ void stealWork(unsigned* visits) {
  namespace ptx = cuda::ptx;
  __shared__ uint4 answer;
  __shared__ uint64_t arrived, cleared[4];
  cleared[3] = 5;
  asm volatile("st.bulk.weak.shared::cta [%0], 32, 0;" ::"r"(unsigned(__cvta_generic_to_shared(cleared))) : "memory");
  ptx::mbarrier_init(&arrived, 1);
  for (unsigned block = blockIdx.x, phase = 0;; phase ^= 1) {
    atomicAdd(&visits[block], 1 + cleared[3]);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_relaxed, ptx::scope_cta, ptx::space_shared, &arrived, sizeof answer);
    ptx::clusterlaunchcontrol_try_cancel(&answer, &arrived);
    while (!ptx::mbarrier_try_wait_parity(&arrived, phase)) continue;
    if (!ptx::clusterlaunchcontrol_query_cancel_is_canceled(answer)) return;
    block = ptx::clusterlaunchcontrol_query_cancel_get_first_ctaid_x<int>(answer);
  }
}

int main() {
  agree("pairs of f32", 1024, [] BOTH(unsigned i) {
    const float2 a{moderate(i), moderate(i + 5000)}, b{moderate(~i), moderate(i + 9000)};
#ifdef __CUDA_ARCH__
    return bitsAs<uint64_t>(__ffma2_rn(__fadd2_rn(a, b), __fmul2_rn(a, b), a));
#else
    return bitsAs<uint64_t>(float2{std::fma(a.x + b.x, a.x * b.x, a.x), std::fma(a.y + b.y, a.y * b.y, a.y)});
#endif
  });
  agree("mixed precision, and three operands", 1024, [] BOTH(unsigned i) {
    const __half a = moderate(i), b = moderate(~i);
    const float c = moderate(i + 5000);
    float2 results{std::fma(float(a), float(b), float(a) - c),
                   std::fmin(std::fabs(c), std::fmin(2.0f, std::fabs(float(a))))};
#ifdef __CUDA_ARCH__
    asm("{ .reg .f32 t; sub.rn.f32.f16 t, %1, %3; fma.rn.f32.f16 %0, %1, %2, t; }"
        : "=f"(results.x)
        : "h"(__half_as_ushort(a)), "h"(__half_as_ushort(b)), "f"(c));
    asm("min.abs.f32 %0, %1, 0fC0000000, %2;" : "=f"(results.y) : "f"(c), "f"(float(a)));
#endif
    return bitsAs<uint64_t>(results);
  });

  double* in;
  unsigned* out;
  cudaMallocManaged(&in, 8 * sizeof *in);
  cudaMallocManaged(&out, 16 * sizeof *out);
  for (int i = 0; i < 16; ++i) in[i / 2] = i / 2 + 1, out[i] = 0;
  reverseWide<<<1, 2>>>(in, out);
  cudaDeviceSynchronize();
  for (int i = 0; i < 16; ++i) std::printf("%u%c", std::exchange(out[i], 0), i % 8 == 7 ? '\n' : ' ');
  stealWork<<<4, 1>>>(out);
  std::printf("%s", cudaGetErrorName(cudaDeviceSynchronize()));
  std::printf(", visits: %u %u %u %u\n", out[0], out[1], out[2], out[3]);
}
