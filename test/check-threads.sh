#!/bin/sh
# Builds the tools with ThreadSanitizer in build-threads/, and runs the test that uses two threads.
set -eu
cd "$(dirname "$0")/.."

tools/install-packages.sh clang-19 libclang-rt-19-dev
cmake -S . -B build-threads -G Ninja -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 \
  -DCMAKE_CXX_FLAGS_RELEASE=-O0 -DANF_SANITIZE=thread -DANF_BUILD_BENCHMARKS=OFF
cmake --build build-threads --parallel "$(nproc)" --target anf-gen anf-opt
build-threads/bin/anf-lit --verbose test/MindIR/threads.test
