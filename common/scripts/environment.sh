# shellcheck shell=bash
# Where things are, for the scripts that source this file after setting $root.
: "${root:?}"

KWB_BUILD_DIR=$(realpath -m "${KWB_BUILD_DIR:-$root/build}")
KWB_VENV=$(realpath -m "${KWB_VENV:-$root/.venv}")
python=$KWB_VENV/bin/python
# shellcheck disable=SC2034 # for setup.sh and python.sh
torch_python=$KWB_VENV/torch/bin/python
fetched_laszip=${XDG_CACHE_HOME:-${HOME:-}/.cache}/kernel-workbook/laszip
export KWB_BUILD_DIR KWB_VENV
export PYTHONPATH=$root/common/python${PYTHONPATH:+:$PYTHONPATH}
# NVIDIA's packages, and WSL2's driver, leave their programs off the PATH.
export PATH=$KWB_VENV/bin:$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:/usr/lib/wsl/lib

# Set-up speaks on stderr, so that a command's own output can be piped.
say() { echo "kwb: $*" >&2; }

fail() {
  say "$@"
  exit 2
}

have() { command -v "$1" >/dev/null; }

is_installed() { [[ $(dpkg-query -W -f '${Status}' "$1" 2>/dev/null) == *"ok installed"* ]]; }

has_gpu() { have nvidia-smi && [[ $(nvidia-smi -L 2>/dev/null) == *"GPU "[0-9]* ]]; }

has_python() { [[ -x $python ]] && "$python" -c '' 2>/dev/null; }

has_laszip() {
  [[ -e $fetched_laszip/lib/liblaszip.so || -e ${CONDA_PREFIX:-/nowhere}/lib/liblaszip.so ]] ||
    is_installed liblaszip-dev
}

chapter_names() {
  local list folder
  for list in "$root"/chapters/*/CMakeLists.txt; do
    [[ -e $list ]] || continue
    folder=$(basename "$(dirname "$list")")
    echo "${folder#*_}"
  done
}
