// CUB has no exact sum, so these rows time its rounded one, whose speed the data does not change.
#pragma once
#include <cmath>
#include <cub/device/device_reduce.cuh>
#include <string>

#include "harness.cuh"

namespace exact_sum_rows {

// Evenly spread over [0, 1), in a scrambled order.
template <typename T> __global__ void fill(T *values, size_t len) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < len) values[i] = T(i * 0x9e3779b97f4a7c15 % len) / len;
}

template <typename T> static void sum(const std::string &name, size_t len) {
    DeviceArray<T> input(len), result(1);
    fill<<<(len + 255) / 256, 256>>>(input.data, len);
    auto call = [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, input.data, result.data, int(len));
    };
    for (const char *variant : {"", "/one-exponent", "/all-exponents", "/all-equal"})
        time_cub((name + variant).c_str(), len, call, [&] { read_back(result.data); });
    require(std::abs(read_back(result.data) / ((len - 1) / 2.0) - 1) < 1e-4, name.c_str());
}

static void run(size_t len) {
    sum<float>("exact-sum-f32", len);
    sum<double>("exact-sum-f64", len);
}

}  // namespace exact_sum_rows
