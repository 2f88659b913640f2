// Probes that break the hardware's rules, each beside its correct twin.
#pragma once

// %1 is a, the address of the words 5 and 7. %2 is the same in scalar registers, and %3 is an address in LDS.
#define WITH_ADDRESSES(name, text)                                                                    \
  PROBE(name) {                                                                                       \
    __shared__ uint32_t shared[2];                                                                    \
    shared[0] = 5, shared[1] = 7;                                                                     \
    __syncthreads();                                                                                  \
    const uint64_t uniform = uint64_t{uint32_t(__builtin_amdgcn_readfirstlane(int(a >> 32)))} << 32 | \
                             uint32_t(__builtin_amdgcn_readfirstlane(int(a)));                        \
    uint32_t result;                                                                                  \
    asm volatile(WAIT_FOR_ALL text "\n" WAIT_FOR_ALL                                                  \
                 : "=&v"(result)                                                                      \
                 : "v"(a), "s"(uniform), "v"((__attribute__((address_space(3))) uint32_t*)shared)     \
                 : "memory", "vcc", "scc", "s40", "s41", "s42", "v20", "v21");                        \
    return result;                                                                                    \
  }

// The first has a wait that is too weak, or none.
#define TWINS(name, before, weak, enough, after) \
  WITH_ADDRESSES(name##Early, before weak after) \
  WITH_ADDRESSES(name, before enough after)

#if defined(__GFX12__)
#define LOADS(count) "s_wait_loadcnt " #count "\n"
#define LDS(count) "s_wait_dscnt " #count "\n"
#define SCALARS(count) "s_wait_kmcnt " #count "\n"
#define WAIT_FOR_ALL "s_wait_loadcnt_dscnt 0\ns_wait_kmcnt 0\ns_wait_alu 0\n"
#else
#define LOADS(count) "s_waitcnt vmcnt(" #count ")\n"
#define LDS(count) "s_waitcnt lgkmcnt(" #count ")\n"
#define SCALARS(count) LDS(count)
#define WAIT_FOR_ALL "s_waitcnt 0\n"
#endif

#define LOAD_BOTH "global_load_dword v20, %1, off\nglobal_load_dword v21, %1, off offset:4\n"

TWINS(olderLoad, LOAD_BOTH, LOADS(2), LOADS(1), "v_mov_b32 %0, v20")
TWINS(newerLoad, LOAD_BOTH, LOADS(1), LOADS(0), "v_mov_b32 %0, v21")
TWINS(otherCounter, LOAD_BOTH, LDS(0), LOADS(0), "v_mov_b32 %0, v20")
TWINS(overwrite, LOAD_BOTH, "", LOADS(1), "v_mov_b32 v20, 9\nv_mov_b32 %0, v20")
TWINS(storeOfLoad, LOAD_BOTH, "", LOADS(0), "ds_write_b32 %3, v21\nds_read_b32 %0, %3")
TWINS(ldsAfterStore, "ds_read_b32 v20, %3\nds_write_b32 %3, %3 offset:4\n", LDS(2), LDS(1), "v_mov_b32 %0, v20")
TWINS(swizzled, "v_mov_b32 v21, 3\nds_swizzle_b32 v20, v21 offset:0\n", "", LDS(0), "v_mov_b32 %0, v20")
TWINS(scalarLoads, "s_load_dword s40, %2, 0\ns_load_dword s41, %2, 4\n", SCALARS(1), SCALARS(0), "v_mov_b32 %0, s40")
TWINS(flatLoad, "flat_load_dword v20, %1\n", LOADS(0), LOADS(0) LDS(0), "v_mov_b32 %0, v20")
TWINS(implicitVcc, "s_load_dword vcc_lo, %2, 0\n", "", SCALARS(0), "s_cbranch_vccz 0\nv_mov_b32 %0, 1")
TWINS(loadOverLoad, "global_load_dword v20, %1, off\n", "", LOADS(0),
      "global_load_dword v20, %1, off offset:4\n" LOADS(0) "v_mov_b32 %0, v20")
WITH_ADDRESSES(otherHalf,
               "v_mov_b32 v20, 9\nglobal_load_short_d16_hi v20, %1, off\nv_mad_u32_u16 %0, " LOW(v20) ", 1, 0")

#if defined(__GFX12__)
#define WAIT_ALU(counter) "s_wait_alu depctr_" #counter "(0)\n"
#define EXPOSE(pair) "v_mov_b32 v20, " #pair "\n"

TWINS(scalarWrite, EXPOSE(s41) "s_mov_b32 s40, 3\n", WAIT_ALU(va_sdst), WAIT_ALU(sa_sdst), "v_mov_b32 %0, s40")
TWINS(scalarToScalar, EXPOSE(s40) "s_mov_b32 s40, 3\n", "", WAIT_ALU(sa_sdst), "s_mov_b32 s42, s40\nv_mov_b32 %0, s42")
TWINS(vectorWrite, EXPOSE(s40) "v_cmp_eq_u32 s40, 0, 0\n", WAIT_ALU(sa_sdst), WAIT_ALU(va_sdst), "v_mov_b32 %0, s40")
TWINS(vccWrite, EXPOSE(vcc_lo) "v_cmp_eq_u32 vcc_lo, 0, 0\n", WAIT_ALU(va_sdst), WAIT_ALU(va_vcc),
      "v_mov_b32 %0, vcc_lo")
TWINS(drainedByLoad, EXPOSE(s40) "s_mov_b32 s40, 3\n", "global_load_dword v21, %1, off\n", "s_load_dword s42, %2, 0\n",
      "v_mov_b32 %0, s40")
WITH_ADDRESSES(unexposed, EXPOSE(s42) "s_mov_b32 s40, 3\nv_mov_b32 %0, s40")
#endif

// The compiler can neither reuse this load's value nor make it miss a cache.
AMD_FN uint32_t cachedLoad(const uint32_t* address) {
  uint32_t value;
  asm volatile("global_load_dword %0, %1, off\n" LOADS(0) : "=v"(value) : "v"(address) : "memory");
  return value;
}

// Thread 0 reads the word at a, lets thread 64 change it, and reads it again in the way that b says. The words through
// which they take turns lie in another line.
PROBE(reread) {
  auto *word = reinterpret_cast<uint32_t*>(a), *turn = word + 64;
  const auto awaitTurn = [&](uint32_t wanted) {
    while (__hip_atomic_load(turn, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT) != wanted) continue;
  };
  if (global_thread() == 64) {
    awaitTurn(1);
    __hip_atomic_store(word, 2U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    __hip_atomic_store(turn, 2U, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
  }
  __builtin_amdgcn_wave_barrier();
  if (global_thread() != 0) return 0;
  __hip_atomic_store(turn, cachedLoad(word), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  awaitTurn(2);
  switch (static_cast<Reread>(b)) {
    case Reread::Plainly: break;
    case Reread::AfterGroupFence: __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"); break;
    case Reread::AfterDeviceFence: __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent"); break;
    case Reread::AtGroupScope: return __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
    case Reread::AtDeviceScope: return __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    case Reread::AfterOwnStore: *word = 3; break;
    case Reread::AfterOwnAtomic: atomicAdd(word, 2U); break;
    case Reread::UntilItChanges:
      while (cachedLoad(word) == 1) continue;
  }
  return cachedLoad(word);
}

#if defined(__GFX12__)
#define OR_AT(scope) "global_atomic_or_b32 %0, %1, off scope:" #scope
#else
#define OR_AT(scope) "global_atomic_or %0, %1, off"
#endif

#define OR_EIGHT(name, scope)                                 \
  PROBE(name) {                                               \
    asm volatile(OR_AT(scope) : : "v"(a), "v"(8) : "memory"); \
    return 0;                                                 \
  }

OR_EIGHT(orAtDeviceScope, SCOPE_DEV)
OR_EIGHT(orAtSystemScope, SCOPE_SYS)

// It becomes a compare-and-swap loop.
PROBE(orByCompiler) {
  [[clang::atomic(fine_grained_memory, remote_memory)]] {
    return __hip_atomic_fetch_or(reinterpret_cast<uint32_t*>(a), 8U, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
  }
}
