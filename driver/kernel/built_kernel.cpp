#include "driver/kernel/built_kernel.h"

#include <dlfcn.h>

#include <algorithm>
#include <list>
#include <semaphore>

#include "compiler/waiting_notice.h"
#include "driver/core/background.h"
#include "driver/core/process.h"
#include "support/system.h"

namespace ferry::driver {
namespace {

using namespace std::chrono_literals;

// A program with a few small kernels gains little, and hears of a vendor's failure from the launch itself.
constexpr uint32_t kManyStatements = 2000, kManyBuilds = 8;

// Its result is a layout and a native kernel, or a failure in place of whichever of them is still to come.
class Build {
 public:
  Build(std::shared_ptr<Module> module, const abi::KernelFacts& facts, const abi::Variant& variant)
      : module_(std::move(module)),
        device_(module_->context->device.native()),
        variant_(variant),
        request_{*module_->code, facts.name, variant_, device_.info().target} {}

  // Whether it has to compile. The cache then notes that the program uses this variant.
  bool noteUse() const { return compiler::noteUse(request_); }
  // True for just one caller, which must run it.
  bool claim() { return !isClaimed_.test_and_set(); }

  // A launch that has returned cannot try again, so a failure that may pass, such as a lack of memory, gets `retries`.
  void run(int retries) noexcept {
    try {
      native.set_value(load());
    } catch (...) {
      const Outcome outcome = currentFailure();
      if (retries && hasLayout_ && mayPass(outcome)) return run(retries - 1);
      const auto failure = std::make_exception_ptr(
          Refusal(outcome.result, format("kernel {} cannot run: {}", request_.kernel, outcome.message), outcome.loud));
      if (hasLayout_) return native.set_exception(failure);
      layout.set_exception(failure);
    }
  }

  std::promise<abi::KernelLayout> layout;
  std::promise<std::unique_ptr<runtime::Kernel>> native;

 private:
  void announce(const abi::KernelLayout& known) {
    if (!std::exchange(hasLayout_, true)) layout.set_value(known);
  }

  std::unique_ptr<runtime::Kernel> load() {
    const std::string& version = device_.info().compilerVersion;
    if (auto cached = compiler::findNative(request_, version)) {
      try {
        const VendorBuild build;
        auto kernel = device_.loadNative(cached->code, cached->layout);
        announce(cached->layout);
        return kernel;
      } catch (const Error& error) {
        log(LogLevel::Info,
            format("building {} again, since its cached binary was refused: {}", request_.kernel, error.what()));
      }
    }
    compiler::CompiledKernel compiled = compiler::compile(request_, [this](const auto& known) { announce(known); });
    announce(compiled.layout);
    std::optional<compiler::WaitingNotice> notice;
    if (request_.target.format != abi::Target::Format::AmdCodeObject) notice.emplace(true);
    const VendorBuild build;
    auto kernel = device_.load(compiled.code, compiled.layout);
    quietly([&] {
      compiled.code = kernel->nativeBinary();
      if (!compiled.code.empty()) compiler::storeNative(request_, version, compiled);
    });
    return kernel;
  }

  const std::shared_ptr<Module> module_;
  runtime::Device& device_;
  const abi::Variant variant_;
  const compiler::KernelRequest request_;
  std::atomic_flag isClaimed_;
  bool hasLayout_ = false;
};

// Its exit handlers may still launch kernels, and must then build them themselves.
constinit thread_local bool threadIsEnding = false;

// A thread waits for its builds as it ends. For one that calls exit() that is before any exit handler runs, such as
// those that destroy a vendor's compiler.
class OwnBuilds {
 public:
  void add(std::shared_ptr<SyncPoint> end) {
    ends_.remove_if([](const auto& each) { return each->knownToHaveFinished(); });
    ends_.push_back(std::move(end));
  }

  ~OwnBuilds() {
    threadIsEnding = true;
    if (processState() != CUDA_SUCCESS) return;  // A forked child has none of the threads.
    for (const auto& end : ends_) end->wait();
  }

 private:
  std::list<std::shared_ptr<SyncPoint>> ends_;
};

// No more run at once than there are cores, and half of the pool stays free for host functions. The end is submitted
// unless the caller has claimed the build first.
void offerToBackground(const std::shared_ptr<Build>& build, const std::shared_ptr<SyncPoint>& end) {
  static std::counting_semaphore<> cores(std::min<ptrdiff_t>(usableCores(), 16));
  runInBackground([build, end] {
    // This takes the loader's lock, as a vendor's compiler may. A constructor under dlopen holds that until it returns.
    Dl_info ignored;
    dladdr(&cores, &ignored);
    if (!build->claim()) return;
    cores.acquire();
    build->run(1);
    cores.release();
    end->submit(nullptr);
    pollSoon();
  });
}

}  // namespace

bool mayPass(const Outcome& outcome) {
  return outcome.result == CUDA_ERROR_OUT_OF_MEMORY || outcome.result == CUDA_ERROR_OPERATING_SYSTEM;
}

// The build is offered to the background, and whichever thread claims it first runs it. The caller tries after a short
// wait, so it never waits for a thread that cannot start.
std::shared_ptr<const BuiltKernel> BuiltKernel::make(const std::shared_ptr<Module>& module,
                                                     const abi::KernelFacts& facts, const abi::Variant& variant,
                                                     bool mayFinishLater) {
  static std::atomic<uint32_t> newBuilds = 0;
  const auto build = std::make_shared<Build>(module, facts, variant);
  const auto kernel = std::make_shared<BuiltKernel>();
  std::future<abi::KernelLayout> layout = build->layout.get_future();
  kernel->variant = variant;
  kernel->native_ = build->native.get_future();

  const bool isWorthIt = build->noteUse() && (++newBuilds > kManyBuilds || facts.statements >= kManyStatements);
  if (isWorthIt && mayFinishLater && !threadIsEnding) {
    kernel->end_ = std::make_shared<SyncPoint>(*module->context, false);
    quietly([&] { offerToBackground(build, kernel->end_); });
    layout.wait_for(100ms);
  }
  if (build->claim()) {
    kernel->end_.reset();
    build->run(0);
  } else {
    thread_local OwnBuilds own;
    own.add(kernel->end_);
  }
  kernel->layout = layout.get();
  if (!kernel->end_) kernel->native();  // Throws if the build has failed.
  return kernel;
}

}  // namespace ferry::driver
