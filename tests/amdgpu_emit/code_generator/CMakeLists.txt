ferry_test(amdgpu_code_generator USES ferry_amdgpu_emit LLVM-22)
