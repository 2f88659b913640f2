// Makes the symbols, the stubs and cuGetProcAddress from exports.def.
#include <atomic>
#include <string_view>

#include "abi/refusals.h"
#include "driver/api/api.h"
#include "driver/core/entry.h"
#include "driver/core/process.h"

namespace ferry::driver {
namespace {

// Has the signature of `body`, and passes the addresses of its arguments to enter(), which is compiled only once.
template <const Call& call, auto body, class = decltype(body)>
struct Trampoline;

template <const Call& call, auto body, class Result, class... Parameters>
struct Trampoline<call, body, Result (*)(Parameters...)> {
  template <size_t... index>
  static bool unpack([[maybe_unused]] const void* const* arguments, std::index_sequence<index...>) {
    if constexpr (std::is_void_v<Result>) {
      body(*static_cast<const Parameters*>(arguments[index])...);
      return true;
    } else {
      return body(*static_cast<const Parameters*>(arguments[index])...);
    }
  }

  static bool run(const void* const* arguments) { return unpack(arguments, std::index_sequence_for<Parameters...>()); }

  static CUresult forward(Parameters... arguments) {
    const void* addresses[] = {&arguments..., nullptr};
    return enter(call, run, addresses);
  }
};

CUresult reportMissing(const Call& call, std::atomic_flag& reported) {
  Body refuseLoudly = [](const void* const*) -> bool {
    refuse(CUDA_ERROR_NOT_SUPPORTED, "Ferry does not have this call");
  };
  Body refuseQuietly = [](const void* const*) -> bool { refuse(CUDA_ERROR_NOT_SUPPORTED, ""); };
  return enter(call, reported.test_and_set() ? refuseQuietly : refuseLoudly, nullptr);
}

}  // namespace

// Each kind of line hands FORMS a macro for one symbol. The line's own macro does the pasting and quoting, because
// cuda.h defines many of the plain names as macros.
#define FORMS(symbol, id, text, ...) symbol(id, text, false, __VA_ARGS__)
#define FORMS_ptsz(symbol, id, text, ...) \
  FORMS(symbol, id, text, __VA_ARGS__) symbol(id##_ptsz, text "_ptsz", true, __VA_ARGS__)
#define FORMS_ptds(symbol, id, text, ...) \
  FORMS(symbol, id, text, __VA_ARGS__) symbol(id##_ptds, text "_ptds", true, __VA_ARGS__)

// The list does not spell out parameters, so a symbol is a jump to a trampoline that has deduced them.
#define SYMBOL(id, text, perThread, early, body)                  \
  constexpr Call id##_call{text, perThread, early};               \
  [[gnu::naked, gnu::visibility("default")]] void id() asm(text); \
  void id() { asm("jmp %P0" : : "X"(&Trampoline<id##_call, &api::body>::forward)); }

#define STUB(id, text, perThread, ...)                                                          \
  [[gnu::visibility("default"), gnu::section(FERRY_REFUSALS_SECTION)]] CUresult id() asm(text); \
  CUresult id() {                                                                               \
    static std::atomic_flag reported;                                                           \
    return reportMissing({text, perThread, true}, reported);                                    \
  }

#define CALL(name, suffix, since, perThread, body) \
  FORMS##perThread(SYMBOL, to_##name##suffix, #name #suffix, false, body)
#define EARLY(name, suffix, since, perThread, body) \
  FORMS##perThread(SYMBOL, to_##name##suffix, #name #suffix, true, body)
#define POLL(name, suffix, since, perThread, body) \
  FORMS##perThread(SYMBOL, to_##name##suffix, #name #suffix, false, body)
#define FORMER(name, suffix, since, perThread, body) \
  FORMS##perThread(SYMBOL, to_##name##suffix, #name #suffix, false, body)
#define MISSING(name, suffix, since, perThread) FORMS##perThread(STUB, to_##name##suffix, #name #suffix, )
#include "driver/exports.def"

// The debugger's entry points. They are no calls of the driver API, so cuGetProcAddress does not give them.
#define DEBUGGER(name) STUB(to_##name, #name, false, )
DEBUGGER(cudbgApiAttach)
DEBUGGER(cudbgApiDetach)
DEBUGGER(cudbgApiInit)
DEBUGGER(cudbgGetAPI)
DEBUGGER(cudbgGetAPIVersion)
DEBUGGER(cudbgMain)
DEBUGGER(cudbgReportDriverApiError)
DEBUGGER(cudbgReportDriverInternalError)

namespace {

struct Version {
  std::string_view name;
  int since;
  void* symbol;
  void* perThreadSymbol;
};

#define VERSION(text, since, id, perThreadId) \
  {text, since, reinterpret_cast<void*>(id), reinterpret_cast<void*>(perThreadId)},
#define CALL(name, suffix, since, perThread, ...) VERSION(#name, since, to_##name##suffix, to_##name##suffix##perThread)
#define EARLY(name, suffix, since, perThread, ...) \
  VERSION(#name, since, to_##name##suffix, to_##name##suffix##perThread)
#define POLL(name, suffix, since, perThread, ...) VERSION(#name, since, to_##name##suffix, to_##name##suffix##perThread)
#define FORMER(name, suffix, since, perThread, ...) \
  VERSION(#name, since, to_##name##suffix, to_##name##suffix##perThread)
#define MISSING(name, suffix, since, perThread) VERSION(#name, since, to_##name##suffix, to_##name##suffix##perThread)
const Version kVersions[] = {
#include "driver/exports.def"
};

}  // namespace

void api::getProcAddress(const char* name, void** found, int version, cuuint64_t flags,
                         CUdriverProcAddressQueryResult* status) {
  require(name, "the name is null");
  required(found) = nullptr;
  require(version <= kDriverVersion, "the version is newer than the driver");
  require(flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, "the flags are not valid");
  bool perThread = flags ? flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : thisThread().nullMeansPerThread;

  auto outcome = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  for (std::string_view sought = name; const Version& candidate : kVersions) {
    if (candidate.name != sought) continue;
    if (candidate.since <= version) *found = perThread ? candidate.perThreadSymbol : candidate.symbol;
    outcome = *found ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
  }
  setIfWanted(status, outcome);
}

void api::getProcAddressV1(const char* name, void** found, int version, cuuint64_t flags) {
  getProcAddress(name, found, version, flags, nullptr);
  require(*found, "no call of that name and version exists", CUDA_ERROR_NOT_FOUND);
}

}  // namespace ferry::driver
