#!/bin/sh
# Packs what the lab's submit file runs, the report and the Lloyd lessons. SUBMISSION.md becomes the
# archive's README.md. The build leaves out the parts that are not there.
# usage: scripts/submission.sh [ARCHIVE]     the default is dist/kmeans-submission.tar.gz
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
archive=$(realpath -m "${1:-$root/dist/kmeans-submission.tar.gz}")
mkdir -p "$(dirname "$archive")"
trap 'rm -f "$archive.partial"' EXIT

cd "$root"
tar --create --gzip --file "$archive.partial" --sort=name --owner=0 --group=0 --numeric-owner \
    --transform='s|^SUBMISSION.md$|README.md|' \
    --exclude=cmake/testing.cmake --exclude=cmake/gpu_demos.cmake --exclude='cli/kmeans/grade.*' \
    --exclude=cmake/package.cmake --exclude='cmake/keymeans*' --exclude='cmake/darwin.*' \
    --exclude=ops/cpu --exclude=extras --exclude=include/keymeans_mpi.h \
    SUBMISSION.md submit Makefile CMakeLists.txt LICENSE cmake \
    include core host_ref ops pipeline cli/CMakeLists.txt cli/kmeans \
    io/CMakeLists.txt io/args.* io/error.* io/escape.* io/file.* io/lab.* io/number.* \
    docs/lab-report.md docs/images/lab-*.svg \
    demos/lessons/[37]_*.cu
mv "$archive.partial" "$archive"
echo "$archive"
