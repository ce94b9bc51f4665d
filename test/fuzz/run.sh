#!/bin/bash
# run.sh [SECONDS [TARGET...]]: builds with libFuzzer, AddressSanitizer and UBSan, and fuzzes each
# target for that long. Inputs and findings stay in build-fuzz/, so a later run carries on.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-1200}
build=$PWD/build-fuzz

tools/install-packages.sh clang-19 libclang-rt-19-dev
cmake -S . -B "$build" -G Ninja -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 \
  -DCMAKE_CXX_FLAGS_RELEASE="-O1 -gline-tables-only" -DANF_LIBFUZZER=ON \
  -DANF_SANITIZE=address,undefined,fuzzer-no-link -DANF_BUILD_BENCHMARKS=OFF
cmake --build "$build" --parallel "$(nproc)" --target anf-fuzz anf-gen anf-opt
export PATH=$build/bin:/usr/lib/llvm-19/bin:$PATH
test/fuzz/seed.sh "$build/seeds" test/Passes/*/*.anf

status=0
targets=${*:2}
for target in ${targets:-$(ls "$build/seeds")}; do
  mkdir -p "$build/corpus/$target" "$build/findings"
  anf-fuzz --target="$target" -max_total_time="$seconds" -timeout=60 -rss_limit_mb=4096 \
    -artifact_prefix="$build/findings/$target-" "$build/corpus/$target" "$build/seeds/$target" ||
    status=1
done
exit $status
