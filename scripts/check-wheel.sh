#!/usr/bin/env bash
# Installs the Python package into a clean environment, and runs it outside the checkout.
#
#   scripts/check-wheel.sh          a wheel built from this tree
#   scripts/check-wheel.sh SOURCE   anything else that pip installs, such as git+file://$PWD
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python3 -m venv "$scratch/env"
PATH=$scratch/env/bin:$PATH
unset PYTHONPATH

if (($# == 0)); then
    # A build folder beside build/ gives ccache the same relative paths.
    rm -rf "$root/build-wheel"
    pip wheel --quiet --no-deps --wheel-dir "$scratch" \
        --config-settings build-dir=build-wheel "$root"
    set -- "$scratch"/keymeans-*.whl
fi
pip install --quiet --no-compile "$1"

cd "$scratch"
python "$root/tests/package/installed.py"
