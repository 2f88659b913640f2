"""Finds missing waits in RDNA 4 assembly.

Once a vector instruction has read either of a pair of scalar registers, a scalar instruction's write to that pair may
not reach a vector instruction that reads it, unless s_wait_alu with sa_sdst(0) or a scalar or buffer memory access lies
between them. The rule is that of LLVM's AMDGPUWaitSGPRHazards. This follows only fall-through paths, so it can miss a
hazard across a jump.
"""

import re

ENDS_PATH = ("s_branch", "s_endpgm", "s_setpc", "s_swappc")
DRAINS_WRITES = ("s_load", "s_buffer", "s_prefetch", "buffer_")
WRITES_NO_REGISTER = ("s_cmp", "s_bitcmp", "s_setreg", "s_cbranch")
WRITES_TWO_OPERANDS = re.compile(r"v_\w+_co_|v_div_scale")


def scalar_registers(operands: list[str]) -> set[int]:
    ranges = re.findall(r"\bs\[?(\d+)(?::(\d+))?", " ".join(operands))
    return {register for first, last in ranges for register in range(int(first), int(last or first) + 1)}


def unguarded_reads(disassembly: str) -> list[str]:
    """The instructions, in llvm-objdump's output, that may read a stale value."""
    found = []
    pairs_read: set[int] = set()
    in_flight: set[int] = set()
    for mnemonic, rest in re.findall(r"^\t(\w+)([^/\n]*)", disassembly, re.MULTILINE):
        operands = rest.split(",")
        if mnemonic.startswith(ENDS_PATH):
            pairs_read, in_flight = set(), set()
        elif mnemonic.startswith(DRAINS_WRITES) or (mnemonic == "s_wait_alu" and "sa_sdst(0)" in rest):
            in_flight = set()
        elif mnemonic.startswith("v_"):
            first_source = 0 if mnemonic.startswith("v_cmpx") else 2 if WRITES_TWO_OPERANDS.match(mnemonic) else 1
            sources = scalar_registers(operands[first_source:])
            if sources & in_flight:
                found.append(f"{mnemonic}{rest}".strip())
            pairs_read |= {register // 2 for register in sources}
        elif mnemonic.startswith("s_") and not mnemonic.startswith(WRITES_NO_REGISTER):
            in_flight |= {register for register in scalar_registers(operands[:1]) if register // 2 in pairs_read}
    return found
