// An Op's operand for an element that is in no tile.
#pragma requires op_map, settle_nan  // of lib/op.cl

INLINE acc_t operand_of(in_t element, ulong index, PARAMS) {
#if SKIP_NAN
    if (IS_NAN(IN, element)) return op_identity();
#endif
    return settle_nan(op_map(element OTHER_COLUMNS_AT_INDEX, index, params));
}
