#pragma once

#include <drm/xe_drm.h>

namespace xe::drm {

// What the device says about itself.
void answer(drm_xe_device_query& query);

}  // namespace xe::drm
