#include "libraries/cufft/entry.h"

const int ferry::cufft::kLibraryVersion = 10900;
