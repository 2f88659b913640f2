#pragma once

#include <string>
#include <string_view>

#include "compiler/protocol/protocol.h"

namespace ferry::compiler {

// Has a helper do the request, and returns its result or throws its error. Helpers start as they are needed, up to
// one for each core.
std::string askHelper(const Request& request, std::string_view image, const LayoutHandler& onLayout);

}  // namespace ferry::compiler
