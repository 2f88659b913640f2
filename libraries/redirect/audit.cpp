// The dynamic loader's hooks (rtld-audit(7)), which `ferry run` names in LD_AUDIT. They see every library request
// before any RPATH does, and every object before its constructors run. This library enters each child process, so it
// needs only the C library, and loads nothing else until a program asks for CUDA.
#include <link.h>

#include <algorithm>
#include <utility>

#include "libraries/redirect/assembler.h"
#include "libraries/redirect/jit_link.h"
#include "libraries/redirect/library_names.h"
#include "libraries/redirect/mapping.h"
#include "libraries/redirect/nvrtc.h"
#include "libraries/redirect/static_runtime.h"
#include "libraries/redirect/static_tls.h"

namespace {

bool hasStarted = false;  // The program's libraries are loaded, so its code may have run.

}  // namespace

extern "C" [[gnu::visibility("default")]] unsigned la_version(unsigned offered) {
  return std::min<unsigned>(offered, LAV_CURRENT);
}

extern "C" [[gnu::visibility("default")]] char* la_objsearch(const char* name, uintptr_t*, unsigned stage) {
  static ferry::redirect::Path replacement;  // The loader's lock guards it.
  bool isReplaced = stage == LA_SER_ORIG && ferry::redirect::findReplacement(name, replacement);
  return isReplaced ? replacement.text : const_cast<char*>(name);
}

extern "C" [[gnu::visibility("default")]] unsigned la_objopen(link_map* object, Lmid_t, uintptr_t* cookie) {
  const bool isProgram = *object->l_name == '\0';
  *cookie = isProgram;
  if (isProgram) ferry::redirect::watchAssembler();
  const ferry::redirect::Mapping file(isProgram ? "/proc/self/exe" : object->l_name);
  if (!hasStarted && !isProgram) ferry::redirect::reserveStaticTlsFor(file.elf());
  // Another file may have taken that name since the loader opened it.
  if (object->l_addr + file.elf().findSection(SHT_DYNAMIC).sh_addr == reinterpret_cast<uintptr_t>(object->l_ld)) {
    ferry::redirect::redirectStaticRuntime(*object, file.elf());
    ferry::redirect::answerCubinsWithPtx(*object, file.elf());
    ferry::redirect::keepSourcesOfLinks(*object, file.elf());
  }
  return 0;  // Symbol binding is not audited, so calls cost nothing more.
}

extern "C" [[gnu::visibility("default")]] unsigned la_objclose(uintptr_t* isProgram) {
  if (*isProgram == 1) ferry::redirect::addSourcesToAssembly();
  return 0;
}

extern "C" [[gnu::visibility("default")]] void la_activity(uintptr_t*, unsigned activity) {
  if (activity == LA_ACT_CONSISTENT && !std::exchange(hasStarted, true)) ferry::redirect::forgetRestart();
}
