// Calls that HIP binds when it is loaded, for features that the simulator lacks: images and interoperation.
// Each says its name and fails. They are declared without their parameters, which they do not read.
#include <cstdio>

namespace {

int refuseCall(const char* name) {
  constexpr int kGenericError = 0x1000;  // HSA_STATUS_ERROR
  std::fprintf(stderr, "rdna: the simulator does not implement %s\n", name);
  return kGenericError;
}

}  // namespace

#define RDNA_REFUSE(name)                                                        \
  extern "C" [[gnu::visibility("default")]] int refused_##name() __asm__(#name); \
  int refused_##name() { return refuseCall(#name); }

RDNA_REFUSE(hsa_amd_image_create)
RDNA_REFUSE(hsa_amd_interop_map_buffer)
RDNA_REFUSE(hsa_amd_interop_unmap_buffer)
RDNA_REFUSE(hsa_amd_queue_cu_set_mask)
RDNA_REFUSE(hsa_amd_signal_value_pointer)
RDNA_REFUSE(hsa_amd_svm_attributes_get)
RDNA_REFUSE(hsa_executable_agent_global_variable_define)
RDNA_REFUSE(hsa_ext_image_create)
RDNA_REFUSE(hsa_ext_image_create_with_layout)
RDNA_REFUSE(hsa_ext_image_data_get_info)
RDNA_REFUSE(hsa_ext_image_destroy)
RDNA_REFUSE(hsa_ext_image_export)
RDNA_REFUSE(hsa_ext_image_import)
RDNA_REFUSE(hsa_ext_sampler_create)
RDNA_REFUSE(hsa_ext_sampler_destroy)
RDNA_REFUSE(hsa_memory_deregister)
RDNA_REFUSE(hsa_memory_register)
