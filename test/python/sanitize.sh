#!/bin/sh
# Makes random calls of the Python API under AddressSanitizer: sanitize.sh CALLS SEED. It needs the
# build that .ci/sanitize makes.
set -eu
cd "$(dirname "$0")/../.."
venv=${ANF_VENV:-$PWD/build/venv}

# Python is not instrumented, so the runtime must be loaded ahead of it, and it never frees some
# of its own memory.
runtime=$(clang-19 -print-file-name="libclang_rt.asan-$(uname -m).so")
LD_PRELOAD="$runtime $(clang-19 -print-file-name=libstdc++.so)" PYTHONMALLOC=malloc \
  ASAN_OPTIONS=detect_leaks=0:allow_user_poisoning=0 PYTHONPATH=build-sanitize/python/site \
  "$venv/bin/python" test/python/test_random_calls.py "$@"
