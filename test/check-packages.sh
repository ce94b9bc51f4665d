#!/bin/sh
# Checks each way of getting anf-opt, outside the checkout: a model is optimised, and an example
# plugin is built and loaded. It takes too long to be among the ordinary tests.
#
#   test/check-packages.sh tarball [BUILD]   The tarball of a finished build, unpacked and moved
#   test/check-packages.sh deb [BUILD]       Its .deb, installed and removed again; needs root
#   test/check-packages.sh fetch [CXX LLVM]  A new build of HEAD through FetchContent, such as
#                                            `fetch g++ 14`
#
# A fetch runs $JOBS compilers at a time, and builds in the folder $KEEP if that is set.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
work=$scratch

# try_out FOLDER_OF_TOOLS PLUGIN
try_out() {
  cp "$root/test/models/partial_in_branch.mindir" "$root/docs/examples/model.anf" "$work"
  cd "$work"
  "$1/anf-opt" --version
  "$1/anf-opt" partial_in_branch.mindir --inline-partials --dce --check-equivalence -o out.mindir
  if cmp -s partial_in_branch.mindir out.mindir; then
    echo "the passes changed nothing" >&2
    exit 1
  fi
  "$1/anf-opt" --load-pass-plugin="$2" model.anf --fuse-swish --check-equivalence -o out.anf
  grep MySwish out.anf
}

# try_installed PREFIX [CMAKE_FLAG]
try_installed() {
  cp -r "$root/docs/examples" "$work/examples"
  cmake -S "$work/examples" -B "$work/build" ${2:+"$2"}
  grep "^anf_DIR:PATH=$1/" "$work/build/CMakeCache.txt"
  cmake --build "$work/build" --target FuseSwish
  try_out "$1/bin" "$work/build/FuseSwish.so"
}

# pack GENERATOR [BUILD]
pack() {
  cpack --config "$(realpath "${2:-$root/build}")/CPackConfig.cmake" -G "$1" -B "$work"
}

case ${1:-} in
tarball)
  pack TGZ "${2:-}"
  mkdir "$work/unpacked"
  tar -xzf "$work"/anf-opt-*.tar.gz -C "$work/unpacked"
  mv "$work"/unpacked/anf-opt-* "$work/moved"
  try_installed "$work/moved" -DCMAKE_PREFIX_PATH="$work/moved"
  ;;
deb)
  if dpkg-query -s anf-opt >/dev/null 2>&1; then
    echo "anf-opt is already installed, and this check would remove it" >&2
    exit 1
  fi
  pack DEB "${2:-}"
  trap 'dpkg --purge anf-opt; rm -rf "$scratch"' EXIT
  dpkg --install "$work"/anf-opt_*.deb
  try_installed /usr
  ;;
fetch)
  work=${KEEP:-$scratch}
  mkdir -p "$work/project"
  cp "$root/docs/examples/FuseSwish.cpp" "$root/docs/examples/MyOpt.cpp" "$work/project"
  cat >"$work/project/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.25)
project(fetcher CXX)
include(FetchContent)
FetchContent_Declare(anf GIT_REPOSITORY "file://$root" GIT_TAG $(git -C "$root" rev-parse HEAD))
FetchContent_MakeAvailable(anf)
anf_add_pass_plugin(FuseSwish FuseSwish.cpp)
add_executable(my-opt MyOpt.cpp)
anf_enable_plugins(my-opt)
END
  cmake -S "$work/project" -B "$work/build" -G Ninja -DCMAKE_CXX_COMPILER="${2:-g++}" \
    -DLLVM_DIR="/usr/lib/llvm-${3:-19}/lib/cmake/llvm" -DANF_WERROR=ON \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0
  cmake --build "$work/build" --parallel "${JOBS:-$(nproc)}" --target anf-opt my-opt FuseSwish \
    -- -k 0
  try_out "$work/build/_deps/anf-build/bin" "$work/build/FuseSwish.so"
  build/my-opt --load-pass-plugin=build/FuseSwish.so model.anf --fuse-swish | grep MySwish
  ;;
*)
  echo "usage: $0 tarball [BUILD] | deb [BUILD] | fetch [CXX LLVM]" >&2
  exit 2
  ;;
esac
echo "$1: passed"
