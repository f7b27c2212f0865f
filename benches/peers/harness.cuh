// Timing for the CUB baseline, by the same method as benches/primitives/harness.rs.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <vector>

inline void require(bool holds, const char *what) {
    if (holds) return;
    std::fprintf(stderr, "failed: %s\n", what);
    std::exit(1);
}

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

// Prints the median time of `work`, which must wait for the device. `set_up` is not timed.
template <typename Work, typename SetUp>
void time_row(const char *name, size_t len, Work work, SetUp set_up) {
    using Clock = std::chrono::steady_clock;
    auto micros_since = [](Clock::time_point start) {
        return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
    };
    auto run_for = [&](double budget, size_t min_runs) {
        std::vector<double> times;
        for (auto begun = Clock::now(); times.size() < min_runs || micros_since(begun) < budget;) {
            set_up();
            wait();
            auto start = Clock::now();
            work();
            times.push_back(micros_since(start));
        }
        return times;
    };
    run_for(20e3, 2);
    auto times = run_for(100e3, 15);
    std::sort(times.begin(), times.end());
    std::printf("%-28s%11zu%12.1f\n", name, len, times[times.size() / 2]);
}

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
    time_row(name, len, work, set_up);
}
