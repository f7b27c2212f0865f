// CUB on segments and runs of keys, with the inputs of benches/primitives/segmented.rs.
#pragma once

#include <cstdint>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <string>

#include "harness.cuh"

namespace segmented_rows {

template <typename T, typename Element> __global__ void fill(T *data, size_t len, Element element) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i < len) data[i] = element(i);
}

template <typename T, typename Element> void generate(DeviceArray<T> &array, Element element) {
    fill<<<(array.len + 255) / 256, 256>>>(array.data, array.len, element);
    check(cudaGetLastError());
}

struct Value {
    __device__ uint32_t operator()(uint64_t i) const {
        uint64_t r = (i + 1) * 0x9e3779b97f4a7c15;
        r = (r ^ r >> 31) * 0xbf58476d1ce4e5b9;
        r = (r ^ r >> 29) * 0x94d049bb133111eb;
        return (r ^ r >> 32) % 8;
    }
};

struct EvenOffset {
    size_t length;
    __device__ uint32_t operator()(size_t i) const { return i * length; }
};

struct AroundGiant {
    size_t tiny, len;
    __device__ uint32_t operator()(size_t i) const {
        return i <= tiny / 2 ? 4 * i : len - 4 * (tiny + 1 - i);
    }
};

struct AroundStreak {
    size_t full, empty;
    __device__ uint32_t operator()(size_t i) const {
        return 16 * (i <= full / 2 ? i : max(i, full / 2 + empty) - empty);
    }
};

struct RunStart {
    uint32_t mean, len;
    __device__ uint32_t operator()(uint32_t k) const {
        return min(k * mean + (k * 2654435761u >> 12) % mean, len);
    }
};

struct RunKey {
    RunStart start;
    __device__ uint32_t operator()(uint32_t i) const {
        return i / start.mean - (i < start(i / start.mean));
    }
};

// Result i covers segment i or, with keys, its run up to and including element i.
__global__ void find_wrong(const float *sums, size_t count, const uint32_t *prefixes,
                           const uint32_t *offsets, const uint32_t *keys, int *wrong) {
    size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (i >= count) return;
    float sum = prefixes[keys ? i + 1 : offsets[i + 1]] - prefixes[offsets[keys ? keys[i] : i]];
    if (!(fabsf(sums[i] - sum) <= 1e-2f * sum)) *wrong = 1;
}

struct Rows {
    size_t len;
    DeviceArray<float> values;
    DeviceArray<uint32_t> prefixes;

    explicit Rows(size_t len) : len(len), values(len), prefixes(len + 1) {
        generate(values, Value{});
        generate(prefixes, Value{});
        size_t bytes = 0;
        check(cub::DeviceScan::ExclusiveSum(nullptr, bytes, prefixes.data, int(len + 1)));
        DeviceArray<char> scratch(bytes);
        check(cub::DeviceScan::ExclusiveSum(scratch.data, bytes, prefixes.data, int(len + 1)));
    }

    void require_sums(const std::string &name, const DeviceArray<float> &sums,
                      const uint32_t *offsets, const uint32_t *keys = nullptr) const {
        DeviceArray<int> wrong(std::vector<int>{0});
        find_wrong<<<(sums.len + 255) / 256, 256>>>(sums.data, sums.len, prefixes.data, offsets,
                                                    keys, wrong.data);
        require(!read_back(wrong.data), name.c_str());
    }

    template <typename Offset>
    void segment_sums(const std::string &variant, size_t segments, Offset offset) const {
        DeviceArray<uint32_t> offsets(segments + 1);
        DeviceArray<float> sums(segments);
        generate(offsets, offset);
        auto call = [&](void *scratch, size_t &bytes) {
            return cub::DeviceSegmentedReduce::Sum(scratch, bytes, values.data, sums.data,
                                                   int(segments), offsets.data, offsets.data + 1);
        };
        auto name = "segment-sum" + variant;
        time_cub(name.c_str(), len, call, wait);
        require_sums(name, sums, offsets.data);
    }

    void by_key(const std::string &variant, size_t mean) const {
        size_t runs = len / mean;
        DeviceArray<uint32_t> keys(len), offsets(runs + 1), run_keys(runs);
        DeviceArray<float> sums(runs), running(len);
        DeviceArray<int> count(1);
        RunStart start{uint32_t(mean), uint32_t(len)};
        generate(offsets, start);
        generate(keys, RunKey{start});

        auto reduce = [&](void *scratch, size_t &bytes) {
            return cub::DeviceReduce::ReduceByKey(scratch, bytes, keys.data, run_keys.data,
                                                  values.data, sums.data, count.data,
                                                  cuda::std::plus<>{}, int(len));
        };
        auto name = "reduce-by-key" + variant;
        time_cub(name.c_str(), len, reduce, [&] { read_back(count.data); });
        require(size_t(read_back(count.data)) == runs, name.c_str());
        require_sums(name, sums, offsets.data);

        auto scan = [&](void *scratch, size_t &bytes) {
            return cub::DeviceScan::InclusiveSumByKey(scratch, bytes, keys.data, values.data,
                                                      running.data, int(len));
        };
        name = "scan-by-key" + variant;
        time_cub(name.c_str(), len, scan, wait);
        require_sums(name, running, offsets.data, keys.data);
    }
};

static void run(size_t len) {
    const Rows rows(len);
    const std::pair<const char *, size_t> lengths[] = {
        {"/8", 8}, {"/1024", 1 << 10}, {"/2^20", 1 << 20}};
    for (auto [variant, length] : lengths) {
        if (length > len) continue;
        rows.segment_sums(variant, len / length, EvenOffset{length});
        rows.by_key(variant, length);
    }
    rows.by_key("/1", 1);
    size_t tiny = std::min<size_t>(len / 8, 1 << 20);
    rows.segment_sums("/giant", tiny + 1, AroundGiant{tiny, len});
    rows.segment_sums("/empty", len / 16 + len / 64, AroundStreak{len / 16, len / 64});
}

}  // namespace segmented_rows
