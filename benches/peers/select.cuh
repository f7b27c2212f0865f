#pragma once
#include "harness.cuh"

namespace select_rows {

static void run(size_t len) {}

}  // namespace select_rows
