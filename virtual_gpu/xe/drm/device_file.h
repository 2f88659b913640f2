// A stand-in for Linux's xe kernel driver: the requests of its uapi, drm/xe_drm.h, that Intel's Level Zero driver
// makes.
#pragma once

namespace xe::drm {

// Returns a new descriptor, or -1 with errno set. Buffer objects are ranges of that file, so it can be mapped as the
// real one is.
int openDeviceFile();

bool isDeviceRequest(unsigned long request);

// Returns 0, or the error number.
int serve(unsigned long request, void* argument);

}  // namespace xe::drm
