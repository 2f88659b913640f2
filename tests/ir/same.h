#pragma once

#include "ir/function.h"

namespace ferry::ir {

// Compares two functions field by field, without the printer, so that it can tell if their text loses anything.
bool areSame(const Function& a, const Function& b);

}  // namespace ferry::ir
