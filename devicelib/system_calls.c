// vprintf, __assertfail, malloc, free and cudaGraphSetConditional. Most take generic addresses, which OpenCL helpers
// cannot follow, so this file is compiled to PTX, and the front end inlines it like any other. No thread waits for
// another here.
#include "abi/system_calls.h"

#include "devicelib/driver_address.h"

DRIVER_ADDRESS(output, struct FerryOutput)
DRIVER_ADDRESS(heap, struct FerryHeap)

// A record is written in two passes: the first only measures it, and the second puts it in the ring.
typedef struct {
  GLOBAL unsigned char* ring;
  unsigned mask;
  unsigned length;  // So far.
  unsigned size;    // Zero while measuring.
  Word place;
} Record;

LOCAL Record startRecord(void) {
  return (Record){(GLOBAL unsigned char*)(output() + 1), output()->mask, kFerryRecordHeaderBytes, 0, 0};
}

LOCAL GLOBAL void* inRing(Record* record, unsigned offset) {
  return record->ring + (((unsigned)record->place + offset) & record->mask);
}

LOCAL void putByte(Record* record, unsigned char byte) {
  if (record->length < record->size) *(GLOBAL unsigned char*)inRing(record, record->length) = byte;
  ++record->length;
}

LOCAL void putNumber(Record* record, Word value, unsigned bytes) {
  for (; bytes; --bytes, value >>= 8) putByte(record, (unsigned char)value);
}

LOCAL void putCharacters(Record* record, const char* text, unsigned most) {
  for (char c = text != 0; c; --most) {
    c = most ? *text++ : 0;
    putByte(record, (unsigned char)c);
  }
}

// After the first pass, reserves room and returns 1. After the second, publishes the record and returns 0.
LOCAL int composeAgain(Record* record, enum FerryRecordKind kind) {
  if (record->size) {
    *(GLOBAL Word*)inRing(record, sizeof(Word)) = record->size | (Word)kind << 32;
    __nvvm_membar_sys();
    *(volatile GLOBAL Word*)inRing(record, 0) = record->place ^ FERRY_RECORD_STAMP;
    __nvvm_membar_sys();
    *(volatile GLOBAL unsigned*)&output()->written = 1;
    return 0;
  }
  unsigned size = (record->length + kFerryRecordAlignment - 1) & -kFerryRecordAlignment;
  record->size = size <= record->mask ? size : record->mask + 1;
  record->place = __atomic_fetch_add((GLOBAL Word*)output()->counter, record->size, __ATOMIC_RELAXED);
  record->length = kFerryRecordHeaderBytes;
  return 1;
}

// Returns the number of arguments.
LOCAL int putFormatted(Record* record, const char* format, Word arguments) {
  const unsigned kUnlimited = ~0u;
  struct FerryFormatReader reader = {0, 0};
  unsigned precision = kUnlimited;  // A string with a precision need not end in a NUL.
  for (int count = 0;; ++format) {
    unsigned char c = (unsigned char)*format;
    putByte(record, c);
    if (!c) return count;
    if (!reader.inConversion) precision = kUnlimited;
    if (c == '.') precision = 0;
    if (precision != kUnlimited && c - (unsigned)'0' < 10) precision = precision * 10 + c - '0';

    enum FerryArgument argument = ferryReadFormat(&reader, c);
    unsigned bytes = ferryArgumentBytes(argument);
    if (!bytes) continue;
    const unsigned* words = (const unsigned*)((arguments + bytes - 1) & -(Word)bytes);
    Word value = words[0] | (Word)words[bytes / 8] << 32;
    arguments = (Word)words + bytes;
    ++count;
    putNumber(record, value, bytes);
    if (argument == kFerryStar && precision == 0) precision = (unsigned)value;
    if (argument == kFerryString) putCharacters(record, (const char*)value, precision);
  }
}

int vprintf(const char* format, const void* arguments) {
  if (!format) return -1;
  Record record = startRecord();
  int count;
  do {
    count = putFormatted(&record, format, (Word)arguments);
  } while (composeAgain(&record, kFerryPrintRecord));
  return count;
}

