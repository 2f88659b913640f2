// `ferry run` on programs that were linked against NVIDIA's runtime.
#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdio>
#include <filesystem>
#include <string>

namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kClients = FERRY_BUILD_DIR "/tests/libraries/redirect/";
const std::string kSuccess = "status 0, received 1 and 4\n";

// Standard output and error, together.
std::string runOnFerry(const std::string& command, const std::string& variables = "", int status = 0) {
  FILE* pipe = popen(
      (variables + " timeout 60 " FERRY_BUILD_DIR "/bin/ferry run --device cpu -- " + command + " 2>&1").c_str(), "r");
  std::string output;
  for (int c; (c = std::fgetc(pipe)) != EOF;) output += static_cast<char>(c);
  int ending = pclose(pipe);
  EXPECT_TRUE(WIFEXITED(ending) && WEXITSTATUS(ending) == status) << output;
  return output;
}

TEST(StaticRuntime, InAProgram) { EXPECT_EQ(runOnFerry(kClients + "static_program"), kSuccess); }

TEST(StaticRuntime, InAChildProcess) {
  EXPECT_EQ(runOnFerry("sh -c '" + kClients + "static_program; true'"), kSuccess);
}

TEST(StaticRuntime, InALibraryLoadedAtStart) { EXPECT_EQ(runOnFerry(kClients + "linked_host"), kSuccess); }

TEST(StaticRuntime, InALibraryOpenedTwice) {
  std::string library = " " + kClients + "libstatic_client.so";
  EXPECT_EQ(runOnFerry(kClients + "host" + library + library), kSuccess + kSuccess);
}

TEST(StaticRuntime, StrippedGetsItsNameAndTheFix) {
  EXPECT_THAT(runOnFerry(kClients + "stripped_program"),
              AllOf(HasSubstr("stripped_program"), HasSubstr("-cudart shared"), Not(HasSubstr("status 0"))));
}

TEST(SharedRuntime, FerrysWinsOverAnRpath) { EXPECT_EQ(runOnFerry(kClients + "pinned_program"), kSuccess); }

TEST(SharedRuntime, FerrysWinsOverAFullPath) {
  for (std::string name : {"libcudart.so", "libcudart.so.13"}) {
    std::string log = runOnFerry(kClients + "host " FERRY_NVIDIA_LIBRARIES "/" + name, "LD_DEBUG=files");
    EXPECT_THAT(log, testing::ContainsRegex("calling init: [^\n]*/lib/ferry/libcudart.so.13"));
    EXPECT_THAT(log, Not(HasSubstr("calling init: " FERRY_NVIDIA_LIBRARIES)));
  }
}

TEST(SharedRuntime, ACopyUnderAnotherNameIsRedirected) {
  std::string copy = testing::TempDir() + "libcudart-" + std::to_string(getpid()) + ".so.13";
  std::filesystem::copy_file(FERRY_NVIDIA_LIBRARIES "/libcudart.so.13", copy);
  EXPECT_EQ(runOnFerry("env LD_PRELOAD=" + copy + " " + kClients + "pinned_program"), kSuccess);
  std::filesystem::remove(copy);
}

TEST(Launcher, LoadsNoCudaIntoOtherPrograms) {
  EXPECT_THAT(runOnFerry("cat /proc/self/maps"),
              AllOf(HasSubstr("libferry-redirect.so"), Not(HasSubstr("libcuda")), Not(HasSubstr("libstdc++"))));
}

TEST(Launcher, AUsersOwnSwitchWins) {
  EXPECT_EQ(runOnFerry("printenv CUPY_COMPILE_WITH_PTX TRITON_PTXAS_PATH", "TRITON_PTXAS_PATH=mine"), "1\nmine\n");
}

TEST(Launcher, PtxasPassesItsInputThrough) {
  std::string file = testing::TempDir() + "ferry_ptxas_" + std::to_string(getpid());
  std::string script =
      "echo text >$0.ptx && $TRITON_PTXAS_PATH -v --gpu-name=sm_89 $0.ptx -o $0 && cat $0; rm $0 $0.ptx";
  EXPECT_EQ(runOnFerry("sh -c '" + script + "' " + file), std::string("text\n") + '\0');
  EXPECT_THAT(runOnFerry("sh -c '$TRITON_PTXAS_PATH --version'"), HasSubstr("release 13.0"));
  EXPECT_THAT(runOnFerry("sh -c '$TRITON_PTXAS_PATH -o'", "", 2), HasSubstr("usage"));
}

}  // namespace
