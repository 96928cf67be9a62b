#!/usr/bin/env bash
# Every linter on every file, tests included; mypy leaves the tests out. `make lint` runs it.
#
#   scripts/lint.sh <configured build folder> <python> <jobs> [commit]
#
# With a commit, clang-tidy reads only what has changed since then.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
build=$1 python=$2 jobs=$3 since=${4:-}

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

changed() {
    if [[ -n $since ]] && git diff --quiet "$since" -- '*.clang-tidy'; then
        git diff --name-only "$since" -- "$@" && git ls-files --others --exclude-standard -- "$@"
    else
        files "$@"
    fi
}

# clang-tidy cannot parse a current CUDA toolkit. It sees the Thrust sources through the wrappers
# of their CPU build, and leaves the kernels to nvcc's warnings.
thrust_wrappers() {
    local wrapper source news
    grep -o "\"file\": \"$(realpath "$build")/.*\.cpp\"" "$build/compile_commands.json" |
        cut -d'"' -f4 | while read -r wrapper; do
        source=$(cut -d'"' -f2 "$wrapper")
        case $source in
        pipeline/*) news=$(changed "$source" ops/thrust) ;;
        *) news=$(changed "${source%%/*}" ops/thrust/system.hpp) ;;
        esac
        [[ -z $news ]] || echo "$wrapper"
    done
}

# The changed files, and for each changed header one source that reaches it.
reached() {
    local file users
    changed . |
        while read -r file; do
            for _ in 1 2 3 4; do
                [[ $file == *.h || $file == *.hpp ]] || break
                users=$(git grep -lF "include \"$file\"" -- '*.c' '*.cpp' ||
                    git grep -lF "include \"$file\"" -- '*.h' '*.hpp')
                file=$(grep -xF "${file%.*}.c" <<<"$users" || head -1 <<<"$users")
            done
            echo "$file"
        done
}

sources() { files "$@" | grep -xF -f <(reached) || true; }

# CMake omits the standard where it is GCC's default, which may not be clang's. The check of
# by-value parameters spends 20 s a file inside Thrust's own templates. The analyzer's usual
# budget of paths would go on the same inlined reader in every function.
tidy() {
    local standard=--extra-arg=-std=gnu++17 commands=$build/tidy
    mkdir -p "$commands" # clang cannot read GCC's precompiled headers
    sed 's/ -include [^ ]*cmake_pch.hxx//' "$build/compile_commands.json" \
        >"$commands/compile_commands.json"
    {
        thrust_wrappers | sed "s/.*/$standard --checks=-performance-unnecessary-value-param '&'/"
        sources '*.cpp' | sed "s/.*/$standard '&'/"
        sources '*.c'
        for flags in '-DKM_WIDTH=4 -mno-avx' '-DKM_WIDTH=16 -mavx512bw -mavx512dq -mavx512vl'; do
            sources ops/cpu/passes.c | sed "s/^/-UKM_WIDTH $flags /; s/\(^\| \)-/&-extra-arg=-/g"
        done # the other builds' vectors
    } | xargs -r -P "$jobs" -L 1 clang-tidy -p "$commands" --quiet \
        --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics \
        --extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=25000}
}

format() {
    files '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs clang-format --dry-run --Werror
}

types() {
    files '*.py' '*.pyi' ':!tests' | xargs "$python" -m mypy
}

# The C files that call the CUDA runtime, against PyPI's headers, which are newer than a toolkit's.
cuda_headers() {
    local folder
    folder=$("$python" -c 'from importlib.metadata import files
print(next(f for f in files("nvidia-cuda-runtime") if f.name == "cuda.h").locate().parent)') &&
        git grep -lE 'include .(cuda_runtime|ops/cuda/|.*mock_runtime)' -- '*.c' ':!*cusolver.c' |
        xargs cc -fsyntax-only -Wall -Wextra -Wshadow -Wstrict-prototypes -Werror -I. -Iinclude \
            -isystem "$folder" -D_GNU_SOURCE -DKM_HAVE_CUDA -DDEMO_HAVE_CUDA -fopenmp
}

failed=()
check() {
    echo "lint: $1"
    "${@:2}" || failed+=("$1")
}

check clang-format format
check "ruff check" "$python" -m ruff check --quiet
check "ruff format" "$python" -m ruff format --quiet --diff
check mypy types
check "newest CUDA headers" cuda_headers
check clang-tidy tidy

if ((${#failed[@]})); then
    echo "lint: failed: ${failed[*]}" >&2
    exit 1
fi
