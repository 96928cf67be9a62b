#!/bin/sh
# Fuzzes one reader with libFuzzer under ASan and UBSan. Needs clang, and NumPy for the seeds.
#
#     tests/fuzz/run.sh text|arff|libsvm|npy|fvecs|model [SECONDS]
#
# The program, the corpus and any failing input are kept in build-fuzz/READER.
set -eu
cd "$(dirname "$0")/../.."
reader=${1:?name a reader: text, arff, libsvm, npy, fvecs or model}
folder=build-fuzz/$reader
case $reader in
text | arff | libsvm | npy | fvecs) target="tests/fuzz/table.c -DFUZZ_FORMAT=KM_FORMAT_$(echo "$reader" | tr a-z A-Z)" ;;
model) target=tests/fuzz/model.c ;;
*) echo "no such reader: $reader" >&2 && exit 2 ;;
esac

python3 tests/fuzz/seeds.py "$reader" "$folder/corpus"
flags="-g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -ffp-contract=off"
flags="$flags -D_GNU_SOURCE -DKM_BLOCK_BYTES=24 -I. -Iinclude"
# shellcheck disable=SC2086 # these variables are lists of words
{
    clang++ -std=c++17 $flags -c io/number.cpp -o "$folder/number.o"
    clang $flags $target io/*.c io/text/*.c "$folder/number.o" -o "$folder/fuzz"
}
exec "$folder/fuzz" -max_total_time="${2:-600}" -timeout=60 -max_len=2048 \
    -artifact_prefix="$folder/" "$folder/corpus"
