# shellcheck shell=bash
# What the scripts share: where things are, and how to configure and build. All of the output goes
# to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
build=$(realpath -m "${PCIEBW_BUILD_DIR:-$root/build}")
# What is worth keeping from one clone to the next.
cache=${XDG_CACHE_HOME:-~/.cache}/pciebandwidth

# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"

job_count() { echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"; }

is_configured() { [[ -f $build/build.ninja || -f $build/Makefile ]]; }

# configure [CMAKE OPTION...]
configure() {
  local generator=()
  if [[ ! -f $build/CMakeCache.txt ]] && have ninja; then generator=(-G Ninja); fi
  cmake -S "$root" -B "$build" "${generator[@]}" --log-level=WARNING "$@" >&2
}

# compile TARGET...: under a lock, since a sweep may start several runs at once.
compile() {
  flock "$build" cmake --build "$build" --parallel "$(job_count)" --target "$@" >&2 </dev/null
}

# Makes the builds that follow share compiled files with those of any other clone.
use_compiler_cache() {
  need_tool ccache ccache
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root \
    CCACHE_NOHASHDIR=1
}
