# Sourced by every script here. Moves to the checkout's root and installs the tools.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
work=$root/build/ci
tools=$work/tools/bin

unset PYTHONPATH PALMCORE_ISA PALMCORE_THREADS
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_QUIET=1
# Every build lies equally deep in its sources, so ccache sees the same relative paths in each.
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root
export SKBUILD_BUILD_DIR=build/ci/${0##*/}-objects

step() { printf '\n== %s (%d s)\n' "$*" "$SECONDS"; }

# need COMMAND|FILE PACKAGE: installs the Debian package unless the command or file is there.
need() {
  if command -v "$1" >/dev/null || [[ -e $1 ]]; then return; fi
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install --no-install-recommends "$2" >/dev/null
}

# build_core NAME [CMAKE OPTIONS]: builds $work/NAME/core_tests.
build_core() {
  "$tools/cmake" -S cpp -B "$work/$1" -G Ninja -DCMAKE_MAKE_PROGRAM="$tools/ninja" \
    --log-level=WARNING "${@:2}"
  "$tools/ninja" -C "$work/$1" -j "$(nproc)" --quiet core_tests
}

# check_exports BUILD: each instruction set's objects may export only their kernel tables. The linker
# keeps one copy of a shared function, and it may be one that the processor cannot run.
check_exports() {
  local symbols table='/palmcore_([a-z0-9]+)\.dir/.* [DR] palmcore::([a-z_]+::)?\1::[a-z_]+$'
  symbols=$(find "$1" -name '*.simd.cpp.o' -exec nm -ACg --defined-only {} +)
  if grep -Ev "$table" <<<"$symbols"; then return 1; fi
  echo "$(wc -l <<<"$symbols") kernel tables, and no other export"
}

# Moves to an empty folder outside the checkout, which is removed at exit.
leave_checkout() {
  outside=$(mktemp -d)
  trap 'rm -rf "$outside"' EXIT
  cd "$outside"
  export TMPDIR=$outside CCACHE_BASEDIR=$outside
}

# run_main_job NAME PIP ARGUMENTS: installs into the new environment NAME and runs the demo there.
run_main_job() {
  python3 -m venv "$1"
  "$1/bin/pip" install --no-compile "${@:2}"
  "$1/bin/palmcore" demo
}

need g++ g++
need ccache ccache
if ! cmp -s .ci/requirements.txt "$work/tools/requirements.txt"; then
  python3 -m venv --clear "$work/tools"
  "$tools/pip" install --no-compile -r .ci/requirements.txt
  cp .ci/requirements.txt "$work/tools/"
fi
