#pragma once
#include "harness.cuh"

namespace histogram_rows {

static void run(size_t len) {}

}  // namespace histogram_rows
