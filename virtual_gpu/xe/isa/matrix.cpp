// dpas, the systolic array's instruction: D = C + A × B.
//
// D and C have a register for each row, and a lane for each column. A row of A is eight words. B has a register for
// each of those eight, and a word in it for each column. A word holds one tf32, two 16-bit floats, or four bytes.
#include "virtual_gpu/common/small_floats.h"
#include "virtual_gpu/xe/bits.h"
#include "virtual_gpu/xe/fault.h"
#include "virtual_gpu/xe/isa/thread.h"

namespace xe {
namespace {

constexpr unsigned kDepth = 8, kMaxRows = 8;

double floatIn(uint32_t word, Type type, unsigned index) {
  const auto half = static_cast<uint16_t>(word >> 16 * index);
  if (type == Type::HF) return std::bit_cast<virtual_gpu::Half>(half);
  if (type == Type::BF) return std::bit_cast<virtual_gpu::Bfloat>(half);
  return std::bit_cast<float>(static_cast<uint32_t>(word & ~lowBits(13)));
}

int32_t integerIn(uint32_t word, Type type, unsigned index) {
  const auto byte = static_cast<uint8_t>(word >> 8 * index);
  return type == Type::B ? static_cast<int8_t>(byte) : byte;
}

// One stage of the array adds the dot product of two words, and rounds.
uint32_t accumulate(uint32_t sum, uint32_t a, Type typeOfA, uint32_t b, Type typeOfB) {
  const unsigned elements = kWordBytes / bytesOf(typeOfA);
  if (!isFloat(typeOfA)) {
    for (unsigned index = 0; index < elements; ++index)
      sum += integerIn(a, typeOfA, index) * integerIn(b, typeOfB, index);
    return sum;
  }
  double total = std::bit_cast<float>(sum);
  for (unsigned index = 0; index < elements; ++index) total += floatIn(a, typeOfA, index) * floatIn(b, typeOfB, index);
  return std::bit_cast<uint32_t>(static_cast<float>(total));
}

// Instructions that are marked Atomic form a chain with the next, and none of a chain sees another's result.
void multiply(Thread& thread, const Statement& statement, unsigned rows) {
  const Operand &c = statement.source(0), &b = statement.source(1), &a = statement.source(2);
  const uint32_t rowBytes = statement.lanes * kWordBytes;
  for (unsigned row = 0; row < rows; ++row) {
    PendingRow& result = thread.pendingRows.emplace_back(statement.destination().offset + row * rowBytes, rowBytes);
    for (unsigned column = 0; column < statement.lanes; ++column) {
      uint32_t sum = c.isNull() ? 0 : thread.get(c.offset + row * rowBytes + column * kWordBytes);
      for (unsigned stage = 0; stage < kDepth; ++stage) {
        sum = accumulate(sum, thread.get(a.offset + (row * kDepth + stage) * kWordBytes), a.type,
                         thread.get(b.offset + stage * rowBytes + column * kWordBytes), b.type);
      }
      result.words[column] = sum;
    }
  }
  if (statement.isAtomic) return;
  for (const PendingRow& row : thread.pendingRows) std::memcpy(thread.bytesAt(row.offset), row.words.data(), row.bytes);
  thread.pendingRows.clear();
}

// Its function is the depth and the rows, as in 8x4.
Action bindProduct(Instruction& instruction) {
  instruction.expectOperands(4);
  const Operand &d = instruction.destination(), &c = instruction.source(0), &b = instruction.source(1),
                &a = instruction.source(2);
  const unsigned rows = instruction.function.back() - '0';
  if (instruction.function != format("{}x{}", kDepth, rows) || rows > kMaxRows)
    refuse("the shape", instruction.function);
  if (instruction.lanes * kWordBytes != model().registerBytes())
    fault("the array has one lane for each word of a register");
  const bool ofBytes = bytesOf(a.type) == 1 && bytesOf(b.type) == 1;
  const bool ofFloats = a.type == b.type && a.type >= Type::HF && a.type <= Type::TF32;
  if (!(ofBytes || ofFloats) || bytesOf(d.type) != kWordBytes || isFloat(d.type) != ofFloats ||
      bytesOf(c.type) != kWordBytes)
    refuse("the types of", "these matrices");
  if (!d.isGeneral() || !a.isGeneral() || !b.isGeneral() || instruction.saturate)
    refuse("the operands of", "this product");

  Usage& usage = instruction.usage;
  usage.unit = Unit::Systolic;
  usage.written.addBytes(d, rows * model().registerBytes());
  usage.read.addBytes(c, rows * model().registerBytes());
  usage.read.addBytes(b, kDepth * model().registerBytes());
  usage.read.addBytes(a, rows * kDepth * kWordBytes);
  return [&instruction, rows](Thread& thread) { multiply(thread, instruction, rows); };
}

}  // namespace

void addMatrixProducts(Opcodes& table) { table.add("dpas.", bindProduct); }

}  // namespace xe
