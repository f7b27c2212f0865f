kernel void scale_matrix(global int *matrix, int factor) {
    size_t row = get_global_id(1), column = get_global_id(0);
    matrix[row * get_global_size(0) + column] *= factor;
}
