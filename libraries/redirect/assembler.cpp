#include "libraries/redirect/assembler.h"

#include <cerrno>
#include <climits>
#include <cstring>

#include "libraries/redirect/command_line.h"
#include "libraries/redirect/cubin.h"
#include "libraries/redirect/mapping.h"

namespace ferry::redirect {
namespace {

char** arguments = nullptr;
const char* outputPath = "elf.o";
timespec writtenBefore;

timespec whenWritten(const char* path) {
  struct stat about{};
  return stat(path, &about) == 0 && S_ISREG(about.st_mode) ? about.st_mtim : timespec{};
}

}  // namespace

void watchAssembler() {
  char program[PATH_MAX];
  if (!realpath("/proc/self/exe", program) || !std::string_view(std::strrchr(program, '/')).starts_with("/ptxas"))
    return;
  arguments = originalArguments();
  for (char** next = arguments; next && *next; ++next) {
    const std::string_view word = *next;
    if ((word == "-o" || word == "--output-file") && next[1]) outputPath = next[1];
    if (word.starts_with("-o=") || word.starts_with("--output-file=")) outputPath = std::strchr(*next, '=') + 1;
  }
  writtenBefore = whenWritten(outputPath);
}

void addSourcesToAssembly() {
  if (!arguments || !*arguments) return;
  const timespec written = whenWritten(outputPath);
  if (written.tv_sec == writtenBefore.tv_sec && written.tv_nsec == writtenBefore.tv_nsec) return;  // It has failed.

  Bytes sources, output;
  for (char** next = arguments + 1; *next; ++next) {
    const Mapping file(whenWritten(*next).tv_sec ? *next : "");
    if (isPtx(file.bytes())) addSource(sources, file.bytes());
  }
  if (sources.view().empty()) return;
  addCubinWithSources(output, Mapping(outputPath).bytes(), sources.view());
  const std::string_view cubin = output.view();
  FILE* file = cubin.empty() ? nullptr : std::fopen(outputPath, "we");
  if (file && std::fwrite(cubin.data(), cubin.size(), 1, file) == 1 && std::fclose(file) == 0) return;
  dprintf(STDERR_FILENO, "ferry: cannot add the PTX to %s: %s\n", outputPath, std::strerror(errno));
  _exit(EXIT_FAILURE);
}

}  // namespace ferry::redirect
