#include "libraries/cusparse/entry.h"

const int ferry::cusparse::kLibraryVersion = 12603;
