#!/usr/bin/env bash
# Runs a short choice of tests on Mesa's Rusticl, whose compiler AMD and Intel GPUs can use on Linux.
# Its llvmpipe device needs no GPU.
set -euo pipefail
cd "$(dirname "$0")/.."
[ -e /etc/OpenCL/vendors/rusticl.icd ] || scripts/install.sh mesa-opencl-icd
SUITE=$(scripts/build-suite.sh)
export SUITE RUSTICL_ENABLE=llvmpipe CLPRIMS_DEVICE=llvmpipe

scripts/run-suite.sh --strict loop_limit:: portability:: arithmetic_and_casts_are_rusts \
    functions_of_f32_are_rusts_on_gpus numbers_and_structs_merge every_strategy_sums_every_edge
# Reduce, Histogram and SegmentedSort have each met a fault of this driver.
for plan in 0 12 17; do
    scripts/differential.sh $plan $((plan + 1)) 'cases=0..4 family=gpu'
done
# So have the sums of GroupBy.
scripts/differential.sh 32 33 'cases=16 bits=17'
