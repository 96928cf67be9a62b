#!/usr/bin/env bash
# The CPU build for other compilers and machines, from x86-64 Linux. Each takes minutes.
#
#   scripts/other-builds.sh [serial] [clang] [aarch64] [macos]
#
#   serial    with no OpenMP: runs the CPU engine's tests
#   clang     the same, and the tool gives the bits of $BUILD/bin, so run `make` first
#   aarch64   the same under qemu-user, with Debian's g++-aarch64-linux-gnu and Catch2 2
#   macos     compiles and links for Apple's ARM, with PyPI's ziglang, and runs nothing
#
# BUILD is where to build [build], JOBS the parallel jobs [one a core], and PYTHON has NumPy.
set -euo pipefail
cd "$(dirname "$0")/.."
native=${BUILD:-build} python=${PYTHON:-python3}

build() {
    cmake -S . -B "$folder" --log-level=WARNING -DKEYMEANS_WERROR=ON -DKEYMEANS_CUDA=OFF \
        -DKEYMEANS_THRUST=OFF -DKEYMEANS_MPI=OFF -DKEYMEANS_DEMOS=OFF "${@:2}"
    cmake --build "$folder" --parallel "${JOBS:-$(nproc)}" --target $1
}

# check <emulator and its options>...
check() {
    export OMP_WAIT_POLICY=passive
    "$python" tests/cpu/same_bits.py "$native/bin" "$folder/bin" "$@"
    "$@" "$folder/bin/test-cases" '~[gpu]'
    "$@" "$folder/bin/test-cpu" ${1:+'~[fork]'} # qemu 7 crashes at a thread in a forked child
}

zig_as() {
    mkdir -p "$folder"
    printf '#!/bin/sh\nexec "%s" -m ziglang %s "$@"\n' "$python" "$2" >"$folder/$1"
    chmod +x "$folder/$1"
    realpath "$folder/$1"
}

# Zig describes libSystem to the linker, but not this other library of macOS.
declare_iconv() {
    mkdir -p "$folder"
    printf '%s\n' '--- !tapi-tbd' 'tbd-version: 4' 'targets: [ arm64-macos ]' \
        'install-name: /usr/lib/libiconv.2.dylib' 'exports:' '  - targets: [ arm64-macos ]' \
        '    symbols: [ _iconv, _iconv_close, _iconv_open ]' '...' >"$folder/libiconv.tbd"
}

(($#)) || set -- serial clang aarch64 macos
checked="kmeans keymeans_cli test-cases test-cpu"
for kind in "$@"; do
    folder=$native/for-$kind
    case $kind in
    serial)
        build test-cpu -DKEYMEANS_TESTS=ON -DKEYMEANS_OPENMP=OFF
        "$folder/bin/test-cpu"
        ;;
    clang)
        CC=clang CXX=clang++ build "$checked" -DKEYMEANS_TESTS=ON
        check
        ;;
    aarch64)
        PKG_CONFIG_LIBDIR=/usr/lib/aarch64-linux-gnu/pkgconfig \
            CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ build "$checked" \
            -DKEYMEANS_TESTS=ON -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
        check qemu-aarch64 -L /usr/aarch64-linux-gnu
        ;;
    macos)
        target="-target aarch64-macos.26.0" # the first whose from_chars reads floats
        declare_iconv
        PKG_CONFIG_LIBDIR=$folder CC=$(zig_as cc "cc $target") CXX=$(zig_as c++ "c++ $target") \
            build "kmeans keymeans_cli keymeans" -DKEYMEANS_OPENMP=OFF \
            -DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_SYSTEM_PROCESSOR=arm64 \
            -DCMAKE_AR="$(zig_as ar ar)" -DCMAKE_RANLIB="$(zig_as ranlib ranlib)" \
            -DCMAKE_EXE_LINKER_FLAGS="-L$(realpath "$folder")" \
            -DCMAKE_INSTALL_NAME_TOOL=true -DCMAKE_FIND_ROOT_PATH="$folder" \
            -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}=ONLY
        ;;
    *)
        echo "other-builds.sh: '$kind' is none of serial, clang, aarch64 and macos" >&2
        exit 2
        ;;
    esac
done
