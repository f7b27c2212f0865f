kernel void add_scalar(global float *vector, float scalar) {
    vector[get_global_id(0)] += scalar;
}
