// Kernels in the form of abi/kernel.h. A macro selects one, since a module has a single entry point.

#ifdef __AMDGCN__
#define KERNEL kernel __attribute__((amdgpu_flat_work_group_size(1, 1024))) void ferry_kernel
#define SHARED_ARGUMENT
#define THREAD __builtin_amdgcn_workitem_id_x()
#define BLOCK(axis, index) __builtin_amdgcn_workgroup_id_##axis()
#define LANE __builtin_amdgcn_mbcnt_lo(~0u, 0)
#define BARRIER()                                                                       \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
// The launch's dynamic LDS starts at 0 in a kernel that declares none.
#define shared ((local uint*)(size_t)a.zero)
#else
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#ifdef NARROW
#define WIDTH 16
#else
#define WIDTH 32
#endif
#define KERNEL kernel __attribute__((intel_reqd_sub_group_size(WIDTH))) void ferry_kernel
#define SHARED_ARGUMENT , local uint* shared
#define THREAD (uint) get_local_id(0)
#define BLOCK(axis, index) (uint) get_group_id(index)
#define LANE get_sub_group_local_id()
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#endif

typedef struct {
  ulong out, in;
  uint count, zero;
} Arguments;

#define OUT ((global uint*)a.out)
#define IN ((volatile global uint*)a.in)

#if defined ADD || defined NARROW
// `count` is the size of a block.
KERNEL(Arguments a) {
  uint i = BLOCK(x, 0) * a.count + THREAD;
  OUT[i] += IN[i];
}

#elif defined IDS
// For a grid of 2 by 3 by any number of blocks.
KERNEL(Arguments a) {
  uint block = (BLOCK(z, 2) * 3 + BLOCK(y, 1)) * 2 + BLOCK(x, 0);
  OUT[block * a.count + THREAD] = block << 16 | LANE;
}

#elif defined REVERSE
// Reverses `count` words through shared memory, with 256 threads.
KERNEL(Arguments a SHARED_ARGUMENT) {
  for (uint i = THREAD; i < a.count; i += 256) shared[i] = IN[i];
  BARRIER();
  for (uint i = THREAD; i < a.count; i += 256) OUT[i] = shared[a.count - 1 - i];
}

#elif defined LARGE_ARGUMENTS
// The block is passed by address: a destination, then 8,000 words.
KERNEL(ulong block) {
  global uint* out = *(global uint * global*)block;
  out[THREAD] = ((global uint*)block)[2 + 7999 - THREAD];
}

#elif defined LARGE_PRIVATE
// Each thread keeps 16 KiB across a barrier. `count` is 4,096.
KERNEL(Arguments a) {
  uint words[4096];
  for (uint i = 0; i < a.count; i += 64) words[i] = i + THREAD;
  BARRIER();
  OUT[THREAD] = words[THREAD * 64 % a.count];
}

#elif defined WAIT_FOR_FLAG
KERNEL(Arguments a) {
  uint seen;
  while (!(seen = IN[0])) {
  }
  OUT[0] = seen;
}

#elif defined MEET
// Each of `count` blocks waits until all have arrived.
KERNEL(Arguments a) {
  IN[BLOCK(x, 0)] = 1;
  for (uint i = 0; i < a.count; i += IN[i]) {
  }
  OUT[BLOCK(x, 0)] = a.count;
}

#elif defined IRREDUCIBLE
// The CPU runtime cannot vectorise a loop with two entries.
KERNEL(Arguments a) {
  uint sum = LANE;
  if (IN[THREAD]) goto middle;
  do {
    sum += IN[sum];
  middle:
    sum *= IN[sum + 1];
  } while (sum < a.count);
  OUT[THREAD] = sum;
}

#elif defined MANY_SUMS
// Each thread keeps 48 values through a loop, which is more than an Arc A-series thread's usual registers hold.
KERNEL(Arguments a) {
  global uint16* own = (global uint16*)a.out + 3 * THREAD;
  uint16 x = own[0], y = own[1], z = own[2];
  for (uint step = 0; step < a.count; ++step) {
    x += y * z.s123456789abcdef0;
    y += z * x.s123456789abcdef0;
    z += x * y.s123456789abcdef0;
  }
  own[0] = x, own[1] = y, own[2] = z;
}

#elif defined DOUBLE
KERNEL(Arguments a) { ((global double*)a.out)[THREAD] *= 1.5; }
#endif
