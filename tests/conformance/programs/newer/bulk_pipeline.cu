// sm_90 as libcu++ and cooperative groups use it: bulk copies, transaction counts, a cluster's barrier, and more.
// nvcc: -gencode arch=compute_90,code=compute_90
#include <cooperative_groups.h>
#include <cuda_bf16.h>

#include <cstdio>
#include <cuda/barrier>
#include <cuda/ptx>

namespace cg = cooperative_groups;
namespace ptx = cuda::ptx;

constexpr int kThreads = 96, kTiles = 5, kBlocks = 2;

struct Results {
  int sums[kThreads], neighbours[kThreads], leaders;
  float4 vector;
  __nv_bfloat162 halves;
  unsigned short transposed[64];
  double product[16][8];
};

// Each tile arrives by a bulk copy, is reversed in place, and leaves by a bulk reduction.
__global__ void sumReversedTiles(const int* tiles, Results* out) {
  __shared__ alignas(16) int tile[kThreads];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> arrived;
  if (threadIdx.x == 0) init(&arrived, kThreads);
  __syncthreads();
  for (int index = blockIdx.x; index < kTiles; index += gridDim.x) {
    cuda::memcpy_async(cg::this_thread_block(), tile, tiles + index * kThreads, cuda::aligned_size_t<16>(sizeof tile),
                       arrived);
    arrived.arrive_and_wait();
    const int mirrored = tile[kThreads - 1 - threadIdx.x];
    __syncthreads();
    tile[threadIdx.x] = mirrored;
    ptx::fence_proxy_async(ptx::space_shared);
    __syncthreads();
    if (threadIdx.x == 0) {
      ptx::cp_reduce_async_bulk(ptx::space_global, ptx::space_shared, ptx::op_add, out->sums, tile, sizeof tile);
      ptx::cp_async_bulk_commit_group();
      ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
    }
    __syncthreads();
  }
}

// The last warp leaves early, and the barrier does not wait for it.
__global__ void __cluster_dims__(1) exchangeInCluster(Results* out) {
  __shared__ int values[kThreads];
  const cg::cluster_group cluster = cg::this_cluster();
  values[threadIdx.x] = threadIdx.x * cluster.num_blocks();
  auto token = cluster.barrier_arrive();
  if (threadIdx.x >= 64) return;
  cluster.barrier_wait(std::move(token));
  const int other = *cluster.map_shared_rank(&values[kThreads - 1 - threadIdx.x], cluster.block_rank());
  cluster.sync();
  out->neighbours[threadIdx.x] = other;
  int isLeader;
  asm volatile("{ .reg .pred p; elect.sync _|p, -1; selp.s32 %0, 1, 0, p; }" : "=r"(isLeader));
  atomicAdd(&out->leaders, isLeader);
  atomicAdd(&out->vector, float4{1, 2, 3, 4});
  atomicAdd(&out->halves, __nv_bfloat162{1, 2});
}

// Stores the transpose of the 8 by 8 matrix that counts up, and multiplies A[i][k] = i + k by B[k][j] = k * j.
__global__ void matrices(Results* out) {
  __shared__ alignas(16) unsigned short tile[64];
  const unsigned lane = threadIdx.x, row = lane / 4, k = lane % 4;
  asm volatile("stmatrix.sync.aligned.m8n8.x1.trans.b16 [%0], {%1};" ::"l"(tile + lane % 8 * 8),
               "r"(2 * lane | (2 * lane + 1) << 16)
               : "memory");
  __syncwarp();
  for (unsigned i : {lane, lane + 32}) out->transposed[i] = tile[i];
  double *upper = &out->product[row][2 * k], *lower = &out->product[row + 8][2 * k];
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
      : "d"(0.0 + row + k), "d"(8.0 + row + k), "d"(4.0 + row + k), "d"(12.0 + row + k), "d"(1.0 * k * row),
        "d"((k + 4.0) * row));
}

int main() {
  int* tiles;
  Results* out;
  cudaMallocManaged(&tiles, kTiles * kThreads * sizeof *tiles);
  cudaMallocManaged(&out, sizeof *out);
  *out = {};
  for (int i = 0; i < kTiles * kThreads; ++i) tiles[i] = i;
  sumReversedTiles<<<kBlocks, kThreads>>>(tiles, out);
  exchangeInCluster<<<1, kThreads>>>(out);
  matrices<<<1, 32>>>(out);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));

  int wrongSums = 0, wrongNeighbours = 0, wrongElements = 0, wrongProducts = 0;
  for (int i = 0; i < kThreads; ++i) wrongSums += out->sums[i] != kTiles * (3 * kThreads - 1 - i);
  for (int i = 0; i < 64; ++i) wrongNeighbours += out->neighbours[i] != kThreads - 1 - i;
  for (int i = 0; i < 64; ++i) wrongElements += out->transposed[i] != i % 8 * 8 + i / 8;
  for (int i = 0; i < 128; ++i) wrongProducts += out->product[i / 8][i % 8] != (28 * (i / 8) + 140) * (i % 8);
  std::printf("wrong: %d sums, %d neighbours, %d elements, %d products\n", wrongSums, wrongNeighbours, wrongElements,
              wrongProducts);
  std::printf("%d leaders; %g %g; %g %g\n", out->leaders, out->vector.x, out->vector.w, float(out->halves.x),
              float(out->halves.y));
}
