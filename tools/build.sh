#!/bin/sh
# From a fresh Debian machine to programs in build/bin. The arguments name targets; by default all.
set -eu
cd "$(dirname "$0")/.."

tools/install-packages.sh
[ -f build/CMakeCache.txt ] || cmake -S . -B build -G Ninja
cmake --build build --parallel "$(nproc)" --target "${@:-all}"
