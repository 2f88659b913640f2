// Compiles a fragment of PTX as the body of a kernel.
#pragma once

#include "frontend/frontend.h"
#include "passes/pipeline.h"
#include "spirv_emit/spirv_emit.h"
#include "support/format.h"
#include "tests/amdgpu_emit/compiled.h"

namespace ferry::amdgpu {

struct Source {
  std::string_view body;  // %at is a uniform global address and %own the thread's; it stores %r0 there afterwards.
  std::string_view directives;
  std::string_view globals;
};

inline std::string assemblyOf(const Source& source, std::string_view architecture = "gfx1100") {
  frontend::Module module(format(R"(
      .version 8.7
      .target sm_89
      .address_size 64
      {}
      .entry k(.param .u64 at, .param .u32 n) {} {{
        .reg .b32 %r<16>, %n, %thread; .reg .b64 %at, %own, %d; .reg .pred %p;
        ld.param.u64 %at, [at]; ld.param.u32 %n, [n]; cvta.to.global.u64 %at, %at;
        mov.u32 %thread, %tid.x; mad.wide.u32 %own, %thread, 64, %at;
        ld.global.v4.b32 {{%r0, %r1, %r2, %r3}}, [%own];
        {}
        st.global.b32 [%own], %r0;
        ret;
      }})",
                                 source.globals, source.directives, source.body));
  abi::Target target = *abi::findTarget(architecture);
  abi::Variant variant;
  if (source.directives.empty()) variant.block = abi::Dim3{.x = 64};
  ir::Function kernel = module.lower("k", variant);
  ir::passes::runPipeline(kernel, target);
  return compile(spirv::link(spirv::emit(kernel, target)), kernel.layout, architecture).assembly;
}

}  // namespace ferry::amdgpu
