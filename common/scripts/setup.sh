# shellcheck shell=bash
# Installs what is missing: system packages through apt, Python packages in a virtual environment.
# It never installs a driver. CMake fetches nvcc, where there is none. Needs environment.sh.
: "${root:?}" "${python:?}" "${torch_python:?}" "${fetched_laszip:?}"

oldest_cmake=3.25
oldest_python=3.10
laszip_failed=$KWB_VENV/.kwb-no-laszip

# is_at_least VERSION OLDEST
is_at_least() { printf '%s\n' "$2" "$1" | sort -C -V; }

# One line for each package: its name, and maybe a program.
listed_packages() { grep -v '^#' "$root/common/scripts/apt-packages.txt"; }

missing_build_packages() {
  local package program
  while read -r package program; do
    { [[ -n $program ]] && have "$program"; } || is_installed "$package" || echo "$package"
  done < <(listed_packages)
}

python_version() { "$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])'; }

# Debian ships the part of Python that makes virtual environments separately.
missing_python_package() {
  if has_python; then
    return
  elif ! have python3; then
    echo python3-venv
  elif ! python3 -c 'import ensurepip' 2>/dev/null; then
    echo "python$(python_version python3)-venv"
  fi
}

install_packages() {
  (($#)) || return 0
  local as_root=()
  if (($(id -u) != 0)); then
    # sudo may ask for a password only where someone can type it.
    if have sudo && { sudo -n true 2>/dev/null ||
      { [[ -t 0 ]] && say "sudo is needed to install: $*" && sudo -v; }; }; then
      as_root=(sudo)
    else
      say "packages are missing, and installing them needs root. Run this as root, then try again:"
      echo "    apt-get update && apt-get install $*" >&2
      exit 2
    fi
  fi
  say "installing with apt: $*"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq
    -o DPkg::Lock::Timeout=120)
  # One unreachable third-party source fails the update, and need not stop the install.
  "${apt[@]}" update >&2 || say "apt-get update failed; trying the package lists as they are"
  "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null ||
    fail "apt-get could not install: $*"
}

# A conda environment made from environment.yml brings its own compiler and libraries.
in_conda() { [[ -e ${CONDA_PREFIX:-/nowhere}/include/doctest/doctest.h ]]; }

has_apt() { ! in_conda && have apt-get && have dpkg-query; }

make_virtual_environment() {
  has_python && return
  if has_apt; then
    local missing
    mapfile -t missing < <(missing_python_package)
    install_packages "${missing[@]}"
  fi
  have python3 || fail "Python $oldest_python or later is needed, and there is no python3"
  is_at_least "$(python_version python3)" "$oldest_python" ||
    fail "Python $oldest_python or later is needed, and python3 is $(python_version python3)"
  say "making a Python environment in $KWB_VENV"
  rm -f "$KWB_VENV"/.kwb-* "$KWB_VENV"/bin/python{,3} "$torch_python"
  if ! python3 -m venv "$KWB_VENV" >&2; then
    rm -f "$python" # or the next run would take the half-made environment for a whole one
    fail "could not make a Python environment in $KWB_VENV"
  fi
}

pip_install() {
  "$python" -m pip install --quiet --disable-pip-version-check "$@" >&2 ||
    fail "pip could not install: $*"
}

# set_up_python [EXTRA...] installs the package's dependencies, and those extras of pyproject.toml.
set_up_python() {
  make_virtual_environment
  local extra stale=() wanted
  wanted=$(cksum <"$root/pyproject.toml")
  for extra in core "$@"; do
    [[ $(cat "$KWB_VENV/.kwb-$extra" 2>/dev/null) == "$wanted" ]] || stale+=("$extra")
  done
  ((${#stale[@]})) || return 0

  "$python" -c 'import tomllib' 2>/dev/null || pip_install tomli
  local listed requirements
  listed=$("$python" "$root/common/scripts/requirements.py" "${stale[@]}")
  mapfile -t requirements <<<"$listed"
  say "installing with pip, in $KWB_VENV: ${requirements[*]}"
  pip_install "${requirements[@]}"
  for extra in "${stale[@]}"; do echo "$wanted" >"$KWB_VENV/.kwb-$extra"; done
}

# For the test of the site, which is shown as skipped without one. Ubuntu has Chromium only as a snap.
set_up_browser() {
  if have chromium || have google-chrome; then
    return
  elif has_apt && grep -qsx 'Vendor: Debian' "${DPKG_ORIGINS_DIR:-/etc/dpkg/origins}/default"; then
    (install_packages chromium) && return
  fi
  say "there is no Chromium or Chrome, so the site will not be tested in a browser"
}

# Only if KWB_TEST_TORCH asks for it. PyPI's build brings gigabytes of CUDA, so this is conda-forge's
# for the CPU. That needs conda's own Python, of the version that the modules are built for.
set_up_torch() {
  [[ -n ${KWB_TEST_TORCH:-} ]] || return 0
  "$python" -c 'import torch' 2>/dev/null && return
  "$torch_python" -c 'import torch' 2>/dev/null && return
  have micromamba || fail "KWB_TEST_TORCH needs micromamba, or PyTorch in $KWB_VENV"
  local prefix=${torch_python%/bin/python}
  say "installing PyTorch with micromamba, in $prefix"
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
    "python=$(python_version "$python")" 'pytorch>=2.10=cpu_generic*' pytest scipy >&2 ||
    fail "micromamba could not install PyTorch"
}

retry_laszip() { rm -f "$laszip_failed"; }

# For LAZ files, which are refused without it. A failure is remembered, since trying can be slow.
set_up_laszip() {
  if has_laszip || [[ -e $laszip_failed ]]; then return; fi
  if has_apt && [[ -n $(apt-cache show liblaszip-dev 2>/dev/null) ]]; then
    (install_packages liblaszip-dev) && return
  fi
  if have micromamba; then
    say "installing LASzip with micromamba, in $fetched_laszip"
    # Its dependencies would hide the system's libstdc++, which is new enough for this version.
    timeout 120 micromamba create --quiet --yes --prefix "$fetched_laszip" --no-deps \
      --override-channels --channel conda-forge laszip=3.4.3 >&2 && return
    rm -rf "$fetched_laszip"
  fi
  say "going on without LASzip, which only LAZ files need; see docs/setup.md"
  touch "$laszip_failed"
}

cmake_version() { cmake --version 2>/dev/null | sed -n 's/^cmake version //p'; }

# set_up_toolchain [EXTRA...] installs the compiler and the libraries too.
set_up_toolchain() {
  if has_apt; then
    local missing
    mapfile -t missing < <(missing_build_packages && missing_python_package)
    install_packages "${missing[@]}"
  elif ! in_conda && [[ ! -e $KWB_BUILD_DIR/kwb-configured ]]; then
    say "there is no apt here. Install your system's equivalents of:" \
      "$(listed_packages | cut -d ' ' -f 1 | xargs)"
  fi
  set_up_python "$@"
  set_up_laszip
  if ! is_at_least "$(cmake_version)" "$oldest_cmake"; then
    say "installing CMake with pip, in $KWB_VENV: $oldest_cmake or later is needed"
    pip_install "cmake>=$oldest_cmake"
    hash -r
  fi
}
