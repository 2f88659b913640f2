// Dealings with the dynamic loader.
#pragma once

namespace virtual_cpu {

// Whether the dynamic loader is among this thread's callers, as it is in the constructor of a plug-in. The thread then
// holds the loader's lock, and must not wait for another that opens a library or looks up a symbol.
bool calledByLoader();

// Keeps the loader from running a library's DT_FINI_ARRAY. `library` is dlopen's handle. Call it only during exit: it
// leaves a page of the library writable.
void cancelFinalisers(void* library);

}  // namespace virtual_cpu
