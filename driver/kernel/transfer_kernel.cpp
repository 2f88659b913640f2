#include "driver/kernel/transfer_kernel.h"

#include "driver/kernel/library.h"

namespace ferry::driver {
namespace {

constexpr char kPtx[] = R"(
.version 7.0
.target sm_50
.address_size 64
.visible .entry transfer(.param .align 8 .u64 p[9]) {
  .reg .u64 %to, %toPitch, %toHeight, %from, %fromPitch, %fromHeight, %rowBytes, %rows, %lines;
  .reg .u64 %line, %lineStep, %first, %step, %row, %slice, %target, %source, %x, %at;
  .reg .u32 %byte, %a, %b;
  .reg .pred %isCopy, %isDone;
  ld.param.u64 %to, [p];           ld.param.u64 %toPitch, [p+8];    ld.param.u64 %toHeight, [p+16];
  ld.param.u64 %from, [p+24];      ld.param.u64 %fromPitch, [p+32]; ld.param.u64 %fromHeight, [p+40];
  ld.param.u64 %rowBytes, [p+48];  ld.param.u64 %rows, [p+56];      ld.param.u64 %lines, [p+64];
  setp.ne.u64 %isCopy, %fromPitch, 0;
  cvt.u32.u64 %byte, %from;
  mov.u32 %a, %ntid.x;
  mov.u32 %b, %nctaid.x;  mul.wide.u32 %step, %a, %b;
  mov.u32 %b, %tid.x;     cvt.u64.u32 %first, %b;
  mov.u32 %b, %ctaid.x;   mad.wide.u32 %first, %a, %b, %first;
  mov.u32 %b, %ctaid.y;   cvt.u64.u32 %line, %b;
  mov.u32 %b, %nctaid.y;  cvt.u64.u32 %lineStep, %b;
nextLine:
  setp.ge.u64 %isDone, %line, %lines;
  @%isDone ret;
  div.u64 %slice, %line, %rows;
  rem.u64 %row, %line, %rows;
  mad.lo.u64 %target, %slice, %toHeight, %row;    mad.lo.u64 %target, %target, %toPitch, %to;
  mad.lo.u64 %source, %slice, %fromHeight, %row;  mad.lo.u64 %source, %source, %fromPitch, %from;
  add.u64 %line, %line, %lineStep;
  mov.u64 %x, %first;
nextByte:
  setp.ge.u64 %isDone, %x, %rowBytes;
  @%isDone bra nextLine;
  add.u64 %at, %source, %x;  @%isCopy ld.global.u8 %byte, [%at];
  add.u64 %at, %target, %x;  st.global.u8 [%at], %byte;
  add.u64 %x, %x, %step;
  bra nextByte;
})";

}  // namespace

std::shared_ptr<Function> transferKernelIn(const std::shared_ptr<Context>& context) {
  static Library& library = *new Library(compiler::loadModule(kPtx));  // Never destroyed, like the contexts.
  return library.moduleIn(context)->function(library.code->facts().kernels[0]);
}

}  // namespace ferry::driver
