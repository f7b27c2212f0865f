// Device memory and timed calls for the CUB baseline.
#pragma once

#include <cuda_runtime.h>
#include <vector>

#include "timing.h"

inline void check(cudaError_t status) {
    require(status == cudaSuccess, cudaGetErrorString(status));
}

template <typename T> struct DeviceArray {
    T *data = nullptr;
    size_t len;

    explicit DeviceArray(size_t len) : len(len) { check(cudaMalloc(&data, len * sizeof(T))); }
    explicit DeviceArray(const std::vector<T> &host) : DeviceArray(host.size()) {
        check(cudaMemcpy(data, host.data(), len * sizeof(T), cudaMemcpyHostToDevice));
    }
    DeviceArray(const DeviceArray &) = delete;
    ~DeviceArray() { cudaFree(data); }

    std::vector<T> to_host() const {
        std::vector<T> host(len);
        check(cudaMemcpy(host.data(), data, len * sizeof(T), cudaMemcpyDeviceToHost));
        return host;
    }
};

// Reads a result back through pinned memory, which is quicker than into a plain variable.
template <typename T> T read_back(const T *device) {
    static T *pinned = nullptr;
    if (!pinned) check(cudaMallocHost(&pinned, sizeof(T)));
    check(cudaMemcpyAsync(pinned, device, sizeof(T), cudaMemcpyDeviceToHost));
    check(cudaStreamSynchronize(0));
    return *pinned;
}

inline void wait() { check(cudaStreamSynchronize(0)); }

// Times a CUB call, given as a function of its scratch, which is allocated beforehand.
template <typename Call, typename Finish, typename SetUp = void (*)()>
void time_cub(const char *name, size_t len, Call call, Finish finish, SetUp set_up = [] {}) {
    size_t bytes = 0;
    check(call(nullptr, bytes));
    DeviceArray<char> scratch(bytes);
    auto work = [&] {
        check(call(scratch.data, bytes));
        finish();
    };
    time_row(name, len, work, [&] {
        set_up();
        wait();
    });
}
