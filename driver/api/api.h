// Declares the body of each call in exports.def, with the parameters that NVIDIA's header gives it.
// A body checks its arguments, resolves handles and calls the driver's objects. It fails by throwing.
#pragma once

#include <cudaTypedefs.h>

#include "driver/core/result.h"

namespace ferry::driver::api {

template <class Result, class Pointer>
struct BodyOf;

template <class Result, class... Parameters>
struct BodyOf<Result, CUresult (*)(Parameters...)> {
  using Type = Result(Parameters...);
};

// cudaProfilerTypedefs.h has these, but it needs cudaProfiler.h, which is no part of the driver's package.
using PFN_cuProfilerInitialize_v4000 = CUresult (*)(const char*, const char*, int);
using PFN_cuProfilerStart_v4000 = CUresult (*)();
using PFN_cuProfilerStop_v4000 = CUresult (*)();

#define CALL(name, suffix, since, perThread, body) BodyOf<void, PFN_##name##_v##since>::Type body;
#define EARLY(name, suffix, since, perThread, body) BodyOf<void, PFN_##name##_v##since>::Type body;
#define POLL(name, suffix, since, perThread, body) BodyOf<bool, PFN_##name##_v##since>::Type body;
#define FORMER(name, suffix, since, perThread, body)
#define MISSING(name, suffix, since, perThread)
#include "driver/exports.def"

// The header no longer has the types of these.
void graphInstantiate(CUgraphExec*, CUgraph, CUgraphNode*, char*, size_t);
void streamBeginCaptureV1(CUstream);

}  // namespace ferry::driver::api
