#include "libraries/redirect/static_tls.h"

#include <sys/auxv.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "libraries/redirect/command_line.h"

namespace ferry::redirect {
namespace {

constexpr char kTunables[] = "GLIBC_TUNABLES";
constexpr std::string_view kReserve = "glibc.rtld.optional_static_tls=";
// Stands before what a restart appends. glibc ignores a tunable that it does not know.
constexpr char kRestartMark[] = ":ferry.restarted=1:";
constexpr uint64_t kDefaultReserve = 512;
// Makes a second restart unlikely, and leaves room for the libraries that the program opens later.
constexpr uint64_t kHeadroom = 2048;

const char* tunables() {
  const char* text = std::getenv(kTunables);
  return text ? text : "";
}

uint64_t currentReserve() {
  const std::string_view text = tunables();
  const size_t last = text.rfind(kReserve);
  return last == text.npos ? kDefaultReserve : std::strtoull(&text[last + kReserve.size()], nullptr, 0);
}

// The path that it was started by gives a process its name, unless that path was a script's.
const char* pathToRestart() {
  static char program[PATH_MAX], started[PATH_MAX];
  const auto* given = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  if (!realpath("/proc/self/exe", program)) return "/proc/self/exe";
  return given && realpath(given, started) && std::strcmp(started, program) == 0 ? given : program;
}

// If it returns, the program goes on with the reserve that it has.
void restart(uint64_t reserve) {
  char** arguments = originalArguments();
  char* setting = nullptr;
  if (!arguments || asprintf(&setting, "%s%s%s%lu", tunables(), kRestartMark, kReserve.data(), reserve) < 0) return;
  if (setenv(kTunables, setting, true) == 0) execv(pathToRestart(), arguments);
}

}  // namespace

// Every library counts, as it would without LD_AUDIT: whether it needs static TLS depends on its users too.
void reserveStaticTlsFor(const ElfView& library) {
  static uint64_t needed = 0;
  const Elf64_Phdr tls = library.findSegment(PT_TLS);
  needed += tls.p_memsz + tls.p_align;
  if (needed > currentReserve()) restart(needed + kHeadroom);
}

// In place, since the program's C library has the same strings but not the same `environ`.
void forgetRestart() {
  if (char* mark = std::strstr(const_cast<char*>(tunables()), kRestartMark)) *mark = '\0';
}

}  // namespace ferry::redirect
