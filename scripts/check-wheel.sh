#!/usr/bin/env bash
# Installs the Python package into a clean environment, and runs it outside the checkout.
#
#   scripts/check-wheel.sh                     the wheel of scripts/wheel.sh, with no compiler at hand
#   scripts/check-wheel.sh SOURCE              anything else that pip installs, as git+file://$PWD
#   scripts/check-wheel.sh SOURCE PACKAGE...   in one process with those too: torch, faiss-cpu
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH

if (($# == 0)); then
    "$root/scripts/wheel.sh" found "$scratch"
    set -- "$scratch"/keymeans-*manylinux*.whl
fi

python3 -m venv "$scratch/env"
path=$scratch/env/bin
[[ $1 == *.whl ]] || path+=:$PATH
PATH=$path pip install --quiet --no-compile "$@"

cd "$scratch"
PATH=$path python "$root/tests/package/installed.py"
(($# == 1)) || PATH=$path python "$root/tests/package/together.py"
