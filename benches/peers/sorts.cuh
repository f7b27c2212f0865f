// The peers of benches/primitives/sorts.rs, on the same random keys. CUB has no search for many
// values, so that row is Thrust's.
#pragma once

#include <cstdint>
#include <cub/cub.cuh>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/logical.h>
#include <thrust/tabulate.h>
#include <thrust/transform_reduce.h>
#include <type_traits>

#include "harness.cuh"

namespace sorts {

using Words = DeviceArray<uint32_t>;

struct Less {
    __device__ bool operator()(uint32_t a, uint32_t b) const { return a < b; }
};

struct Scramble {
    template <typename T> __host__ __device__ uint64_t operator()(T seed) const {
        uint64_t r = 0;
        memcpy(&r, &seed, sizeof seed);
        r = (r + 1) * 0x9e3779b97f4a7c15;
        r = (r ^ r >> 31) * 0xbf58476d1ce4e5b9;
        r = (r ^ r >> 29) * 0x94d049bb133111eb;
        return r ^ r >> 32;
    }
};

// Of the keys of the row that is being timed.
inline bool are_skewed = false;

template <typename Key> struct RandomKey {
    bool is_skewed;
    __device__ Key operator()(uint64_t index) const {
        uint64_t r = Scramble()(index);
        if (is_skewed) r &= r * r & r * r * r;
        if (std::is_same_v<Key, double>) return Key((r >> 11) * 0x1p-53);
        return std::is_same_v<Key, float> ? Key((uint32_t(r) - 250.0f) / 10) : Key(r);
    }
};

template <typename Key> void randomise(DeviceArray<Key> &keys) {
    thrust::tabulate(thrust::device, keys.data, keys.data + keys.len, RandomKey<Key>{are_skewed});
}

template <typename Key> struct Descends {
    const Key *keys;
    __device__ bool operator()(size_t i) const { return keys[i] > keys[i + 1]; }
};

template <typename Key>
void require_sorted_random_keys(const Key *keys, size_t len, const char *name) {
    DeviceArray<Key> input(len);
    randomise(input);
    auto fingerprint = [&](const Key *keys) {
        return thrust::transform_reduce(thrust::device, keys, keys + len, Scramble(), uint64_t(0),
                                        cuda::std::plus<uint64_t>());
    };
    thrust::counting_iterator<size_t> first(0);
    require(thrust::none_of(thrust::device, first, first + (len - 1), Descends<Key>{keys}), name);
    require(fingerprint(keys) == fingerprint(input.data), name);
}

// In CUB's fastest form, which may leave the result in either of two buffers.
template <typename Key, bool with_values> void radix_sort(const char *name, size_t len) {
    DeviceArray<Key> keys(len), spare_keys(len);
    Words values(len), spare_values(len);
    cub::DoubleBuffer<Key> key_buffers(keys.data, spare_keys.data);
    cub::DoubleBuffer<uint32_t> value_buffers(values.data, spare_values.data);
    auto restore = [&] {
        key_buffers.selector = value_buffers.selector = 0;
        randomise(keys);
        if (with_values) randomise(values);
    };
    auto call = [&](void *scratch, size_t &bytes) {
        using Sort = cub::DeviceRadixSort;
        if constexpr (with_values)
            return Sort::SortPairs(scratch, bytes, key_buffers, value_buffers, int(len));
        else
            return Sort::SortKeys(scratch, bytes, key_buffers, int(len));
    };
    time_cub(name, len, call, wait, restore);
    require_sorted_random_keys(key_buffers.Current(), len, name);
    if (with_values) require_sorted_random_keys(value_buffers.Current(), len, name);
}

template <bool with_values> void merge_sort(const char *name, size_t len) {
    Words keys(len), values(len);
    auto call = [&](void *scratch, size_t &bytes) {
        using Sort = cub::DeviceMergeSort;
        if constexpr (with_values)
            return Sort::StableSortPairs(scratch, bytes, keys.data, values.data, int(len), Less());
        else
            return Sort::StableSortKeys(scratch, bytes, keys.data, int(len), Less());
    };
    auto restore = [&] {
        randomise(keys);
        if (with_values) randomise(values);
    };
    time_cub(name, len, call, wait, restore);
    require_sorted_random_keys(with_values ? values.data : keys.data, len, name);
}

inline void sort_untimed(uint32_t *keys, size_t len) {
    size_t bytes = 0;
    check(cub::DeviceMergeSort::StableSortKeys(nullptr, bytes, keys, int(len), Less()));
    DeviceArray<char> scratch(bytes);
    check(cub::DeviceMergeSort::StableSortKeys(scratch.data, bytes, keys, int(len), Less()));
    wait();
}

inline void merge(size_t len) {
    const int half = len / 2;
    Words input(len), output(len);
    randomise(input);
    sort_untimed(input.data, half);
    sort_untimed(input.data + half, half);
    auto call = [&](void *scratch, size_t &bytes) {
        return cub::DeviceMerge::MergeKeys(scratch, bytes, input.data, half, input.data + half,
                                           half, output.data, Less());
    };
    time_cub("merge-u32", len, call, wait);
    require_sorted_random_keys(output.data, len, "merge-u32");
}

struct IsFirstCopy {
    const uint32_t *sorted, *values, *bounds;
    __device__ bool operator()(size_t i) const {
        return sorted[bounds[i]] == values[i] && (!bounds[i] || sorted[bounds[i] - 1] < values[i]);
    }
};

inline void search(size_t len) {
    Words shuffled(len), sorted(len), bounds(len);
    randomise(shuffled);
    randomise(sorted);
    sort_untimed(sorted.data, len);
    auto row = [&](const char *name, const Words &values) {
        auto work = [&] {
            thrust::lower_bound(thrust::device, sorted.data, sorted.data + len, values.data,
                                values.data + len, bounds.data);
        };
        time_row(name, len, work, [] { wait(); });
        thrust::counting_iterator<size_t> first(0);
        IsFirstCopy right{sorted.data, values.data, bounds.data};
        require(thrust::all_of(thrust::device, first, first + len, right), name);
    };
    row("search-u32", shuffled);
    row("search-u32/sorted", sorted);
}

inline void run(size_t len) {
    radix_sort<uint32_t, false>("radix-sort-u32", len);
    radix_sort<float, false>("radix-sort-f32", len);
    radix_sort<uint32_t, true>("radix-sort-pairs-u32", len);
    radix_sort<uint64_t, false>("radix-sort-u64", len);
    radix_sort<double, false>("radix-sort-f64", len);
    are_skewed = true;
    radix_sort<uint64_t, false>("radix-sort-u64/skewed", len);
    are_skewed = false;
    merge_sort<false>("merge-sort-u32", len);
    merge_sort<true>("merge-sort-pairs-u32", len);
    merge(len);
    search(len);
}

}  // namespace sorts
