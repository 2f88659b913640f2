#include "cli/environment.h"

#include <cstdlib>
#include <filesystem>

#include "runtime/vendor_library.h"
#include "support/error.h"
#include "support/files.h"

namespace ferry::cli {
namespace {

class Environment {
 public:
  // These two are for a list with colons between its entries. One that has the entry is from an earlier `ferry run` or
  // `ferry env`.
  void prepend(const char* variable, const std::string& entry) {
    if (entry.find(':') != entry.npos)
      fail(Failure::System, "{} cannot hold {}, which has a colon in it; move Ferry to another folder", variable,
           entry);
    const std::string rest = valueOf(variable);
    set(variable, (rest + ':').starts_with(entry + ':') ? rest : rest.empty() ? entry : entry + ':' + rest);
  }

  void append(const char* variable, const std::string& entry) {
    const std::string rest = valueOf(variable);
    if (format(":{}:", rest).find(format(":{}:", entry)) == std::string::npos) set(variable, rest + ':' + entry);
  }

  void unlessSet(const char* variable, const std::string& value) {
    set(variable, std::getenv(variable) ? valueOf(variable) : value);
  }

  void keep(const char* variable) {
    if (std::getenv(variable)) names.insert(variable);
  }

  // The program, or a child, may change its working directory before it starts CUDA.
  void makeAbsolute(const char* variable) {
    if (const std::string path = valueOf(variable); !path.empty()) set(variable, std::filesystem::absolute(path));
  }

  std::set<std::string> names;

 private:
  static std::string valueOf(const char* variable) { return std::getenv(variable) ? std::getenv(variable) : ""; }

  void set(const char* variable, const std::string& value) {
    setenv(variable, value.c_str(), true);
    names.insert(variable);
  }
};

void addLibraries(Environment& environment) {
  environment.prepend("LD_LIBRARY_PATH", installedPath("lib/ferry"));
  // These go last, so that a library that the user chose still wins.
  const DeviceChoice device = readSettings(std::getenv).device;
  if (std::string folder = runtime::cxxLibraryFolderFor(device); !folder.empty())
    environment.append("LD_LIBRARY_PATH", folder);
  // A program that also loads the system's OpenCL driver would give the simulator's driver an older libigdgmm.
  if (device == DeviceChoice::IntelSim) environment.append("LD_LIBRARY_PATH", installedPath("libexec/ferry/xe/driver"));
  // The library path alone loses to an RPATH, and cannot reach a static runtime.
  if (std::string hooks = installedPath("lib/ferry/libferry-redirect.so"); std::filesystem::exists(hooks)) {
    environment.prepend("LD_AUDIT", hooks);
    // Spares most programs the restart that libraries/redirect/static_tls.h describes. The last setting wins, so one of
    // the user's own still does.
    environment.prepend("GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=3072");
  }
}

// Makes the libraries that compile kernels at run time hand over PTX, not NVIDIA's machine code.
void askClientsForPtx(Environment& environment) {
  environment.unlessSet("CUPY_COMPILE_WITH_PTX", "1");
  environment.unlessSet("TRITON_PTXAS_PATH", installedPath("libexec/ferry/ptxas"));
  environment.unlessSet("TRITON_LIBCUDA_PATH", installedPath("lib/ferry"));
}

}  // namespace

std::set<std::string> prepareEnvironment() {
  Environment environment;
  addLibraries(environment);
  askClientsForPtx(environment);
  environment.unlessSet("PATH", "/bin:/usr/bin");  // Where execvp looks if there is none.
  environment.prepend("PATH", installedPath("libexec/ferry/bin"));
  environment.keep("FERRY_DEVICE");
  for (const char* variable : {"FERRY_CACHE_DIR", "FERRY_TRACE", "FERRY_DUMP_DIR"}) environment.makeAbsolute(variable);
  return environment.names;
}

}  // namespace ferry::cli
