#include "compiler/helper/pipeline.h"

#include "amdgpu_emit/amdgpu_emit.h"
#include "compiler/helper/dump.h"
#include "spirv_emit/merge.h"
#include "spirv_emit/spirv_emit.h"

namespace ferry::compiler {
namespace {

bool isAmd(const Job& job) { return job.target.format == abi::Target::Format::AmdCodeObject; }

std::string_view bytesOfWords(const spirv::Words& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]};
}

frontend::Kernel translate(const frontend::Module& module, const Request& request, Dump& dump) {
  frontend::PassObserver observer;
  if (request.dumpEachPass) {
    observer = [&dump, step = 0](std::string_view pass, const ir::Function& function) mutable {
      dump.write(format("pass.{:02}.{}.ir", step++, pass), toString(function));
    };
  }
  const Job& job = request.job;
  frontend::Kernel kernel = module.translate(job.kernel, job.variant, job.target, observer);
  if (dump) dump.write("kernel.ir", toString(kernel.function));
  return kernel;
}

spirv::Words buildSpirv(const frontend::Kernel& kernel, const abi::Target& target, Dump& dump) {
  spirv::Words words = spirv::emit(kernel, target);
  dump.write("kernel.unlinked.spv", bytesOfWords(words));
  words = spirv::link(std::move(words), target);
  dump.write("kernel.spv", bytesOfWords(words));
  if (dump) dump.write("kernel.spvasm", spirv::disassemble(words));
  spirv::validate(words);
  return words;
}

// One kernel on its way: valid SPIR-V, and for AMD the relocatable object made from it.
struct Translation {
  Translation(const frontend::Module& module, const Request& request, std::string_view entryName)
      : dump(request, module.text()) {
    const Job& job = request.job;
    frontend::Kernel kernel = translate(module, request, dump);
    layout = kernel.layout;
    words = buildSpirv(kernel, job.target, dump);
    if (!isAmd(job)) return;
    amdgpu::Options options{.passes = job.amdPasses};
    if (dump) {
      options.dump = [&](std::string_view suffix, std::string_view text) {
        dump.write(format("kernel.{}", suffix), text);
      };
    }
    relocatable = amdgpu::emitRelocatable(words, job.target, layout, entryName, options);
  }

  std::string codeObject() {
    std::string code = amdgpu::linkCodeObject({&relocatable, 1});
    dump.write("kernel.hsaco", code);
    return code;
  }

  Dump dump;
  abi::KernelLayout layout;
  spirv::Words words;
  std::string relocatable;
};

}  // namespace

CompiledKernel compileKernel(const frontend::Module& module, const Request& request) {
  Translation kernel(module, request, abi::kEntryPoint);
  return {isAmd(request.job) ? kernel.codeObject() : std::string(bytesOfWords(kernel.words)), kernel.layout};
}

std::string exportKernels(const frontend::Module& module, const Request& request) {
  const Job& job = request.job;
  std::vector<spirv::NamedKernel> modules;
  std::vector<std::string> relocatables;
  for (const abi::KernelFacts& facts : module.facts().kernels) {
    if (!job.kernel.empty() && job.kernel != facts.name) continue;
    Request one = request;
    one.job.kernel = facts.name;
    Translation kernel(module, one, facts.name);
    if (isAmd(job) && kernel.dump) kernel.codeObject();
    modules.push_back({facts.name, std::move(kernel.words)});
    relocatables.push_back(std::move(kernel.relocatable));
  }
  if (modules.empty()) fail(Failure::InvalidValue, "the module has no such kernel");
  if (isAmd(job)) return amdgpu::linkCodeObject(relocatables);
  spirv::Words merged = spirv::merge(modules);
  spirv::validate(merged);
  return std::string(bytesOfWords(merged));
}

}  // namespace ferry::compiler