_Noreturn void __assertfail(const char* condition, const char* file, unsigned line, const char* function,
                            Word characterBytes) {
  (void)characterBytes;  // It must be 1.
  Record record = startRecord();
  do {
    for (int i = 0; i < 7; ++i) {
      unsigned word = line;
      word = i == 1 ? __nvvm_read_ptx_sreg_ctaid_x() : word;
      word = i == 2 ? __nvvm_read_ptx_sreg_ctaid_y() : word;
      word = i == 3 ? __nvvm_read_ptx_sreg_ctaid_z() : word;
      word = i == 4 ? __nvvm_read_ptx_sreg_tid_x() : word;
      word = i == 5 ? __nvvm_read_ptx_sreg_tid_y() : word;
      word = i == 6 ? __nvvm_read_ptx_sreg_tid_z() : word;
      putNumber(&record, word, sizeof word);
    }
    for (int i = 0; i < 3; ++i) {
      const char* text = i == 0 ? condition : i == 1 ? file : function;
      putNumber(&record, (Word)text, sizeof text);
      putCharacters(&record, text, ~0u);
    }
  } while (composeAgain(&record, kFerryAssertRecord));
  exitWith(kFerryAssert);
}

// A lock-free bitmap allocator, with one bit for each granule, so free neighbours need no merging. A block is a run of
// granules, of which the first holds their number.
enum { kWordBits = 64 };

LOCAL GLOBAL Word* bitsAt(Word granule) { return (GLOBAL Word*)(heap() + 1) + granule / kWordBits; }

LOCAL Word nextWord(Word granule) { return (granule | (kWordBits - 1)) + 1; }

// The bits of the granules from `first` to `end` that lie in the word of `first`.
LOCAL Word runFrom(Word first, Word end) {
  Word count = end - first;
  return (count < kWordBits ? (1ul << count) - 1 : ~0ul) << first % kWordBits;
}

LOCAL void release(Word first, Word end) {
  for (; first < end; first = nextWord(first))
    __atomic_fetch_and(bitsAt(first), ~runFrom(first, end), __ATOMIC_RELAXED);
}

// Takes all the granules and returns 0, or takes none and returns the granule after one that is in the way.
LOCAL Word claim(Word first, Word end) {
  for (Word at = first; at < end; at = nextWord(at)) {
    Word wanted = runFrom(at, end), before = __atomic_fetch_or(bitsAt(at), wanted, __ATOMIC_RELAXED);
    if (!(before & wanted)) continue;
    __atomic_fetch_and(bitsAt(at), ~(wanted & ~before), __ATOMIC_RELAXED);
    release(first, at);
    return nextWord(at) - (Word)__builtin_clzl(before & wanted);
  }
  return 0;
}

void* malloc(Word bytes) {
  Word total = heap()->granules;
  if (bytes > (total - 1) * kFerryGranuleBytes) return 0;
  Word count = 1 + (bytes + kFerryGranuleBytes - 1) / kFerryGranuleBytes, last = total - count;
  // The search starts at the count of taken granules. Until something is freed, that makes it a bump allocator.
  Word first = __atomic_fetch_add(&heap()->taken, count, __ATOMIC_RELAXED), origin = first;
  for (int wrapped = 0;;) {
    if (first > last && !wrapped) {
      wrapped = 1;
      first = 0;
    }
    if (wrapped && (first > last || first >= origin)) break;
    Word next = claim(first, first + count);
    if (!next) {
      __nvvm_membar_gl();
      GLOBAL char* block = (GLOBAL char*)heap()->start + first * kFerryGranuleBytes;
      *(GLOBAL Word*)block = count;
      return (void*)(block + kFerryGranuleBytes);
    }
    first = next;
  }
  __atomic_fetch_add(&heap()->taken, -count, __ATOMIC_RELAXED);
  return 0;
}

void free(void* pointer) {
  if (!pointer) return;
  Word block = (Word)pointer - kFerryGranuleBytes, first = (block - heap()->start) / kFerryGranuleBytes;
  Word total = heap()->granules, count = first < total ? *(volatile GLOBAL Word*)block : 0;
  if (!count || count > total - first) {
    // It is not from malloc, or was freed before.
    *(volatile GLOBAL unsigned*)&status()->error = kFerryBadFree;
    return;
  }
  *(volatile GLOBAL Word*)block = 0;
  __nvvm_membar_gl();
  release(first, first + count);
  __atomic_fetch_add(&heap()->taken, -count, __ATOMIC_RELAXED);
}

// The handle of a graph's condition is the address of its value.
void cudaGraphSetConditional(Word handle, unsigned value) { *(GLOBAL unsigned*)handle = value; }
