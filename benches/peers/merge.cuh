#pragma once

#include "harness.cuh"

inline void run_merge(size_t) {}
