#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/verdict.h"

namespace ferry::cli {
namespace {

using Json = nlohmann::ordered_json;

template <class Items, class Describe>
Json arrayOf(const Items& items, Describe describe) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(describe(item));
  return array;
}

Json shapeAsJson(const std::optional<abi::Dim3>& shape) { return shape ? Json{shape->x, shape->y, shape->z} : Json(); }

Json binaryAsJson(const Inspection::Binary& binary) {
  const ProgramNeeds& needs = binary.needs;
  return {{"path", binary.path},
          {"cudart", needs.cudart},
          {"libraries",
           arrayOf(needs.libraries, [](const auto& it) { return Json{{"name", it.name}, {"status", it.status}}; })},
          {"missing_functions", needs.missingFunctions},
          {"problems",
           arrayOf(needs.problems, [](const auto& it) { return Json{{"what", it.what}, {"remedy", it.remedy}}; })}};
}

Json kernelAsJson(const abi::KernelFacts& kernel, const Inspection& inspection) {
  auto error = inspection.kernelErrors.find(&kernel);
  return {{"name", kernel.name},
          {"demangled", demangle(kernel.name)},
          {"parameters",
           arrayOf(kernel.parameters, [](const auto& it) { return Json{{"offset", it.offset}, {"size", it.size}}; })},
          {"shared_bytes", kernel.sharedBytes},
          {"max_threads", shapeAsJson(kernel.maxThreads)},
          {"required_threads", shapeAsJson(kernel.requiredThreads)},
          {"error", error == inspection.kernelErrors.end() ? Json() : Json(error->second)}};
}

Json moduleAsJson(const FoundModule& found, const Inspection& inspection) {
  static const abi::ModuleFacts kUnknown;
  const abi::ModuleFacts& facts = found.module ? found.module->facts() : kUnknown;
  return {{"name", found.name},
          {"ptx_architectures", found.ptxArchitectures},
          {"cubin_architectures", found.cubinArchitectures},
          {"ptx_version", found.module ? Json(format("{}.{}", facts.ptxVersion / 10, facts.ptxVersion % 10)) : Json()},
          {"architecture", found.module ? Json(facts.architecture) : Json()},
          {"error", found.isProblem() ? Json(found.error) : Json()},
          {"kernels", arrayOf(facts.kernels, [&](const auto& it) { return kernelAsJson(it, inspection); })},
          {"variables",
           arrayOf(facts.variables, [](const auto& it) { return Json{{"name", it.name}, {"size", it.size}}; })}};
}

}  // namespace

void printAsJson(const Inspection& inspection, const Verdict& verdict) {
  Json report = {
      {"file", inspection.file},
      {"verdict", verdict.words()},
      {"findings", arrayOf(verdict.findings,
                           [](const Finding& it) {
                             return Json{{"what", it.what}, {"remedy", it.remedy}, {"fatal", it.isFatal}};
                           })},
      {"problems", inspection.problemCount()},
      {"binaries", arrayOf(inspection.binaries, binaryAsJson)},
      {"modules", arrayOf(inspection.modules, [&](const auto& it) { return moduleAsJson(it, inspection); })}};
  say("{}", report.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace ferry::cli
