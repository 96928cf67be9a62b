#!/usr/bin/env bash
# Builds a manylinux wheel, with the GPU engines when nvcc is on the PATH.
#
#   scripts/wheel.sh [GPUS [FOLDER]]   GPUS is as KEYMEANS_GPUS [all]; the wheel goes to FOLDER [dist]
#
# It serves distributions no older than this one. From Python 3.12 on, it also serves every later
# Python. With no network, set PIP_NO_INDEX=1 and PIP_FIND_LINKS to a folder of the tools' wheels.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

# A build folder beside build/ gives ccache the same relative paths, and so do tools inside it.
tools=$root/build-wheel/tools
rm -rf "$root/build-wheel"
python3 -m pip install --quiet --no-compile --no-warn-conflicts --target "$tools" \
    'auditwheel>=6.4' 'nanobind>=2.5' patchelf 'scikit-build-core>=0.11'
export PYTHONPATH=$tools PATH=$tools/bin:$PATH

# The program may not remember this machine's Python.
python3 -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$scratch" "$root" \
    --config-settings build-dir=build-wheel \
    --config-settings "cmake.define.KEYMEANS_GPUS=${1:-all}" \
    --config-settings cmake.args=-DPython3_EXECUTABLE:STRING=python3
python3 -m auditwheel repair --wheel-dir "${2:-$root/dist}" "$scratch"/keymeans-*.whl
