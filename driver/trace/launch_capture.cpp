#include "driver/trace/launch_capture.h"

#include <unistd.h>

#include <filesystem>

#include "abi/launch_capture.h"
#include "driver/kernel/function.h"
#include "support/files.h"
#include "support/settings.h"

namespace ferry::driver::trace {
namespace {

namespace capture = abi::capture;

class LaunchCapture {
 public:
  // The parameters' buffers are looked up now, since the program may free them in the stream's order.
  explicit LaunchCapture(const Launch& launch)
      : launch_(launch),
        module_(*launch.function->module),
        parameters_(reinterpret_cast<const char*>(launch.parameters.data()), launch.parameters.size()) {
    follow(module_.variables());
    capture::forEachWord(parameters_, [&](uint64_t word) { follow(word); });
  }

  void saveBefore() {
    constexpr size_t kMaxNameLength = 100;
    static std::atomic<unsigned> captures = 0;
    folder_ = std::filesystem::path(settings().dumpDir) / capture::kFolder /
              format("{}-{:04}-{}", getpid(), captures++, launch_.function->facts.name.substr(0, kMaxNameLength));
    std::filesystem::remove_all(folder_);  // In a container, each run has the same process id.
    std::filesystem::create_directories(folder_);
    uint64_t total = 0;
    for (size_t i = 0; i < buffers_.size(); ++i) {
      total += buffers_[i].bytes;
      if (total > capture::kMaxBytes)
        fail(Failure::Unsupported, "it reaches more than {} MiB", capture::kMaxBytes >> 20);
      std::string contents = read(buffers_[i]);
      writeFile(folder_ / capture::fileBefore(i), contents);
      capture::forEachWord(contents, [&](uint64_t word) { follow(word); });
    }
    writeFile(folder_ / capture::kModule, module_.code->image());
    writeFile(folder_ / capture::kParameters, parameters_);
    writeFile(folder_ / capture::kManifest, manifest());
  }

  void saveAfter() {
    module_.context->readStatus();
    if (module_.context->failed()) return;
    for (size_t i = 0; i < buffers_.size(); ++i) writeFile(folder_ / capture::fileAfter(i), read(buffers_[i]));
  }

  // A capture that fails must not fail the program.
  void attempt(void (LaunchCapture::*step)()) noexcept {
    try {
      if (!abandoned_) (this->*step)();
    } catch (...) {
      log(LogLevel::Warning,
          format("cannot capture a launch of {}: {}", launch_.function->facts.name, currentFailure().message));
      std::error_code ignored;
      std::filesystem::remove_all(folder_, ignored);
      abandoned_ = true;
    }
  }

 private:
  // More than one allocation where mappings adjoin, since a kernel may run on from one into the next.
  struct Buffer {
    Address start;
    uint64_t bytes;
    std::deque<std::shared_ptr<Allocation>> pieces;
  };

  void follow(Address address) {
    constexpr Address kLowest = 1 << 16, kBeyondHighest = Address{1} << 57;
    bool canonical = address < kBeyondHighest || address > ~kBeyondHighest;
    auto first = address >= kLowest && canonical ? memoryMap().find(address) : nullptr;
    if (!first || !first->access || !seen_.insert(first->id).second) return;
    std::deque pieces{first};
    auto adjoining = [&](Address next) {
      auto other = first->reservationBytes ? memoryMap().find(next) : nullptr;
      return other && other->reservationStart == first->reservationStart && other->access &&
                     seen_.insert(other->id).second
                 ? other
                 : nullptr;
    };
    while (auto other = adjoining(pieces.back()->end())) pieces.push_back(other);
    while (auto other = adjoining(pieces.front()->start - 1)) pieces.push_front(other);
    if (module_.variables() >= first->start && module_.variables() < first->end()) {
      buffers_.push_back({module_.variables(), module_.facts().variableBytes, pieces});
    } else {
      buffers_.push_back({pieces.front()->start, pieces.back()->end() - pieces.front()->start, pieces});
    }
  }

  static std::string read(const Buffer& buffer) {
    std::string contents(buffer.bytes, '\0');
    for (const auto& piece : buffer.pieces) {
      Address start = std::max(piece->start, buffer.start), end = std::min(piece->end(), buffer.start + buffer.bytes);
      piece->device.copyNow(addressOf(&contents[start - buffer.start]), start, end - start);
    }
    return contents;
  }

  std::string manifest() const {
    std::string text =
        format("{} {}\nkernel {}\ngrid {} {} {}\nblock {} {} {}\nshared {}\nstack {}\ncooperative {:d}\n",
               capture::kMagic, capture::kVersion, launch_.function->facts.name, launch_.grid.x, launch_.grid.y,
               launch_.grid.z, launch_.block.x, launch_.block.y, launch_.block.z, launch_.dynamicSharedBytes,
               module_.context->limit(CU_LIMIT_STACK_SIZE), launch_.cooperative);
    if (module_.variables()) {
      const auto& variables = module_.facts().variables;
      auto named = std::ranges::find_if(
          variables, [](const auto& next) { return next.kind <= abi::VariableFacts::Kind::Managed; });
      if (named == variables.end()) fail(Failure::Unsupported, "a replay could not find its texture references");
      text += format("variable {} {:#x}\n", named->name, module_.variables() + named->offset);
    }
    for (const Buffer& buffer : buffers_) text += format("buffer {:#x} {}\n", buffer.start, buffer.bytes);
    return text;
  }

  const Launch launch_;
  const Module& module_;
  std::string parameters_;
  std::deque<Buffer> buffers_;
  std::unordered_set<uint64_t> seen_;
  std::filesystem::path folder_;
  bool abandoned_ = false;
};

}  // namespace

bool claimsLaunch(const Launch& launch) {
  static std::atomic<uint64_t> claims = 0;
  return !settings().dumpDir.empty() && launch.function->facts.name.find(settings().dumpKernel) != std::string::npos &&
         claims++ < settings().dumpCount;
}

void captureLaunch(Stream& stream, const Launch& launch, const std::function<void()>& queueLaunch) {
  auto capture = std::make_shared<LaunchCapture>(launch);
  launch.function->module->references.prepareLaunch(stream);
  stream.onHost([capture] { capture->attempt(&LaunchCapture::saveBefore); });
  queueLaunch();
  stream.onHost([capture] { capture->attempt(&LaunchCapture::saveAfter); });
}

}  // namespace ferry::driver::trace
