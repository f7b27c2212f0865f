// The CUB baseline. A row's name is that of the clprims row which is held against it.
#include <cmath>
#include <cstdint>
#include <cstring>
#include <cub/cub.cuh>
#include <numeric>
#include <random>

#include "harness.cuh"
#include "exact_sum.cuh"
#include "histogram.cuh"
#include "segmented.cuh"
#include "segmented_sort.cuh"
#include "select.cuh"
#include "sorts.cuh"

static bool is_close(double found, double expected) {
    return std::abs(found - expected) <= 1e-4 * expected;
}

template <typename T, typename Sum>
static void sum(const char *name, const DeviceArray<T> &input, double expected) {
    DeviceArray<Sum> result(1);
    auto call = [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, input.data, result.data, int(input.len));
    };
    time_cub(name, input.len, call, [&] { read_back(result.data); });
    require(is_close(read_back(result.data), expected), name);
}

static void argmin(const char *name, const DeviceArray<float> &input,
                   const std::vector<float> &host) {
    struct Found {
        float value;
        int64_t index;
    };
    DeviceArray<Found> result(1);
    auto call = [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::ArgMin(scratch, bytes, input.data, &result.data->value,
                                         &result.data->index, int64_t(input.len));
    };
    time_cub(name, input.len, call, [&] { read_back(result.data); });
    auto expected = std::min_element(host.begin(), host.end()) - host.begin();
    require(read_back(result.data).index == expected, name);
}

template <typename T, typename Exact>
static void scan(const char *name, const DeviceArray<T> &input, const std::vector<T> &host) {
    DeviceArray<T> output(input.len);
    auto call = [&](void *scratch, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, input.data, output.data,
                                             int(input.len));
    };
    time_cub(name, input.len, call, wait);
    auto found = output.to_host();
    Exact running = 0;
    for (size_t i = 0; i < host.size(); running += host[i++])
        require(is_close(found[i], running), name);
}

static void run(size_t len) {
    std::minstd_rand random(1);
    std::vector<uint32_t> integers(len);
    std::vector<float> floats(len);
    for (size_t i = 0; i < len; i++) {
        integers[i] = random() % (1 << 24);
        floats[i] = integers[i] / float(1 << 24);
    }
    DeviceArray<uint32_t> device_integers(integers);
    DeviceArray<float> device_floats(floats);
    double total = std::accumulate(integers.begin(), integers.end(), uint64_t(0));

    sum<float, float>("sum-f32", device_floats, total / (1 << 24));
    sum<uint32_t, uint64_t>("sum-u32", device_integers, total);
    argmin("min-max-f32", device_floats, floats);
    sum<float, float>("stats-f32", device_floats, total / (1 << 24));
    scan<float, double>("scan-f32", device_floats, floats);
    scan<uint32_t, uint32_t>("scan-u32", device_integers, integers);
}

// The arguments are the lengths, as powers of two. PEER_ROWS may list the groups to run.
int main(int count, char **arguments) {
    cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, 0));
    std::printf("# CUB %d.%d.%d on %s\n", CUB_MAJOR_VERSION, CUB_MINOR_VERSION,
                CUB_SUBMINOR_VERSION, device.name);
    const char *groups = std::getenv("PEER_ROWS");
    auto wanted = [&](const char *group) { return !groups || std::strstr(groups, group); };
    for (int i = 1; i < count; i++) {
        size_t len = size_t(1) << std::atoi(arguments[i]);
        if (wanted("core")) run(len);
        if (wanted("sorts")) sorts::run(len);
        if (wanted("select")) select_rows::run(len);
        if (wanted("by-segment")) segmented_rows::run(len);
        if (wanted("sort-segments")) segmented_sort_rows::run(len);
        if (wanted("histogram")) histogram_rows::run(len);
        if (wanted("exact")) exact_sum_rows::run(len);
    }
}
