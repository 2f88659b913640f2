// The text of what a kernel recorded through vprintf or __assertfail.
#pragma once

#include <string>
#include <string_view>

namespace ferry::driver {

// These take what follows a record's header (see abi/system_calls.h). It may have been cut short, or overwritten.
std::string printedText(std::string_view contents);
std::string assertionText(std::string_view contents);

}  // namespace ferry::driver
