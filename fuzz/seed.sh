#!/bin/sh
# Fills fuzz/corpus from the repository's own small files. The argument is a minicuda binary, to print IR with.
set -eu
minicuda=$(realpath "$(command -v "$1")")
cd "$(dirname "$0")/.."
mkdir -p fuzz/corpus/source fuzz/corpus/ir fuzz/corpus/launch

git ls-files '*.cu' '*.simt' | while read -r file; do
    name=$(echo "$file" | tr / -)
    case $file in
    *.cu) cp "$file" "fuzz/corpus/source/$name" ;;
    *.simt) cp "$file" "fuzz/corpus/ir/$name" ;;
    esac
    if [ "$(wc -c <"$file")" -lt 800 ]; then
        "$minicuda" ir -O0 "$file" >"fuzz/corpus/ir/$name.O0" 2>/dev/null || true
        "$minicuda" ir --emit json "$file" >"fuzz/corpus/ir/$name.json" 2>/dev/null || true
    fi
done
git grep -h '^// launch: ' | cut -c12- | sort -u | split -l 1 -a 3 - fuzz/corpus/launch/seed-
find fuzz/corpus -type f \( -empty -o -size +8k \) -delete
