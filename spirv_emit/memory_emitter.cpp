#include "spirv_emit/memory_emitter.h"

#include <algorithm>

#include "spirv_emit/cache_controls.h"
#include "support/error.h"
#include "support/numbers.h"

namespace ferry::spirv {
namespace {

using ir::Order;
using ir::Space;
using spv::StorageClass;
using Section = ModuleBuilder::Section;

constexpr uint32_t kWidestAccess = 16;
constexpr uint32_t kRelaxed = 0;

uint32_t semanticsOf(Order order, Space fenced = Space::Global) {
  using enum spv::MemorySemanticsMask;
  spv::MemorySemanticsMask kind = order == Order::Acquire      ? Acquire
                                  : order == Order::Release    ? Release
                                  : order == Order::Sequential ? SequentiallyConsistent
                                                               : AcquireRelease;
  return static_cast<uint32_t>(kind | WorkgroupMemory | (fenced == Space::Shared ? MaskNone : CrossWorkgroupMemory));
}

bool isStrongAndGlobal(const ir::Access& access) {
  return access.order != Order::Weak && access.space == Space::Global;
}

spv::Scope scopeFor(ir::Scope scope) {
  return scope == ir::Scope::Block    ? spv::Scope::Workgroup
         : scope == ir::Scope::Device ? spv::Scope::Device
                                      : spv::Scope::CrossDevice;
}

}  // namespace

Id MemoryEmitter::wordArray(StorageClass storage, uint32_t bytes) {
  Id array = module_.type(spv::Op::OpTypeArray,
                          {module_.type(ir::kI32), module_.constant(ir::kI64, divideRoundingUp(bytes, 4))});
  Id id = module_.newId();
  module_.add(storage == StorageClass::Function ? Section::Code : Section::Globals, spv::Op::OpVariable,
              {module_.pointerType(storage, array), id, storage});
  module_.add(Section::Decorations, spv::Op::OpDecorate, {id, spv::Decoration::Alignment, kWidestAccess});
  module_.add(Section::Names, spv::Op::OpName, {id, storage == StorageClass::Function ? "local" : "shared"});
  if (storage == StorageClass::Function) localWords_ = id;
  return module_.value(spv::Op::OpBitcast, bytePointer(storage), {id});
}

void MemoryEmitter::beginKernel(Id kernel, Id firstLabel) {
  Id argument = module_.type(ir::kI64);
  if (!layout_.argumentsInMemory) {
    Id words = module_.type(spv::Op::OpTypeArray, {argument, module_.constant(ir::kI64, layout_.argumentBytes() / 8)});
    argument = module_.pointerType(StorageClass::Function, module_.type(spv::Op::OpTypeStruct, {words}));
  }
  Words arguments{argument};
  // A runtime aligns work-group memory as the argument's type asks.
  if (layout_.sharedArgument)
    arguments.push_back(module_.pointerType(StorageClass::Workgroup, module_.type(ir::kI32.vector(4))));
  Id none = module_.type(ir::kVoid);
  module_.code(spv::Op::OpFunction, {none, kernel, spv::FunctionControlMask::MaskNone,
                                     module_.type(spv::Op::OpTypeFunction, {none, arguments})});
  for (Id& each : arguments) each = module_.value(spv::Op::OpFunctionParameter, each, {});
  module_.code(spv::Op::OpLabel, {firstLabel});

  if (layout_.localBytes) local_ = wordArray(StorageClass::Function, layout_.localBytes);
  if (layout_.sharedArgument) {
    shared_ = module_.value(spv::Op::OpBitcast, bytePointer(StorageClass::Workgroup), {arguments[1]});
  } else if (layout_.staticSharedBytes) {
    shared_ = wordArray(StorageClass::Workgroup, layout_.staticSharedBytes);
  }
  if (!layout_.argumentsInMemory) {
    module_.add(Section::Decorations, spv::Op::OpDecorate,
                {arguments[0], spv::Decoration::FuncParamAttr, spv::FunctionParameterAttribute::ByVal});
    module_.add(Section::Decorations, spv::Op::OpDecorate, {arguments[0], spv::Decoration::Alignment, 8});
  }
  parameters_ = module_.value(layout_.argumentsInMemory ? spv::Op::OpConvertUToPtr : spv::Op::OpBitcast,
                              bytePointer(storageOf({.space = Space::Param})), {arguments[0]});
}

Id MemoryEmitter::globalPointer(Id type, Id address) {
  auto sum = sums_.find(address);
  if (sum == sums_.end()) return module_.value(spv::Op::OpConvertUToPtr, type, {address});
  auto [base, offset] = sum->second;
  return module_.value(spv::Op::OpPtrAccessChain, type,
                       {module_.value(spv::Op::OpConvertUToPtr, type, {base}), offset});
}

StorageClass MemoryEmitter::storageOf(const ir::Access& access) const {
  if (access.space == Space::Shared) return StorageClass::Workgroup;
  if (access.space == Space::Local || (access.space == Space::Param && !layout_.argumentsInMemory))
    return StorageClass::Function;
  // On AMD, the constant space is what lets a uniform load be a scalar one.
  bool isConstant = access.invariant || access.space == Space::Param;
  return isConstant && target_.has.constantSpace ? StorageClass::UniformConstant : StorageClass::CrossWorkgroup;
}

// See ir::passes::accessLocalsInWords.
Id MemoryEmitter::localWord(Id address, int32_t offset) {
  Id type = module_.type(ir::kI32);
  Id byte = module_.value(spv::Op::OpIAdd, type, {address, word(offset)});
  return module_.value(spv::Op::OpAccessChain, module_.pointerType(StorageClass::Function, type),
                       {localWords_, module_.value(spv::Op::OpShiftRightArithmetic, type, {byte, word(2)})});
}

Id MemoryEmitter::pointer(const ir::Access& access, Id address, ir::Type pointee) {
  if (access.space == Space::Local && pointee == ir::kI32 && target_.tuning.wantsWordLocals)
    return localWord(address, access.offset);
  StorageClass storage = storageOf(access);
  Id bytes = bytePointer(storage);
  Id base = access.space == Space::Shared ? shared_ : access.space == Space::Local ? local_ : parameters_;
  // An address below its window, with an offset that brings it back, is common: so the index is signed.
  Id result =
      access.space == Space::Global
          ? (access.stride ? module_.value(spv::Op::OpConvertUToPtr, bytes, {address}) : globalPointer(bytes, address))
          : module_.value(spv::Op::OpPtrAccessChain, bytes,
                          {base, module_.value(spv::Op::OpSConvert, module_.type(ir::kI64), {address})});
  // Intel's CPU compiler sees that vectors are consecutive only if the lane indexes an array of them.
  const bool indexesVectors = pointee.isVector() && access.stride == static_cast<int>(pointee.bytes());
  if (access.stride && !indexesVectors) {
    Id step =
        module_.value(spv::Op::OpIMul, module_.type(ir::kI64), {lane_, module_.constant(ir::kI64, access.stride)});
    result = module_.value(spv::Op::OpPtrAccessChain, bytes, {result, step});
  }
  if (access.offset)
    result = module_.value(spv::Op::OpPtrAccessChain, bytes, {result, module_.constant(ir::kI64, access.offset)});
  if (pointee == ir::kI8) return result;
  Id typed = module_.pointerType(storage, module_.type(pointee));
  result = module_.value(spv::Op::OpBitcast, typed, {result});
  return indexesVectors ? module_.value(spv::Op::OpPtrAccessChain, typed, {result, lane_}) : result;
}

Id MemoryEmitter::cast(Id value, ir::Type from, ir::Type to) {
  return from == to ? value : module_.value(spv::Op::OpBitcast, module_.type(to), {value});
}

Id MemoryEmitter::scope(ir::Scope of) { return word(static_cast<uint32_t>(scopeFor(of))); }

void MemoryEmitter::fence(Order order, spv::Scope of) {
  module_.code(spv::Op::OpMemoryBarrier, {word(static_cast<uint32_t>(of)), word(semanticsOf(order))});
}

void MemoryEmitter::fence(Order order, ir::Scope of) { fence(order, scopeFor(of)); }

void MemoryEmitter::barrier(spv::Scope of, Space fenced) {
  Id threads = word(static_cast<uint32_t>(of));
  module_.code(spv::Op::OpControlBarrier, {threads, threads, word(semanticsOf(Order::AcquireRelease, fenced))});
}

// An ordered access is a relaxed one between fences.
void MemoryEmitter::release(const ir::Access& access) {
  if (access.order >= Order::Release) fence(Order::Release, access.scope);
}

void MemoryEmitter::acquire(const ir::Access& access) {
  if (access.order >= Order::Acquire && access.order != Order::Release) fence(Order::Acquire, access.scope);
}

// A strong global access must pass the caches that other blocks do not share. Volatile is enough for shared memory,
// and is all that there is for the sizes that have no atomics. IGC makes an atomic load or store a read-modify-write,
// which may fault in the host's memory or undo the host's own write. So cache controls serve for that, where they
// exist.
bool MemoryEmitter::isAtomic(const ir::Access& access, ir::Type type) {
  const bool mayMeetHost = access.scope == ir::Scope::System && target_.has.cacheControls;
  const bool result = isStrongAndGlobal(access) && !mayMeetHost && (type.bits() == 32 || type.bits() == 64);
  if (result && type.bits() == 64) module_.require(spv::Capability::Int64Atomics);
  return result;
}

// A block's threads share their caches. IGC 2.40 drops the controls when it merges two accesses, so a fence must still
// see to L1.
Id MemoryEmitter::pointerPastCaches(const ir::Access& access, Id address, ir::Type pointee, bool isStore) {
  Id result = pointer(access, address, pointee);
  if (isStrongAndGlobal(access) && target_.has.cacheControls && access.scope != ir::Scope::Block)
    markUncached(module_, result, isStore, access.scope);
  return result;
}

Operands MemoryEmitter::memoryOperands(const ir::Access& access, ir::Type type) const {
  using enum spv::MemoryAccessMask;
  return {access.order == Order::Weak ? Aligned : Aligned | Volatile,
          std::min(type.bytes(), access.space == Space::Param ? 8 : kWidestAccess)};
}

// A store if it is given a value, and else a load.
Id MemoryEmitter::accessOutOfLine(const ir::Access& access, Id address, ir::Type type, Id stored) {
  std::vector<Outliner::Operand> operands{
      {pointer(access, address, type), module_.pointerType(storageOf(access), module_.type(type))}};
  if (stored) operands.push_back({stored, module_.type(type)});
  for (uint32_t literal : memoryOperands(access, type).words) operands.push_back({literal});
  return stored ? outliner_.call(spv::Op::OpStore, ir::kVoid, operands)
                : outliner_.call(spv::Op::OpLoad, type, operands);
}

Id MemoryEmitter::load(const ir::Instruction& load, std::span<const Id> operands) {
  const ir::Access& access = load.access;
  if (outliner_.takes(load)) return accessOutOfLine(access, operands[0], load.type);
  Id result = 0;
  if (isAtomic(access, load.type)) {
    ir::Type bits = ir::integerOfBits(load.type.bits());
    result = module_.value(spv::Op::OpAtomicLoad, module_.type(bits),
                           {pointer(access, operands[0], bits), scope(access.scope), word(kRelaxed)});
    result = cast(result, bits, load.type);
  } else {
    // An Intel GPU may serve a volatile load from its L1 cache; a fence empties that.
    if (isStrongAndGlobal(access) && !target_.has.coherentVolatileLoads) fence(Order::Acquire, access.scope);
    Id from = pointerPastCaches(access, operands[0], load.type, false);
    result = module_.value(spv::Op::OpLoad, module_.type(load.type), {from, memoryOperands(access, load.type).words});
  }
  acquire(access);
  return result;
}

void MemoryEmitter::store(const ir::Instruction& store, std::span<const Id> operands) {
  const ir::Access& access = store.access;
  ir::Type type = store.operands[1]->type;
  release(access);
  if (outliner_.takes(store)) {
    accessOutOfLine(access, operands[0], type, operands[1]);
  } else if (isAtomic(access, type)) {
    ir::Type bits = ir::integerOfBits(type.bits());
    module_.code(spv::Op::OpAtomicStore, {pointer(access, operands[0], bits), scope(access.scope), word(kRelaxed),
                                          cast(operands[1], type, bits)});
  } else {
    Id to = pointerPastCaches(access, operands[0], type, true);
    module_.code(spv::Op::OpStore, {to, operands[1], memoryOperands(access, type).words});
    if (isStrongAndGlobal(access) && target_.has.cacheControls) fence(Order::Release, access.scope);
  }
}

Id MemoryEmitter::atomic(const ir::Instruction& atomic, std::span<const Id> operands) {
  using enum spv::Op;
  constexpr spv::Op kOps[] = {OpAtomicIAdd,           OpAtomicFAddEXT, OpAtomicAnd,  OpAtomicOr,   OpAtomicXor,
                              OpAtomicUMin,           OpAtomicUMax,    OpAtomicSMin, OpAtomicSMax, OpAtomicExchange,
                              OpAtomicCompareExchange};
  spv::Op op = kOps[atomic.immediate];
  if (op == OpAtomicFAddEXT) module_.require(spv::Capability::AtomicFloat32AddEXT, "SPV_EXT_shader_atomic_float_add");
  if (atomic.type == ir::kI64) module_.require(spv::Capability::Int64Atomics);

  const ir::Access& access = atomic.access;
  release(access);
  Operands words{pointer(access, operands[0], atomic.type),
                 scope(access.space == Space::Shared ? ir::Scope::Block : access.scope), word(kRelaxed)};
  if (op == OpAtomicCompareExchange) words.add(word(kRelaxed));
  for (Id operand : operands.subspan(1)) words.add(operand);
  Id result = module_.value(op, module_.type(atomic.type), words);
  acquire(access);
  return result;
}

}  // namespace ferry::spirv
