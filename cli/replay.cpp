// Runs captured launches again, and compares the memory that they leave.
#include <algorithm>
#include <filesystem>

#include "abi/launch_capture.h"
#include "cli/capture/captured_launch.h"
#include "cli/commands.h"
#include "cli/isolation.h"
#include "cli/output.h"
#include "support/files.h"

namespace ferry::cli {
namespace {

namespace capture = abi::capture;
using std::filesystem::path;

// A capture comes from elsewhere, and a file in it could be a link to a device such as /dev/zero.
std::string readCaptured(const path& file) {
  std::error_code error;
  uint64_t bytes = file_size(file, error);
  if (error) fail(Failure::InvalidValue, "cannot read {}: {}", file.string(), error.message());
  if (bytes > capture::kMaxBytes)
    fail(Failure::InvalidValue, "{} has {} bytes; the limit is {} MiB", file.string(), bytes, capture::kMaxBytes >> 20);
  return readFile(file);
}

class Replay {
 public:
  Replay(Session& session, const path& folder)
      : session_(session),
        folder_(folder),
        capture_([folder](const std::string& name) { return readCaptured(folder / name); }) {}

  // Empty if the memory is as it was in the capture.
  std::string run() {
    CUlibrary library = nullptr;
    CUmodule module = nullptr;
    session_.FERRY_CALL(cuCtxSetLimit, CU_LIMIT_STACK_SIZE, launch_.stackBytes);
    // As a library, since that may have PTX for any architecture.
    session_.FERRY_CALL(cuLibraryLoadFromFile, &library, (folder_ / capture::kModule).c_str(), nullptr, nullptr, 0,
                        nullptr, nullptr, 0);
    session_.FERRY_CALL(cuLibraryGetModule, &module, library);
    placeBuffers(module);
    for (size_t i = 0; i < addresses_.size(); ++i) {
      std::string contents = capture_.before(i);
      session_.FERRY_CALL(cuMemcpyHtoD, addresses_[i], contents.data(), contents.size());
    }
    launchFrom(module);
    return firstDifference();
  }

 private:
  void placeBuffers(CUmodule module) {
    for (const CapturedBuffer& buffer : launch_.buffers) {
      CUdeviceptr address = 0;
      if (launch_.variable.empty() || !buffer.holds(launch_.variableAddress)) {
        session_.FERRY_CALL(cuMemAlloc, &address, buffer.bytes);
      } else {
        session_.FERRY_CALL(cuModuleGetGlobal, &address, nullptr, module, launch_.variable.c_str());
        address -= launch_.variableAddress - buffer.start;
      }
      capture_.place(addresses_.size(), address);
      addresses_.push_back(address);
    }
  }

  // CUDA tells the number of parameters only by refusing the first index beyond them.
  size_t parameterBytesOf(CUfunction kernel) {
    size_t end = 0, offset = 0, bytes = 0;
    auto* describe = session_.find<decltype(cuFuncGetParamInfo)>("cuFuncGetParamInfo");
    for (size_t index = 0; describe(kernel, index, &offset, &bytes) == CUDA_SUCCESS; ++index) end = offset + bytes;
    return end;
  }

  void launchFrom(CUmodule module) {
    CUfunction kernel = nullptr;
    session_.FERRY_CALL(cuModuleGetFunction, &kernel, module, launch_.kernel.c_str());
    session_.FERRY_CALL(cuFuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                        static_cast<int>(launch_.sharedBytes));
    std::string parameters = capture_.parameters();
    size_t bytes = parameters.size();
    if (size_t needed = parameterBytesOf(kernel); bytes < needed)
      fail(Failure::InvalidValue, "{} has {} bytes, but the kernel takes {}", capture::kParameters, bytes, needed);
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, parameters.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = launch_.cooperative}};
    CUlaunchConfig configuration{launch_.grid.x,  launch_.grid.y,      launch_.grid.z, launch_.block.x, launch_.block.y,
                                 launch_.block.z, launch_.sharedBytes, nullptr,        &cooperative,    1};
    session_.FERRY_CALL(cuLaunchKernelEx, &configuration, kernel, nullptr, extra);
    session_.FERRY_CALL(cuCtxSynchronize);
  }

  std::string firstDifference() {
    // A launch that failed in its program left no memory to compare.
    if (!addresses_.empty() && !exists(folder_ / capture::fileAfter(0)))
      return "it finished, but had not when it was captured";
    for (size_t i = 0; i < addresses_.size(); ++i) {
      std::string expected = capture_.after(i), found(expected.size(), '\0');
      session_.FERRY_CALL(cuMemcpyDtoH, found.data(), addresses_[i], found.size());
      auto [want, got] = std::ranges::mismatch(expected, found);
      if (want == expected.end()) continue;
      return format("buffer {} differs at byte {} of {}: captured {:#04x}, replayed {:#04x}", i,
                    want - expected.begin(), expected.size(), static_cast<uint8_t>(*want), static_cast<uint8_t>(*got));
    }
    return "";
  }

  Session& session_;
  const path folder_;
  CapturedLaunch capture_;
  const Manifest& launch_ = capture_.manifest();
  std::vector<CUdeviceptr> addresses_;
};

std::vector<path> capturesIn(const path& folder) {
  if (exists(folder / capture::kManifest)) return {folder};
  std::vector<path> found;
  std::error_code ignored;
  path parent = exists(folder / capture::kFolder) ? folder / capture::kFolder : folder;
  for (const auto& entry : std::filesystem::directory_iterator(parent, ignored)) {
    if (exists(entry.path() / capture::kManifest, ignored)) found.push_back(entry.path());
  }
  if (found.empty())
    fail(Failure::FileNotFound, "{} holds no captured launch; make some with `ferry run --dump`", folder.string());
  std::ranges::sort(found);
  return found;
}

// A context of its own frees what the launch used. After a failed call the process is replaced, since a bad access can
// lose the whole device.
std::string replayInNewContext(Session& session, const path& folder) {
  std::optional<Replay> replay;
  try {
    replay.emplace(session, folder);
  } catch (const Error& error) {
    return error.what();
  }
  CUcontext context = nullptr;
  session.FERRY_CALL(cuCtxCreate, &context, nullptr, 0, 0);
  std::string problem = replay->run();
  session.FERRY_CALL(cuCtxDestroy, context);
  return problem;
}

}  // namespace

int replayLaunches(const std::string& folder) {
  const std::vector<path> captures = capturesIn(folder);
  size_t equal = 0;
  auto replay = [&](Session& session, size_t index) { return replayInNewContext(session, captures[index]); };
  auto report = [&](size_t index, const std::string& problem) {
    equal += problem.empty();
    say("{}", printable(format("{}: {}", captures[index].filename().string(), problem.empty() ? "equal" : problem)));
  };
  const std::string device = runIsolated({captures.size(), replay, report});
  say("{} of {} replayed equal on {}", equal, captures.size(), device);
  return equal == captures.size() ? 0 : kExitFailure;
}

}  // namespace ferry::cli
