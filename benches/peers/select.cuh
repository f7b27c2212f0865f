// The peers of benches/primitives/select.rs, on the same data. Each reads its count back.
#pragma once

#include <cstdint>
#include <cub/cub.cuh>
#include <thrust/count.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/tabulate.h>

#include "harness.cuh"

namespace select_rows {

// A random number below `range`, or with `limit` set, whether it is below that.
struct Draw {
    uint64_t range, limit;
    __device__ uint64_t operator()(uint64_t index) const {
        uint64_t r = (index + 1) * 0x9e3779b97f4a7c15;
        r = (r ^ r >> 31) * 0xbf58476d1ce4e5b9;
        r = (r ^ r >> 29) * 0x94d049bb133111eb;
        r = (r ^ r >> 32) % range;
        return limit ? r < limit : r;
    }
};

template <typename T> void draw(DeviceArray<T> &array, uint64_t range, uint64_t limit = 0) {
    thrust::tabulate(thrust::device, array.data, array.data + array.len, Draw{range, limit});
}

template <typename T> struct Below {
    T limit;
    __device__ bool operator()(T x) const { return x < limit; }
};

// Times `call` on random elements, of which it must keep those below `limit`.
template <typename T, typename Call> void keep(const char *name, size_t len, T limit, Call call) {
    DeviceArray<T> input(len), output(len);
    DeviceArray<int> count(1);
    draw(input, 128);
    Below<T> below{limit};
    auto bound = [&](void *scratch, size_t &bytes) {
        return call(scratch, bytes, input.data, output.data, count.data, int(len), below);
    };
    time_cub(name, len, bound, [&] { read_back(count.data); });
    int kept = read_back(count.data);
    require(kept == thrust::count_if(thrust::device, input.data, input.data + len, below), name);
    require(kept == thrust::count_if(thrust::device, output.data, output.data + kept, below), name);
}

template <typename T> void select(const char *name, size_t len, T limit) {
    keep(name, len, limit, [](auto &&...arguments) { return cub::DeviceSelect::If(arguments...); });
}

// CUB writes the rest in reverse order.
static void partition(const char *name, size_t len) {
    auto call = [](auto &&...arguments) { return cub::DevicePartition::If(arguments...); };
    keep(name, len, 64u, call);
}

static void flagged(const char *name, size_t len) {
    DeviceArray<uint8_t> flags(len);
    draw(flags, 128, 64);
    auto call = [&](void *scratch, size_t &bytes, auto in, auto out, int *count, int n, auto) {
        return cub::DeviceSelect::Flagged(scratch, bytes, in, flags.data, out, count, n);
    };
    keep(name, len, 64u, call);
}

// Makes ascending keys in runs of about `mean`, and returns the number of runs.
template <typename T> int make_runs(DeviceArray<T> &keys, size_t mean) {
    if (mean == keys.len) draw(keys, 1);
    else draw(keys, mean, 1);
    thrust::inclusive_scan(thrust::device, keys.data, keys.data + keys.len, keys.data);
    return int(read_back(keys.data + keys.len - 1) - read_back(keys.data) + 1);
}

static void unique(const char *name, size_t len, size_t mean) {
    DeviceArray<uint32_t> keys(len), output(len);
    DeviceArray<int> count(1);
    int runs = make_runs(keys, mean);
    auto call = [&](void *scratch, size_t &bytes) {
        return cub::DeviceSelect::Unique(scratch, bytes, keys.data, output.data, count.data,
                                         int(len));
    };
    time_cub(name, len, call, [&] { read_back(count.data); });
    require(read_back(count.data) == runs, name);
}

template <typename T> void run_length(const char *name, size_t len, size_t mean) {
    DeviceArray<T> keys(len), values(len);
    DeviceArray<uint32_t> lengths(len);
    DeviceArray<int> count(1);
    int runs = make_runs(keys, mean);
    auto call = [&](void *scratch, size_t &bytes) {
        return cub::DeviceRunLengthEncode::Encode(scratch, bytes, keys.data, values.data,
                                                  lengths.data, count.data, int(len));
    };
    time_cub(name, len, call, [&] { read_back(count.data); });
    require(read_back(count.data) == runs, name);
    require(thrust::reduce(thrust::device, lengths.data, lengths.data + runs) == len, name);
}

static void run(size_t len) {
    select<uint32_t>("select-u32", len, 64);
    unique("unique-u32", len, 4);
    run_length<uint32_t>("run-length-u32", len, 4);
    partition("partition-u32", len);
    flagged("select-flagged-u32", len);
    select<uint32_t>("select-none-u32", len, 0);
    select<uint32_t>("select-all-u32", len, 128);
    select<uint8_t>("select-u8", len, 64);
    select<uint16_t>("select-u16", len, 64);
    select<uint64_t>("select-u64", len, 64);
    unique("unique-equal-u32", len, len);
    unique("unique-distinct-u32", len, 1);
    run_length<uint32_t>("run-length-equal-u32", len, len);
    run_length<uint32_t>("run-length-distinct-u32", len, 1);
    run_length<uint64_t>("run-length-long-u64", len, 1024);
}

}  // namespace select_rows
