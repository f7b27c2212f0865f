#pragma once
#include "harness.cuh"

namespace exact_sum_rows {

static void run(size_t len) {}

}  // namespace exact_sum_rows
