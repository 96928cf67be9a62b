#!/usr/bin/env bash
# Installs what is missing on Debian or Ubuntu, and says so. With nothing missing it needs neither
# root nor a network.
#
#   scripts/setup.sh build   a compiler, CMake, and Thrust when there is no CUDA toolkit
#   scripts/setup.sh test    also what the tests, the demos and the Python package need
#   scripts/setup.sh lint    also the linters
#
# Python packages go into the active virtual environment, or else into .venv.
set -euo pipefail
cd "$(dirname "$0")/.."

level=${1:-}
[[ $level =~ ^(build|test|lint)$ ]] || { echo "usage: $0 build|test|lint" >&2; exit 2; }

say() { echo "setup: $*"; }
die() { say "$*" >&2; exit 1; }
program() { command -v "$1"; }
header() { echo "#if !__has_include(<$1>)"$'\n#error\n#endif' | c++ -x c++ -E -; }

missing=()

# need <package> <command that succeeds when it is there>...
need() {
    "${@:2}" >/dev/null 2>&1 || missing+=("$1")
}

install_from_apt() {
    ((${#missing[@]})) || return 0
    program apt-get >/dev/null || die "please install your system's equivalents of: ${missing[*]}"
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    if ((EUID != 0)); then
        program sudo >/dev/null || die "please run as root: apt-get install ${missing[*]}"
        as_root=(sudo "${as_root[@]}")
    fi
    say "installing with apt-get: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
    missing=()
}

install_from_pip() {
    ((${#missing[@]})) || return 0
    if [[ $python == python3 && -z ${VIRTUAL_ENV:-} ]]; then
        say "creating .venv"
        python3 -m venv --system-site-packages .venv
        python=.venv/bin/python
    fi
    say "installing with $python -m pip: ${missing[*]}"
    "$python" -m pip install --quiet --no-compile "${missing[@]}"
}

# python_package <requirement>, as in "name" or "name>=1.2"
python_package() {
    "$python" - "$1" <<'EOF'
import importlib.metadata, re, sys
name, _, floor = sys.argv[1].partition(">=")
numbers = lambda version: [int(n) for n in re.findall(r"\d+", version)]
sys.exit(numbers(importlib.metadata.version(name)) < numbers(floor))
EOF
}

need build-essential program c++
need cmake program cmake
program nvcc >/dev/null || ! program apt-get >/dev/null || need libthrust-dev header thrust/version.h
if [[ $level != build ]]; then
    header catch2/catch_test_macros.hpp >/dev/null 2>&1 || need catch2 header catch2/catch.hpp
    need ccache program ccache
    # Ubuntu has Chromium only as a snap, so the browser's test is skipped there.
    ! grep -qx ID=debian /etc/os-release || need chromium program chromium
    need file program file
    need git program git
    need libjpeg-dev header jpeglib.h
    need libnlopt-dev header nlopt.h
    need libopenmpi-dev program mpicc
    need libpng-dev header png.h
    need ninja-build program ninja
    need openmpi-bin program mpiexec
    need pkg-config program pkg-config
    need python3-dev python3 -c \
        'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")'
    need python3-venv python3 -c 'import ensurepip'
    need zlib1g-dev header zlib.h
fi
if [[ $level == lint ]]; then
    need clang-format program clang-format
    need clang-tidy program clang-tidy
    need libomp-dev compgen -G '/usr/lib/llvm-*/lib/clang/*/include/omp.h'
fi
install_from_apt
[[ $level != build ]] || exit 0

python=python3
[[ -n ${VIRTUAL_ENV:-} || ! -x .venv/bin/python ]] || python=.venv/bin/python
packages=(faiss-cpu iminuit matplotlib ml_dtypes 'nanobind>=2.5' 'numpy>=1.24'
          nvidia-cuda-cccl 'openpyxl>=3.1' pandas pillow 'pyarrow>=14' 'pytest>=7'
          'scikit-learn>=1.6' scipy)
[[ $level != lint ]] || packages+=(mypy nvidia-cuda-crt 'nvidia-cuda-runtime>=13.5' ruff)
for package in "${packages[@]}"; do
    need "$package" python_package "$package"
done
install_from_pip
