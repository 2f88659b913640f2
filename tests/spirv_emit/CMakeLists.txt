ferry_test(spirv_emit USES test_ptx ferry_spirv_emit)
