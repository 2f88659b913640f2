#include "libraries/cublas/handle.h"

const int ferry::cublas::kLibraryVersion = 111103;
