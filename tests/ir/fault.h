#pragma once

#include <string>

#include "ir/text.h"
#include "ir/verifier.h"
#include "support/error.h"

namespace ferry::ir {

// What the parser or the verifier finds wrong with the text. It is empty if they accept it.
inline std::string faultIn(const std::string& text) try {
  verify(parse(text));
  return "";
} catch (const Error& error) {
  return error.what();
}

}  // namespace ferry::ir
