// The kernels of checks.cpp and figures.cpp. They need no CUDA header.
#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE static __attribute__((device, always_inline)) inline
#define SHARED __attribute__((shared))

extern "C" __attribute__((device)) int vprintf(const char*, const char*);

constexpr unsigned kAllLanes = ~0U;

DEVICE unsigned threadInBlock() { return __nvvm_read_ptx_sreg_tid_x(); }
DEVICE unsigned threadInGrid() {
  return __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + threadInBlock();
}
DEVICE unsigned threadsInGrid() { return __nvvm_read_ptx_sreg_nctaid_x() * __nvvm_read_ptx_sreg_ntid_x(); }
DEVICE unsigned lane() { return threadInBlock() % 32; }

// Only some lanes use each result, which tempts a compiler to move the shuffles into the branch.
KERNEL sumWarps(const unsigned* in, unsigned* sums) {
  unsigned sum = in[threadInGrid()];
  for (int distance = 16; distance; distance /= 2) sum += __nvvm_shfl_sync_bfly_i32(kAllLanes, sum, distance, 31);
  if (lane() == 0) sums[threadInGrid() / 32] = sum;
}

KERNEL scanShorts(const unsigned short* in, unsigned short* out) {
  unsigned short sum = in[threadInGrid()];
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const int below = __nvvm_shfl_sync_up_i32(kAllLanes, sum, distance, 0);
    if (lane() >= distance) sum += static_cast<unsigned short>(below);
  }
  out[threadInGrid()] = sum;
}

// The lanes with odd inputs, and those with even ones, each vote among themselves.
KERNEL voteApart(const unsigned* in, unsigned* votes) {
  const unsigned value = in[threadInGrid()], odd = __nvvm_vote_ballot_sync(kAllLanes, value & 1);
  votes[threadInGrid()] =
      value & 1 ? __nvvm_vote_ballot_sync(odd, value & 2) : ~__nvvm_vote_ballot_sync(~odd, value & 4);
}

// One warp multiplies 16 rows of A by 8 columns of B. Each of those is 32 bytes, and ldmatrix loads them.
#define MULTIPLY(name, Sum, constraint, instruction)                                                                 \
  KERNEL name(const unsigned* rowsThenColumns, Sum* products) {                                                      \
    SHARED __attribute__((aligned(16))) unsigned words[24][8];                                                       \
    for (unsigned index = lane(); index < 24 * 8; index += 32) words[index / 8][index % 8] = rowsThenColumns[index]; \
    __syncthreads();                                                                                                 \
    unsigned a[4], b[2];                                                                                             \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.b16 {%0, %1, %2, %3}, [%4];"                                         \
                 : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])                                                    \
                 : "l"(&words[lane() % 16][lane() / 16 * 4])                                                         \
                 : "memory");                                                                                        \
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.b16 {%0, %1}, [%2];"                                                 \
                 : "=r"(b[0]), "=r"(b[1])                                                                            \
                 : "l"(&words[16 + lane() % 8][lane() / 8 % 2 * 4])                                                  \
                 : "memory");                                                                                        \
    Sum d[4] = {};                                                                                                   \
    asm volatile(instruction " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                      \
                 : constraint(d[0]), constraint(d[1]), constraint(d[2]), constraint(d[3])                            \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));                                \
    for (unsigned index = 0; index < 4; ++index)                                                                     \
      products[(lane() / 4 + index / 2 * 8) * 8 + lane() % 4 * 2 + index % 2] = d[index];                            \
  }

MULTIPLY(multiplyHalves, float, "+f", "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32")
MULTIPLY(multiplyBytes, int, "+r", "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32")

DEVICE unsigned loadFlag(const unsigned* flag, bool byCacheOperator) {
  if (!byCacheOperator) return *static_cast<const volatile unsigned*>(flag);
  unsigned value;
  asm volatile("ld.cg.u32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  return value;
}

// A scan with decoupled look-back. A block publishes its own count, adds up those before it until it meets one that has
// published its total, and then publishes its own. Counts lie side by side, so a cache soon holds stale ones.
KERNEL scanByLookBack(unsigned* ticket, unsigned* states, unsigned* counts, unsigned* totals, int byCacheOperator) {
  enum : unsigned { kNothing, kHasCount, kHasTotal };
  if (threadInBlock() != 0) return;
  const unsigned place = __nvvm_atom_add_gen_i(reinterpret_cast<int*>(ticket), 1);
  const auto publish = [&](unsigned* values, unsigned value, unsigned state) {
    values[place] = value;
    __nvvm_membar_gl();
    static_cast<volatile unsigned*>(states)[place] = state;
  };
  unsigned total = place + 1;
  publish(counts, total, kHasCount);
  for (unsigned other = place, state = kNothing; other-- > 0 && state != kHasTotal;) {
    do state = loadFlag(&states[other], byCacheOperator);
    while (state == kNothing);
    __nvvm_membar_gl();
    total += state == kHasTotal ? totals[other] : counts[other];
  }
  publish(totals, total, kHasTotal);
}

// Two lanes of every warp contend.
KERNEL countUnderLock(int* lock, unsigned* count) {
  if (lane() >= 2) return;
  while (__nvvm_atom_cas_gen_i(lock, 0, 1) != 0) continue;
  __nvvm_membar_gl();
  ++*count;
  __nvvm_membar_gl();
  __nvvm_atom_xchg_gen_i(lock, 0);
}

KERNEL applyAtomics(unsigned* words) {
  const unsigned value = threadInGrid() * 2654435761U;
  const auto at = [&](int index) { return reinterpret_cast<int*>(words + index); };
  __nvvm_atom_add_gen_ll(reinterpret_cast<long long*>(words), value);
  __nvvm_atom_add_gen_i(at(2), value);
  __nvvm_atom_min_gen_i(at(3), value);
  __nvvm_atom_max_gen_ui(words + 4, value);
  __nvvm_atom_and_gen_i(at(5), ~(1 << value % 29));
  __nvvm_atom_or_gen_i(at(6), 1 << value % 31);
  __nvvm_atom_xor_gen_i(at(7), value);
  __nvvm_atom_add_gen_f(reinterpret_cast<float*>(words + 8), value % 4);
}

// It tells the host that it has started, and waits for an answer.
KERNEL echo(volatile unsigned* started, volatile unsigned* answer, unsigned* copy) {
  *started = 1;
  __nvvm_membar_sys();
  while (*answer == 0) continue;
  *copy = *answer;
}

KERNEL greet() {
  const struct {
    unsigned thread;
    double half;
  } arguments{threadInGrid(), threadInGrid() / 2.0};
  vprintf("%u %.1f\n", reinterpret_cast<const char*>(&arguments));
}

// No two orders of its launches give the same result.
KERNEL mix(unsigned* words, unsigned value) { words[threadInGrid()] = words[threadInGrid()] * 3 + value; }

using Quad = __attribute__((ext_vector_type(4))) unsigned;

KERNEL copyQuads(Quad* to, const Quad* from, unsigned count) {
  for (unsigned index = threadInGrid(); index < count; index += threadsInGrid()) to[index] = from[index];
}
