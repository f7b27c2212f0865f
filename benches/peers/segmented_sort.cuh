// The peers of benches/primitives/segmented_sort.rs, on the same keys and offsets.
#pragma once

#include <string>

#include "harness.cuh"
#include "sorts.cuh"

namespace segmented_sort_rows {

struct Layout {
    const char *name;
    size_t segments, size;
    bool mixed = false;
};

struct Offset {
    Layout layout;
    size_t len;
    __device__ uint32_t operator()(uint64_t i) const {
        if (i == layout.segments) return len;
        return i * layout.size - (layout.mixed && i ? sorts::Scramble()(i) % layout.size : 0);
    }
};

// Marks each key with its segment, for a sum that shows any that was lost or left it, and adds the
// index of any that is below the one before.
struct Mark {
    const uint32_t *keys, *offsets;
    size_t segments;
    bool must_rise;
    __device__ uint64_t operator()(size_t i) const {
        const uint32_t *end = thrust::upper_bound(thrust::seq, offsets, offsets + segments, i);
        bool falls = must_rise && i > end[-1] && keys[i] < keys[i - 1];
        return sorts::Scramble()(uint64_t(end - offsets) << 32 | keys[i]) + (falls ? i : 0);
    }
};

// In CUB's fastest stable form, which may leave the result in either of two buffers.
template <bool with_values> void row(Layout layout, size_t len) {
    std::string name = std::string("sort-segments") + (with_values ? "-pairs/" : "/") + layout.name;
    sorts::Words keys(len), spare_keys(len), values(len), spare_values(len);
    sorts::Words offsets(layout.segments + 1);
    thrust::tabulate(thrust::device, offsets.data, offsets.data + offsets.len, Offset{layout, len});
    cub::DoubleBuffer<uint32_t> k(keys.data, spare_keys.data), v(values.data, spare_values.data);
    auto restore = [&] {
        k.selector = v.selector = 0;
        sorts::randomise(keys);
        if (with_values) sorts::randomise(values);
    };
    auto call = [&](void *scratch, size_t &bytes) {
        using Sort = cub::DeviceSegmentedSort;
        const uint32_t *at = offsets.data;
        if constexpr (with_values)
            return Sort::StableSortPairs(scratch, bytes, k, v, len, layout.segments, at, at + 1);
        else
            return Sort::StableSortKeys(scratch, bytes, k, len, layout.segments, at, at + 1);
    };
    auto marks = [&](const uint32_t *keys, bool must_rise) {
        thrust::counting_iterator<size_t> first(0);
        return thrust::transform_reduce(thrust::device, first, first + len,
                                        Mark{keys, offsets.data, layout.segments, must_rise},
                                        uint64_t(0), cuda::std::plus<uint64_t>());
    };
    restore();
    const uint64_t expected = marks(keys.data, false);
    if (len - (layout.segments - 1) * layout.size <= 1 << 20) {
        time_cub(name.c_str(), len, call, wait, restore);
    } else {
        // One block sorts a giant segment alone, for seconds, so this is a single run.
        size_t bytes = 0;
        check(call(nullptr, bytes));
        DeviceArray<char> scratch(bytes);
        auto start = std::chrono::steady_clock::now();
        check(call(scratch.data, bytes));
        wait();
        std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
        std::printf("%-28s%11zu%12.1f\n", name.c_str(), len, time.count());
    }
    require(marks(k.Current(), true) == expected, name.c_str());
    if (with_values) require(marks(v.Current(), true) == expected, name.c_str());
}

static void run(size_t len) {
    auto even = [&](const char *name, size_t size) {
        return Layout{name, (len + size - 1) / size, size};
    };
    for (Layout layout : {even("32", 32), even("4096", 4096), even("4", 4), even("256", 256),
                          even("2^20", 1 << 20), Layout{"mixed", (len + 1023) / 1024, 1024, true},
                          Layout{"giant", len / 256 + 1, 8}}) {
        row<false>(layout, len);
        row<true>(layout, len);
    }
}

}  // namespace segmented_sort_rows
