ferry_test(float_passes USES ferry_passes)
