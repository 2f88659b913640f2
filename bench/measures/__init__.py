"""One module for each measure, in the order of the report."""

from bench.measures import (
    amd_instructions,
    call_time,
    compile_time,
    cpu_time,
    gpu_time,
    intel_instructions,
    library_compile_time,
    matrix_instructions,
    startup,
)

MEASURES = [
    amd_instructions.MEASURE,
    intel_instructions.MEASURE,
    *matrix_instructions.MEASURES,
    cpu_time.MEASURE,
    gpu_time.MEASURE,
    compile_time.MEASURE,
    *library_compile_time.MEASURES,
    call_time.MEASURE,
    *startup.MEASURES,
]
