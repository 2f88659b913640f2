#include "libraries/cusolver/entry.h"

const int ferry::cusolver::kLibraryVersion = 12004;
