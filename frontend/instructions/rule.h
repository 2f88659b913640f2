// The instruction table. The checker, the lowering and the coverage list all read it.
#pragma once

#include <span>
#include <string_view>

namespace ferry::frontend {

class Lowering;

// One form of an instruction.
//
// `syntax` reads like the ISA manual: the mnemonic, then groups of modifiers.
//     .sat  (.lo|.hi)    one must be there
//     {.ftz}  {.rn|.rz}  one may be there
//     <int>              stands for a list that rule.cpp names, alone or among a group's alternatives
//   Modifiers may come in any order, except that types keep theirs, as do groups with the same words. A modifier that
//   no group takes makes the form not match. The first form that matches is used.
//
// `operands` has an entry for each operand, separated by commas.
//     T U V W  u32 pred  the instruction's first to fourth type, or a named one;  2T is twice as wide as T
//     =T                 a destination
//     T+                 the register may be wider than the type, as for ld, st and cvt
//     T*                 a vector as long as .v2, .v4 or .v8 says, or else a scalar
//     {T}                a vector of any length
//     =T|pred            a second destination may follow
//     T.                 the register may carry a selector or a minus sign, as in video instructions
//     #  []  _           an integer constant; an address; anything, for `lower` to check
//     T?                 it may be left out, if those after it are
//
// `since` is the first architecture that has any of its spellings: 90 for sm_90. rule.cpp dates later modifiers.
struct Rule {
  std::string_view syntax;
  std::string_view operands;
  void (*lower)(Lowering& in);
  unsigned since = 10;
};

using Rules = std::span<const Rule>;

// Each family lives in the file of its name.
#define FERRY_INSTRUCTION_FAMILIES(FAMILY)     \
  FAMILY(integer, "Integer arithmetic")        \
  FAMILY(bits, "Logic, shifts, bit fields")    \
  FAMILY(float, "Floating-point arithmetic")   \
  FAMILY(approximate, "Approximate functions") \
  FAMILY(compare, "Comparison and selection")  \
  FAMILY(convert, "Conversions")               \
  FAMILY(video, "Video")                       \
  FAMILY(move, "Moves")                        \
  FAMILY(memory, "Memory")                     \
  FAMILY(atomic, "Atomics")                    \
  FAMILY(async, "Asynchronous copies")         \
  FAMILY(bulk, "Bulk copies")                  \
  FAMILY(texture, "Textures")                  \
  FAMILY(surface, "Surfaces")                  \
  FAMILY(warp, "Warp collectives")             \
  FAMILY(matrix, "Matrices")                   \
  FAMILY(barrier, "Barriers")                  \
  FAMILY(mbarrier, "Barriers in memory")       \
  FAMILY(cluster, "Clusters")                  \
  FAMILY(control, "Control flow")

#define FAMILY(name, title) Rules name##Rules();
FERRY_INSTRUCTION_FAMILIES(FAMILY)
#undef FAMILY

}  // namespace ferry::frontend
