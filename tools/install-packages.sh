#!/bin/sh
# Installs the Debian packages that the build and the tests need, and any others that are named.
set -eu

packages="g++ cmake make ninja-build llvm-19-dev llvm-19-tools zlib1g-dev libzstd-dev
  libprotobuf-dev protobuf-compiler libgtest-dev libbenchmark-dev python3 patch graphviz
  libgraphviz-dev libdnnl-dev libeigen3-dev libminizip-dev libonnx-dev $*"

missing=
for package in $packages; do
  if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
    missing="$missing $package"
  fi
done
[ -n "$missing" ] || exit 0

as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
