#pragma once
#include "harness.cuh"

namespace segmented_sort_rows {

static void run(size_t len) {}

}  // namespace segmented_sort_rows
