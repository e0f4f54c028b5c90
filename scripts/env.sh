# shellcheck shell=sh
# Sourced from the checkout's root: selects what scripts/deps installed, and a recent compiler.

PATH=$PWD/.deps/bin:$PATH

# The marker is written last, so an interrupted installation is never used.
if [ -e .deps/toolchain/complete ]; then
  export CXX="$PWD/.deps/toolchain/bin/g++" CC="$PWD/.deps/toolchain/bin/gcc"
  export CMAKE_PREFIX_PATH="$PWD/.deps/toolchain"
fi

find_conda() {
  for conda_tool in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    if command -v "$conda_tool" 2>/dev/null; then return 0; fi
  done
  return 1
}

is_recent_compiler() {
  printf '#include <version>\n#if _GLIBCXX_RELEASE < 12\n#error\n#endif\n' |
    $1 -std=c++20 -x c++ -E - >/dev/null 2>&1
}

if [ -z "${CXX:-}" ]; then
  for suffix in '' -12 -13 -14 -15 -16; do
    if is_recent_compiler "g++$suffix"; then
      export CXX="g++$suffix" CC="${CC:-gcc$suffix}"
      break
    fi
  done
fi
