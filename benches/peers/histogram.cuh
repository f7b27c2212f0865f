// The peers of benches/primitives/histogram.rs. CUB counts in 32 bits, which is its fastest form,
// and has no weights.
#pragma once

#include "harness.cuh"
#include "sorts.cuh"

namespace histogram_rows {

// Integers below 256, or floats below 1, made of `bits` random bits; with none, the middle.
template <typename T> struct Sample {
    int bits;
    __device__ T operator()(uint64_t index) const {
        if (!bits) return std::is_integral_v<T> ? T(128) : T(0.5f);
        uint64_t r = sorts::Scramble()(index);
        return std::is_integral_v<T> ? T(r % 256) : T(float(r >> (64 - bits)) / (1 << bits));
    }
};

template <typename T> struct MarkOfSample {
    int scale;
    __device__ uint64_t operator()(T x) const { return sorts::Scramble()(uint32_t(x * scale)); }
};

template <typename T>
void row(const char *name, size_t len, int bits, int bins, const float *edges = nullptr) {
    DeviceArray<T> input(len);
    sorts::Words counts(bins);
    thrust::tabulate(thrust::device, input.data, input.data + len, Sample<T>{bits});
    auto call = [&](void *scratch, size_t &bytes) {
        using H = cub::DeviceHistogram;
        const T *x = input.data;
        if constexpr (std::is_integral_v<T>)
            return H::HistogramEven(scratch, bytes, x, counts.data, bins + 1, 0, 256, int(len));
        else if (edges)
            return H::HistogramRange(scratch, bytes, x, counts.data, bins + 1, edges, int(len));
        else
            return H::HistogramEven(scratch, bytes, x, counts.data, bins + 1, 0.f, 1.f, int(len));
    };
    time_cub(name, len, call, wait);
    uint64_t marks = thrust::transform_reduce(thrust::device, input.data, input.data + len,
                                              MarkOfSample<T>{std::is_integral_v<T> ? 1 : bins},
                                              uint64_t(0), cuda::std::plus<uint64_t>());
    uint32_t bin = 0;
    for (uint32_t count : counts.to_host()) marks -= count * sorts::Scramble()(bin++);
    require(marks == 0, name);
}

static void run(size_t len) {
    row<uint8_t>("histogram-u8", len, 8, 256);
    row<uint8_t>("histogram-u8/all-equal", len, 0, 256);
    row<uint32_t>("histogram-u32", len, 8, 256);
    row<uint32_t>("histogram-u32/all-equal", len, 0, 256);
    row<float>("histogram-f32", len, 24, 256);
    row<float>("histogram-f32/all-equal", len, 0, 256);
    row<float>("histogram-f32/on-edges", len, 8, 256);
    row<float>("histogram-f32/4096", len, 24, 4096);
    std::vector<float> edges;
    for (int edge = 0; edge <= 256; edge++) edges.push_back(edge / 256.0f);
    row<float>("histogram-f32/edges", len, 24, 256, DeviceArray<float>(edges).data);
    row<float>("histogram-f32/2^20", len, 24, 1 << 20);
    row<float>("histogram-f32/2^20-equal", len, 0, 1 << 20);
}

}  // namespace histogram_rows
