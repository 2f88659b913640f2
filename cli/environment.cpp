#include "cli/environment.h"

#include <cstdlib>
#include <filesystem>

#include "runtime/vendor_library.h"
#include "support/error.h"
#include "support/files.h"

namespace ferry::cli {
namespace {

// For a list with colons between its entries.
void prependTo(const char* variable, const std::string& entry) {
  if (entry.find(':') != entry.npos) {
    fail(Failure::System, "{} cannot hold {}, which has a colon in it; move Ferry to another folder", variable, entry);
  }
  const char* rest = std::getenv(variable);
  if (rest && format("{}:", rest).starts_with(entry + ':')) return;  // A nested `ferry run`.
  setenv(variable, (rest && *rest ? format("{}:{}", entry, rest) : entry).c_str(), true);
}

// The program, or a child, may change its working directory before it starts CUDA.
void makeAbsolute(const char* variable) {
  const char* path = std::getenv(variable);
  if (path && *path) setenv(variable, std::filesystem::absolute(path).c_str(), true);
}

void unlessSet(const char* variable, const std::string& value) { setenv(variable, value.c_str(), false); }

// Makes the libraries that compile kernels at run time hand over PTX, not NVIDIA's machine code.
void askClientsForPtx() {
  unlessSet("CUPY_COMPILE_WITH_PTX", "1");
  unlessSet("TRITON_PTXAS_PATH", installedPath("libexec/ferry/ptxas"));
  unlessSet("TRITON_LIBCUDA_PATH", installedPath("lib/ferry"));
}

// Last, so that a library that the user chose still wins.
void addLibraryFolder(const std::string& folder) {
  setenv("LD_LIBRARY_PATH", format("{}:{}", std::getenv("LD_LIBRARY_PATH"), folder).c_str(), true);
}

// Spares most programs the restart that libraries/redirect/static_tls.h describes. The last setting wins, so one of the
// user's own still does.
void reserveStaticTls() { prependTo("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=3072"); }

}  // namespace

void prepareEnvironment() {
  prependTo("LD_LIBRARY_PATH", installedPath("lib/ferry"));
  const DeviceChoice device = readSettings(std::getenv).device;
  if (std::string folder = runtime::cxxLibraryFolderFor(device); !folder.empty()) addLibraryFolder(folder);
  // A program that also loads the system's OpenCL driver would give the simulator's driver an older libigdgmm.
  if (device == DeviceChoice::IntelSim) addLibraryFolder(installedPath("libexec/ferry/xe/driver"));
  // The library path alone loses to an RPATH, and cannot reach a static runtime.
  if (std::string hooks = installedPath("lib/ferry/libferry-redirect.so"); std::filesystem::exists(hooks)) {
    prependTo("LD_AUDIT", hooks);
    reserveStaticTls();
  }
  askClientsForPtx();
  for (const char* variable : {"FERRY_CACHE_DIR", "FERRY_TRACE", "FERRY_DUMP_DIR"}) makeAbsolute(variable);
}

}  // namespace ferry::cli
