#include "compiler/client.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <random>

#include "support/files.h"
#include "tests/compiler/fixtures.h"

namespace ferry::compiler {
namespace {

namespace fs = std::filesystem;

// Each call gives a text that no cache has seen.
std::string fresh(std::string_view body) {
  static std::mt19937_64 random(std::random_device{}());
  return format("// {} {}\n.version 8.0\n.target sm_80\n.address_size 64\n{}\n", getpid(), random(), body);
}

std::string freshKernel() {
  return fresh(R"(.visible .entry k(.param .u64 out) {
    .reg .b64 %p; .reg .b32 %y;
    ld.param.u64 %p, [out]; mov.u32 %y, %tid.y; st.global.u32 [%p], %y; ret;
  })");
}

CompiledKernel compileFor(const Module& module, std::string_view target = "spirv", const abi::Variant& variant = {}) {
  return compile({module, "k", variant, *abi::findTarget(target)});
}

// A helper is no child of its client, so it is known by this variable, which it inherits.
int markAsClient() { return setenv("HELPERS_CLIENT", std::to_string(getpid()).c_str(), true); }
[[maybe_unused]] const int kMarked = markAsClient();

std::vector<pid_t> helpers() {
  const std::string mark = format("HELPERS_CLIENT={}{}", getpid(), '\0');
  std::vector<pid_t> found;
  for (const auto& process : fs::directory_iterator("/proc")) {
    try {
      if (readFile(process.path() / "comm") != "ferry-compile\n") continue;
      if (readFile(process.path() / "environ").find(mark) != mark.npos)
        found.push_back(std::stoi(process.path().filename()));
    } catch (const Error&) {
      continue;  // It is no process, or it has just ended.
    }
  }
  return found;
}

void killHelpers() {
  for (pid_t pid : helpers()) kill(pid, SIGKILL);
  while (!helpers().empty()) usleep(1000);
}

// Whether `work` returns true in a child process.
bool holdsInChild(const std::function<bool()>& work) {
  pid_t child = fork();
  if (child == 0) _exit(markAsClient() == 0 && work() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(Client, GivesFactsAndCodeInTheTargetsFormat) {
  auto module = loadModule(freshKernel());
  EXPECT_EQ(module->facts().kernels.at(0).parameterBytes, 8);
  EXPECT_THAT(compileFor(*module).code, testing::StartsWith("\x03\x02\x23\x07"));
  EXPECT_THAT(compileFor(*module, "gfx1100").code, testing::StartsWith("\177ELF"));
}

TEST(Client, WarmItStartsNoHelper) {
  std::string text = freshKernel(), cold = compileFor(*loadModule(text)).code;
  killHelpers();
  EXPECT_EQ(compileFor(*loadModule(text)).code, cold);
  EXPECT_THAT(helpers(), testing::IsEmpty());
}

TEST(Client, TheKeyHoldsTheShapeTheDeviceAndTheVendorsCompiler) {
  auto module = loadModule(freshKernel());
  abi::Variant square{.block = abi::Dim3{8, 8}}, row{.block = abi::Dim3{64}};
  EXPECT_NE(compileFor(*module, "spirv", square).code, compileFor(*module, "spirv", row).code);

  abi::Target target = *abi::findTarget("dg2"), corrected = target;
  corrected.has.float64 = true;
  storeNative({*module, "k", row, target}, "1.0", {"native"});
  EXPECT_EQ(findNative({*module, "k", row, target}, "1.0").value().code, "native");
  EXPECT_FALSE(findNative({*module, "k", row, target}, "1.1"));
  EXPECT_FALSE(findNative({*module, "k", row, corrected}, "1.0"));
  EXPECT_FALSE(findNative({*module, "k", square, target}, "1.0"));
}

TEST(Client, APrecompiledKernelServesTheShapesThatTheCacheLacks) {
  auto module = loadModule(freshKernel());
  abi::Variant known{.block = abi::Dim3{8, 8}}, unknown{.block = abi::Dim3{4, 4}};
  std::string special = compileFor(*module, "spirv", known).code, general = compileFor(*module).code;
  markPrecompiled({*module, "k", {}, *abi::findTarget("spirv")});
  EXPECT_EQ(compileFor(*module, "spirv", known).code, special);
  EXPECT_EQ(compileFor(*module, "spirv", unknown).code, general);
  EXPECT_NE(special, general);
}

TEST(Client, ASharedImageThatChangesIsRefused) {
  auto text = std::make_shared<std::string>(freshKernel());
  auto module = loadModule(*text, "mine.ptx", text);
  EXPECT_EQ(module->image().data(), text->data());
  killHelpers();  // The next one must ask for the image.
  (*text)[text->find("%tid.y") + std::string_view("%tid.").size()] = 'z';
  EXPECT_THAT([&] { compileFor(*module); }, failsWith(Failure::System, "mine.ptx changed"));
}

TEST(Client, AnErrorKeepsItsKindAndTheHelperLivesOn) {
  loadModule(freshKernel());
  std::vector<pid_t> before = helpers();
  EXPECT_THAT([] { loadModule(fresh(".entry k() { frobnicate; }"), "mine.ptx"); },
              failsWith(Failure::InvalidPtx, "mine.ptx:5"));
  EXPECT_EQ(helpers(), before);
}

TEST(Client, AKilledHelperIsReplaced) {
  auto module = loadModule(freshKernel());
  killHelpers();
  EXPECT_FALSE(compileFor(*module).code.empty());
}

TEST(Client, ThreadsShareTheHelpers) {
  std::vector<std::future<std::string>> results;
  for (int thread = 0; thread < 6; ++thread) {
    results.push_back(
        std::async(std::launch::async, [text = freshKernel()] { return compileFor(*loadModule(text)).code; }));
  }
  std::string expected = compileFor(*loadModule(freshKernel())).code;
  for (auto& result : results) EXPECT_EQ(result.get(), expected);
  EXPECT_LE(helpers().size(), std::thread::hardware_concurrency());
}

TEST(Client, AForkedChildGetsAHelperOfItsOwn) {
  auto module = loadModule(freshKernel());
  std::vector<pid_t> before = helpers();
  EXPECT_TRUE(holdsInChild([&] { return !compileFor(*module).code.empty() && helpers().size() == 1; }));
  loadModule(freshKernel());
  EXPECT_EQ(helpers(), before);
}

TEST(Client, TheHelperInheritsNoDescriptorOrPreload) {
  EXPECT_TRUE(holdsInChild([] {
    int leaked = dup2(STDERR_FILENO, 77);
    setenv("LD_PRELOAD", "libm.so.6", true);
    loadModule(freshKernel());
    std::string helper = format("/proc/{}", helpers().at(0));
    return !fs::is_symlink(format("{}/fd/{}", helper, leaked)) &&
           readFile(helper + "/environ").find("LD_PRELOAD") == std::string::npos;
  }));
}

TEST(Client, SurvivesAnApplicationThatClosesEveryDescriptor) {
  TemporaryFolder folder;
  EXPECT_TRUE(holdsInChild([&] {
    loadModule(freshKernel());
    closefrom(0);
    for (int number = 0; number < 10; ++number) std::fopen((folder / "own").c_str(), "a");
    return loadModule(freshKernel())->facts().kernels.size() == 1 && readFile(folder / "own").empty();
  }));
}

TEST(Client, TheHelperEndsWithItsParent) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  ASSERT_TRUE(holdsInChild([&] {
    loadModule(freshKernel());
    return write(ends[1], helpers().data(), sizeof(pid_t)) > 0;
  }));
  pid_t helper = 0;
  ASSERT_GT(read(ends[0], &helper, sizeof helper), 0);
  auto running = [&] { return access(format("/proc/{}/exe", helper).c_str(), F_OK) == 0; };
  for (int tries = 0; tries < 500 && running(); ++tries) usleep(10'000);
  EXPECT_FALSE(running());
}

TEST(Client, AnArchiveGivesOnlyTheMembersThatALinkNeeds) {
  auto member = [](const std::string& name, const std::string& definitions) {
    return '\0' + fresh(definitions + "\n.visible .entry " + name + "() { ret; }");
  };
  const std::vector<std::string> archives = {
      "!<arch>\n" + member("inner", ".visible .global .u32 count;") +
          member("broken", ".extern .func absent();\n.visible .func unused() { call absent; }") +
          member("outer", ".extern .global .u32 count;\n.visible .func helper() { st.global.u32 [count], 1; }"),
      "!<arch>\n" + member("rival", ".visible .func helper() { ret; }")};
  auto kernels = [&](const std::string& text) {
    const auto module = loadModule(imageAt(link(std::vector{fresh(text)}, archives).c_str()));
    std::vector<std::string> names;
    for (const abi::KernelFacts& kernel : module->facts().kernels) names.push_back(kernel.name);
    return names;
  };
  EXPECT_THAT(kernels(".visible .entry k() { ret; }"), testing::ElementsAre("k"));
  EXPECT_THAT(kernels(".extern .func helper();\n.visible .entry k() { call helper; }"),
              testing::UnorderedElementsAre("k", "outer", "inner"));
  EXPECT_THAT([&] { kernels(".extern .func unused();\n.visible .entry k() { call unused; }"); },
              failsWith(Failure::InvalidPtx, "absent"));
}

TEST(Client, ALinkedImageSurvivesACopyByItsSize) {
  std::vector<std::string> inputs = {fresh(".extern .func helper();\n.visible .entry k() { call helper; ret; }"),
                                     fresh(".visible .func helper() { ret; }")};
  checkLinkInput(inputs[0]);
  EXPECT_THAT([&] { link({inputs.data(), 1}); }, failsWith(Failure::InvalidPtx, "helper"));
  std::string copy = link(inputs) + "whatever follows in memory";
  EXPECT_FALSE(compileFor(*loadModule(imageAt(copy.data()))).code.empty());
}

}  // namespace
}  // namespace ferry::compiler
