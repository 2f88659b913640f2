// One sub-group multiplies 8 rows by as many columns as it has lanes, through Intel's published built-ins. Rows and
// columns are eight words each.
#if LANES == 8
#define Part int
#define Parts int8
#else
#define Part short
#define Parts short8
#endif
#define ROW(index) rows[index * LANES + lane]

#define PRODUCT(name, Sum, function)                                                         \
  __attribute__((intel_reqd_sub_group_size(LANES))) kernel void name(                        \
      global const Part* rows, global const int* columns, global Sum* products) {            \
    const uint lane = get_sub_group_local_id();                                              \
    const Parts a = (Parts)(ROW(0), ROW(1), ROW(2), ROW(3), ROW(4), ROW(5), ROW(6), ROW(7)); \
    vstore8(function(a, vload8(lane, columns), vload8(lane, products)), lane, products);     \
  }

PRODUCT(halves, float, intel_sub_group_f16_f16_matrix_mad_k16)
PRODUCT(bfloats, float, intel_sub_group_bf16_bf16_matrix_mad_k16)
PRODUCT(bytes, int, intel_sub_group_i8_i8_matrix_mad_k32)
