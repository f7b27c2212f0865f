// Boost.Compute's sum, scan and sort, with the data on the device.
#define CL_TARGET_OPENCL_VERSION 120
#include <boost/algorithm/string/predicate.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/version.hpp>
#include <numeric>
#include <random>

#include "timing.h"

namespace compute = boost::compute;

static void run(compute::command_queue &queue, size_t len) {
    std::vector<cl_uint> host(len), found(len);
    std::generate(host.begin(), host.end(), std::minstd_rand(3));
    // The generator gives 31 bits.
    for (cl_uint &key : host) key *= 0x9e3779b9;
    const cl_ulong total = std::accumulate(host.begin(), host.end(), cl_ulong(0));
    compute::vector<cl_uint> keys(host.begin(), host.end(), queue);
    compute::vector<cl_uint> output(len, queue.get_context());
    auto wait = [&] { queue.finish(); };

    // Its quick path for GPUs takes only a sum in the input's own type.
    cl_uint sum = 0;
    time_row("sum-u32", len, [&] { compute::reduce(keys.begin(), keys.end(), &sum, queue); }, wait);
    require(sum == cl_uint(total), "sum");

    auto scan = [&] {
        compute::inclusive_scan(keys.begin(), keys.end(), output.begin(), queue);
        wait();
    };
    time_row("scan-u32", len, scan, wait);
    compute::copy(output.begin(), output.end(), found.begin(), queue);
    std::adjacent_difference(found.begin(), found.end(), found.begin());
    require(found == host, "scan");

    auto sort = [&] {
        compute::sort(output.begin(), output.end(), queue);
        wait();
    };
    time_row("radix-sort-u32", len, sort, [&] {
        compute::copy(keys.begin(), keys.end(), output.begin(), queue);
        wait();
    });
    compute::copy(output.begin(), output.end(), found.begin(), queue);
    require(std::is_sorted(found.begin(), found.end()), "sort");
    require(std::accumulate(found.begin(), found.end(), cl_ulong(0)) == total, "sort");
}

// The arguments are a part of the device's name, then the lengths as powers of two.
int main(int count, char **arguments) {
    require(count > 1, "reading the device's name");
    auto devices = compute::system::devices();
    auto device = std::find_if(devices.begin(), devices.end(), [&](const compute::device &device) {
        return boost::icontains(device.name(), arguments[1]);
    });
    require(device != devices.end(), "finding a device of that name");
    std::printf("# Boost.Compute %s on %s\n", BOOST_LIB_VERSION, device->name().c_str());
    // On Intel's runtime a queue does not keep its context valid.
    compute::context context(*device);
    compute::command_queue queue(context, *device);
    for (int i = 2; i < count; i++) run(queue, size_t(1) << std::atoi(arguments[i]));
}
