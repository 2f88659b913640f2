// The memory behind dynamic parallelism. A grid writes down the work that it launches, and the driver runs that once
// the grid has ended. Host and device code both include this, so it is plain C.
#pragma once

enum { kFerryAttributeCount = 160, kFerryLimitCount = 7 };

// What a kernel can ask the runtime.
struct FerryDeviceFacts {
  int ordinal, deviceCount, version, attributeCount;
  unsigned long limits[kFerryLimitCount];  // By cudaLimit.
  int attributes[kFerryAttributeCount];    // By cudaDeviceAttr.
};

// One for each stream, in device memory. The records follow it.
struct __attribute__((aligned(64))) FerryChildren {
  unsigned long usedBytes;  // Of the records.
  unsigned launched;
  unsigned long capacity;
  struct FerryDeviceFacts facts;
};

enum FerryChildKind { kFerryChildGrid, kFerryChildCopy, kFerryChildFill };

// A grid's parameters follow its record, and a FerryTransfer follows the others.
struct __attribute__((aligned(64))) FerryChild {
  unsigned bytes;  // With what follows.
  unsigned order;  // Counts launches from 1. It stays 0 if the parameters were asked for, but never launched.
  unsigned kind, isTail;
  unsigned long kernel;  // KernelFacts::address
  unsigned grid[3], block[3], sharedBytes;
};

struct FerryRows {
  unsigned long start, pitch, height;
};

struct FerryTransfer {
  struct FerryRows to, from;  // For a fill, from.start is the byte.
  unsigned long rowBytes, rows, slices;
};

// The address of a kernel holds the size of its parameters from this bit on, so that a parent can make room for them.
enum { kFerryParameterBytesShift = 32 };
