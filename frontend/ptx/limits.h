// Bounds on input, far above real use. Past one, a module is refused before it can exhaust memory or the stack.
#pragma once

#include <cstdint>

namespace ferry::frontend::ptx {

inline constexpr uint32_t kMaxNesting = 256;         // Of scopes, expressions and initialisers.
inline constexpr uint32_t kMaxRegisters = 1 << 22;   // In one function.
inline constexpr uint32_t kMaxStatements = 1 << 20;  // In one function.
inline constexpr uint32_t kMaxOperands = 1 << 22;    // In one function, with the elements of vectors and lists.
inline constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 36;  // Of one variable.
inline constexpr uint64_t kMaxInitialBytes = 1 << 28;             // Of all initialisers together, as Ferry holds them.
inline constexpr uint32_t kMaxAlignment = 1 << 16;
inline constexpr uint32_t kMaxSharedBytes = 1 << 20;
inline constexpr uint32_t kMaxKernelInstructions = 1 << 22;  // Of IR, with all calls inlined.
inline constexpr uint32_t kMaxUnsizedBytes = 256;            // Passed in an array parameter with no size.

}  // namespace ferry::frontend::ptx
