set(check ${FERRY_TOOLCHAIN}/bin/python3 tests/conformance/syntax/check)
ferry_suite(syntax.cpu COMMAND ${FERRY_BIN_DIR}/ferry run --device cpu -- ${check} SAMPLE --case "^(old_isa|calls)")
ferry_suite(syntax.amd-sim COMMAND ${FERRY_BIN_DIR}/ferry run --device amd-sim -- ${check})
ferry_suite(syntax.skimmed COMMAND ${FERRY_BIN_DIR}/ferry run --device amd-sim -- ${check} --large
                           SAMPLE --case "^(ranges|calls|declarations)")
