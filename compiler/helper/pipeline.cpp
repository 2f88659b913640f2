#include "compiler/helper/pipeline.h"

#include "amdgpu_emit/amdgpu_emit.h"
#include "compiler/helper/dump.h"
#include "ir/text.h"
#include "passes/pipeline.h"
#include "spirv_emit/merge.h"
#include "spirv_emit/spirv_emit.h"

namespace ferry::compiler {
namespace {

bool isAmd(const Job& job) { return job.target.format == abi::Target::Format::AmdCodeObject; }

std::string_view bytesOfWords(const spirv::Words& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof words[0]};
}

ir::Function translate(const frontend::Module& module, const Request& request, Dump& dump) {
  ir::Function kernel = module.lower(request.job.kernel, request.job.variant);
  ir::passes::Observer observer;
  if (request.dumpEachPass) {
    observer = [&dump, step = 0](std::string_view pass, const ir::Function& function) mutable {
      dump.write(format("pass.{:02}.{}.ir", step++, pass), toString(function));
    };
    observer("lower", kernel);
  }
  ir::passes::runPipeline(kernel, request.job.target, observer);
  if (dump) dump.write("kernel.ir", toString(kernel));
  return kernel;
}

spirv::Words buildSpirv(const ir::Function& kernel, const abi::Target& target, Dump& dump) {
  spirv::Words words = spirv::emit(kernel, target);
  dump.write("kernel.unlinked.spv", bytesOfWords(words));
  words = spirv::link(std::move(words), target);
  dump.write("kernel.spv", bytesOfWords(words));
  if (dump) dump.write("kernel.spvasm", spirv::disassemble(words));
  return words;
}

std::string finishSpirv(spirv::Words words, const abi::Target& target) {
  spirv::validate(words);
  if (target.has.cacheControls) words = spirv::addCacheControls(words);
  return std::string(bytesOfWords(words));
}

// One kernel's intermediate results: SPIR-V, and for AMD the relocatable object made from it.
struct KernelBuild {
  KernelBuild(const frontend::Module& module, const Request& request, const LayoutObserver& onLayout = {})
      : dump(request, module.text()) {
    ir::Function kernel = translate(module, request, dump);
    layout = kernel.layout;
    if (onLayout) onLayout(layout);
    words = buildSpirv(kernel, request.job.target, dump);
  }

  void generateAmdCode(const Job& job, std::string_view entryName) {
    spirv::validate(words);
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

void checkKernel(const frontend::Module& module, const Job& job) {
  ir::Function kernel = module.lower(job.kernel, job.variant);
  ir::passes::runPipeline(kernel, job.target);
}

CompiledKernel compileKernel(const frontend::Module& module, const Request& request, const LayoutObserver& onLayout) {
  KernelBuild kernel(module, request, onLayout);
  if (isAmd(request.job)) {
    kernel.generateAmdCode(request.job, abi::kEntryPoint);
    return {kernel.codeObject(), kernel.layout};
  }
  return {finishSpirv(std::move(kernel.words), request.job.target), kernel.layout};
}

std::string exportKernels(const frontend::Module& module, const Request& request) {
  const Job& job = request.job;
  std::vector<std::pair<std::string, KernelBuild>> kernels;
  for (const abi::KernelFacts& facts : module.facts().kernels) {
    if (!job.kernel.empty() && job.kernel != facts.name) continue;
    Request one = request;
    one.job.kernel = facts.name;
    kernels.emplace_back(facts.name, KernelBuild(module, one));
  }
  if (kernels.empty()) fail(Failure::InvalidValue, "the module has no such kernel");

  if (isAmd(job)) {
    std::vector<std::string> relocatables;
    for (auto& [name, kernel] : kernels) {
      kernel.generateAmdCode(job, name);
      if (kernel.dump) kernel.codeObject();
      relocatables.push_back(std::move(kernel.relocatable));
    }
    return amdgpu::linkCodeObject(relocatables);
  }
  std::vector<spirv::NamedKernel> modules;
  for (auto& [name, kernel] : kernels) modules.push_back({name, std::move(kernel.words)});
  return finishSpirv(spirv::merge(modules), job.target);
}

}  // namespace ferry::compiler
