# What the passes do together. tests/passes tries each alone.
ferry_test(pipeline USES test_ptx)
