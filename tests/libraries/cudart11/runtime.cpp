#include "tests/libraries/cudart11/runtime.h"

#include "abi/fatbin.h"
#include "support/embed.h"

FERRY_EMBED(char, references, FERRY_REFERENCES_FATBIN);

namespace ferry::test {

Module::Module() {
  static const abi::FatbinWrapper wrapper{abi::FatbinWrapper::kMagic, 1, referencesBegin};
  void* handle = call<void*>("__cudaRegisterFatBinary", &wrapper);
  for (const char* name : {kFetch, kSample, kStore})
    call<void>("__cudaRegisterFunction", handle, name, name, name, -1, nullptr, nullptr, nullptr, nullptr, nullptr);
  call<void>("__cudaRegisterTexture", handle, &linear, "linear", "linear", 1, 0, 0);
  call<void>("__cudaRegisterTexture", handle, &image, "image", "image", 2, 0, 0);
  call<void>("__cudaRegisterTexture", handle, &normalised, "normalised", "normalised", 2, 1, 0);
  call<void>("__cudaRegisterSurface", handle, &surface, "surface", "surface", 2, 0);
  call<void>("__cudaRegisterFatBinaryEnd", handle);
}

Module& module() {
  static Module& registered = *new Module;
  return registered;
}

}  // namespace ferry::test
