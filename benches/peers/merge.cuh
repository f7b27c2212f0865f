// The peers of benches/primitives/merge.rs. CUB has no search for many values, so that is Thrust's.
#pragma once

#include <cstdint>
#include <cub/cub.cuh>
#include <string>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>

#include "harness.cuh"

namespace merge_rows {

using Keys = DeviceArray<uint32_t>;

struct Less {
    __device__ bool operator()(uint32_t a, uint32_t b) const { return a < b; }
};

inline uint64_t scramble(uint64_t bits) {
    for (int round = 0; round < 2; round++) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
    return bits ^ bits >> 32;
}

// The shapes of `distributions` in benches/primitives/harness.rs.
inline std::vector<uint32_t> make_keys(const std::string &variant, size_t len) {
    std::vector<uint32_t> keys(len);
    uint64_t draws = 0;
    auto random = [&] { return uint32_t(scramble(++draws)); };
    auto fill = [&](auto key) {
        for (size_t i = 0; i < len; i++) keys[i] = key(i);
    };
    const uint32_t step = UINT32_MAX / len;
    if (variant == "/sorted") fill([&](size_t i) { return i * step + random() % step; });
    else if (variant == "/reversed") fill([&](size_t i) { return ~(i * step + random() % step); });
    else if (variant == "/all-equal") fill([](size_t) { return 347; });
    else if (variant == "/few-valued")
        fill([&](size_t) { return 170 + random() % 120 + random() % 120 + random() % 120; });
    else if (variant == "/skewed")
        fill([&](size_t) { return random() & random() & random() & random(); });
    else fill([&](size_t) { return random(); });
    return keys;
}

inline void require_sorted(const Keys &output, const std::vector<uint32_t> &input,
                           const char *name) {
    auto found = output.to_host();
    uint64_t difference = 0;
    for (size_t i = 0; i < found.size(); i++) difference += scramble(found[i]) - scramble(input[i]);
    require(difference == 0 && std::is_sorted(found.begin(), found.end()), name);
}

inline void copy(const Keys &from, Keys &to) {
    check(cudaMemcpy(to.data, from.data, from.len * sizeof(uint32_t), cudaMemcpyDeviceToDevice));
}

inline void sort_untimed(uint32_t *keys, size_t len) {
    size_t bytes = 0;
    check(cub::DeviceMergeSort::SortKeys(nullptr, bytes, keys, int(len), Less()));
    DeviceArray<char> scratch(bytes);
    check(cub::DeviceMergeSort::SortKeys(scratch.data, bytes, keys, int(len), Less()));
    wait();
}

inline void sort_keys(const std::string &variant, size_t len) {
    const auto name = "merge-sort-u32" + variant;
    const auto host = make_keys(variant, len);
    Keys input(host), keys(len);
    auto call = [&](void *scratch, size_t &bytes) {
        return cub::DeviceMergeSort::StableSortKeys(scratch, bytes, keys.data, int(len), Less());
    };
    time_cub(name.c_str(), len, call, wait, [&] { copy(input, keys); });
    require_sorted(keys, host, name.c_str());
}

inline void sort_pairs(const std::vector<uint32_t> &host) {
    const char *name = "merge-sort-pairs-u32";
    Keys input(host), keys(host.size()), values(host.size());
    auto call = [&](void *scratch, size_t &bytes) {
        return cub::DeviceMergeSort::StableSortPairs(scratch, bytes, keys.data, values.data,
                                                     int(keys.len), Less());
    };
    time_cub(name, keys.len, call, wait, [&] { copy(input, keys), copy(input, values); });
    require_sorted(keys, host, name);
    require_sorted(values, host, name);
}

inline void merge(const std::vector<uint32_t> &host) {
    const int half = host.size() / 2;
    Keys input(host), output(host.size());
    sort_untimed(input.data, half);
    sort_untimed(input.data + half, half);
    auto call = [&](void *scratch, size_t &bytes) {
        return cub::DeviceMerge::MergeKeys(scratch, bytes, input.data, half, input.data + half,
                                           half, output.data, Less());
    };
    time_cub("merge-u32", input.len, call, wait);
    require_sorted(output, host, "merge-u32");
}

inline void search(const std::vector<uint32_t> &host) {
    const size_t len = host.size();
    Keys shuffled(host), sorted(host), bounds(len);
    sort_untimed(sorted.data, len);
    const auto table = sorted.to_host();
    auto row = [&](const char *name, const Keys &values, const std::vector<uint32_t> &wanted) {
        auto work = [&] {
            thrust::lower_bound(thrust::device, sorted.data, sorted.data + len, values.data,
                                values.data + len, bounds.data);
        };
        time_row(name, len, work, [] {});
        const auto found = bounds.to_host();
        for (size_t i = 0; i < len; i += 1009) {
            auto expected = std::lower_bound(table.begin(), table.end(), wanted[i]);
            require(found[i] == expected - table.begin(), name);
        }
    };
    row("search-u32", shuffled, host);
    row("search-u32/sorted", sorted, table);
}

}  // namespace merge_rows

inline void run_merge(size_t len) {
    for (auto variant : {"", "/sorted", "/reversed", "/all-equal", "/few-valued", "/skewed"})
        merge_rows::sort_keys(variant, len);
    const auto host = merge_rows::make_keys("", len);
    merge_rows::sort_pairs(host);
    merge_rows::merge(host);
    merge_rows::search(host);
}
