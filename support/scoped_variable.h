#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace ferry {

// The vendors' libraries take their settings from the environment, which the application's children must not inherit.
class ScopedVariable {
 public:
  // A null value removes the variable.
  ScopedVariable(const char* name, const char* value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    set(value);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ~ScopedVariable() { set(before_ ? before_->c_str() : nullptr); }

 private:
  void set(const char* value) { value ? setenv(name_, value, true) : unsetenv(name_); }

  const char* name_;
  std::optional<std::string> before_;
};

}  // namespace ferry
