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

// Its parameters follow it.
struct __attribute__((aligned(64))) FerryChild {
  unsigned bytes;  // With what follows.
  unsigned order;  // Counts launches from 1. It stays 0 if the parameters were asked for, but never launched.
  unsigned isTail;
  unsigned long kernel;  // KernelFacts::address, or kFerryTransferKernel.
  unsigned grid[3], block[3], sharedBytes;
};

// Copies and fills are launches of a kernel of the driver's, which takes a FerryTransfer.
enum { kFerryTransferKernel = 1 };

struct FerryRows {
  unsigned long start, pitch, height;
};

struct FerryTransfer {
  struct FerryRows to, from;            // For a fill, from.start is the byte and from.pitch is 0.
  unsigned long rowBytes, rows, lines;  // The last counts the rows of all slices.
};

// The address of a kernel holds the size of its parameters from this bit on, so that a parent can make room for them.
enum { kFerryParameterBytesShift = 32 };
