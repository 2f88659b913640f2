#include "frontend/frontend.h"

#include <algorithm>

#include "frontend/lowering/kernel_lowering.h"
#include "frontend/ptx/linker.h"

namespace ferry::frontend {

Module::Module(std::string text, const ParseOptions& options)
    : program_(std::make_unique<Program>(std::move(text), options)), facts_(program_->facts()) {}

Module::~Module() = default;

std::string_view Module::text() const { return program_->syntax().text; }

std::vector<std::string> Module::exportedNames() const {
  const std::vector<std::string_view> names = ptx::exportedNames(program_->syntax());
  return {names.begin(), names.end()};
}

std::vector<std::string> Module::undefinedNames() const {
  const std::vector<std::string_view> names = ptx::undefinedNames(program_->syntax());
  return {names.begin(), names.end()};
}

ir::Function Module::lower(std::string_view name, const abi::Variant& variant) const {
  const std::vector<ptx::Function>& functions = program_->syntax().functions;
  auto found = std::ranges::find_if(
      functions, [&](const ptx::Function& each) { return each.isKernel && each.isDefined() && each.name == name; });
  if (found == functions.end()) fail(Failure::InvalidValue, "the module has no kernel named '{}'", name);

  ir::Function function;
  KernelLowering(*program_, found->definition, variant, function).run();
  return function;
}

}  // namespace ferry::frontend
