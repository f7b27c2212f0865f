// CUB's radix sort in its fastest form, which may leave the result in either of two buffers.
#pragma once

#include <cstdint>
#include <cub/cub.cuh>
#include <numeric>
#include <random>

#include "harness.cuh"

template <typename Key, bool with_values>
void radix_sort(const char *name, const std::vector<Key> &host) {
    size_t len = host.size(), value_count = with_values ? len : 1;
    std::vector<uint32_t> indices(value_count);
    std::iota(indices.begin(), indices.end(), 0);
    DeviceArray<Key> input(host), keys(len), spare_keys(len);
    DeviceArray<uint32_t> input_values(indices), values(value_count), spare_values(value_count);
    cub::DoubleBuffer<Key> key_buffers(keys.data, spare_keys.data);
    cub::DoubleBuffer<uint32_t> value_buffers(values.data, spare_values.data);
    auto restore = [&] {
        key_buffers.selector = value_buffers.selector = 0;
        check(cudaMemcpy(keys.data, input.data, len * sizeof(Key), cudaMemcpyDeviceToDevice));
        check(cudaMemcpy(values.data, input_values.data, value_count * 4, cudaMemcpyDeviceToDevice));
    };
    auto call = [&](void *scratch, size_t &bytes) {
        if constexpr (with_values)
            return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_buffers, value_buffers, int(len));
        else
            return cub::DeviceRadixSort::SortKeys(scratch, bytes, key_buffers, int(len));
    };
    time_cub(name, len, call, wait, restore);
    auto sorted = (key_buffers.selector ? spare_keys : keys).to_host();
    require(std::is_sorted(sorted.begin(), sorted.end()) && sorted.front() < sorted.back(), name);
}

inline void run_radix_sort(size_t len) {
    std::mt19937_64 random(3);
    std::vector<uint64_t> wide(len);
    std::vector<uint32_t> keys(len);
    std::vector<float> floats(len);
    for (size_t i = 0; i < len; i++) {
        keys[i] = wide[i] = random();
        floats[i] = (keys[i] - 250.0) / 10;
    }
    radix_sort<uint32_t, false>("radix-sort-u32", keys);
    radix_sort<float, false>("radix-sort-f32", floats);
    radix_sort<uint32_t, true>("radix-sort-pairs-u32", keys);
    radix_sort<uint64_t, false>("radix-sort-u64", wide);
}
