// Timing for the peers in C++, by the same method as benches/primitives/harness.rs.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void require(bool holds, const char *what) {
    if (holds) return;
    std::fprintf(stderr, "failed: %s\n", what);
    std::exit(1);
}

// Prints the median time of `work`. `set_up` is not timed. Both must wait for the device.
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
            auto start = Clock::now();
            work();
            times.push_back(micros_since(start));
            // Some peers take many seconds to sort on a CPU.
            if (times.size() >= 3 && micros_since(begun) > 5e6) break;
        }
        return times;
    };
    run_for(20e3, 2);
    auto times = run_for(100e3, 15);
    std::sort(times.begin(), times.end());
    std::printf("%-28s%11zu%12.1f\n", name, len, times[times.size() / 2]);
}
