#pragma once

#include <string_view>

#include "support/format.h"
#include "virtual_gpu/common/fault.h"

namespace xe {

using ferry::format;
using virtual_gpu::Fault;

template <class... Arguments>
[[noreturn]] void fault(std::format_string<Arguments...> pattern, Arguments&&... arguments) {
  throw Fault{ferry::formatArguments(pattern.get(), std::make_format_args(arguments...))};
}

// For what the hardware may have and the simulator does not.
[[noreturn]] inline void refuse(std::string_view kind, std::string_view name) {
  fault("the simulator does not model {} `{}`", kind, name);
}

}  // namespace xe
