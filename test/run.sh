#!/bin/sh
# Builds everything, and runs the tests that need no MindSpore.
set -eu
cd "$(dirname "$0")/.."

tools/build.sh
ctest --test-dir build --output-on-failure --parallel "$(nproc)"
