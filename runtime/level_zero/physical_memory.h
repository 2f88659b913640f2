#pragma once

#include "runtime/level_zero/context.h"

namespace ferry::runtime::level_zero {

class PhysicalMemory final : public runtime::PhysicalMemory {
 public:
  PhysicalMemory(const Context& context, uint64_t bytes, bool exportable);
  PhysicalMemory(const Context& context, uint64_t bytes, Descriptor imported);
  ~PhysicalMemory() override { api.zePhysicalMemDestroy(context_, handle_); }

  ze_physical_mem_handle_t handle() const { return handle_; }
  int file() override;

  // Intel's driver has done so since the spring of 2026. Nothing if there is no memory left to try it on.
  static std::optional<bool> isShareable(const Context& context);

 private:
  void create(const Context& context, uint64_t bytes, const void* extension);

  ze_context_handle_t context_;
  ze_physical_mem_handle_t handle_ = nullptr;
  Descriptor file_;
};

}  // namespace ferry::runtime::level_zero
