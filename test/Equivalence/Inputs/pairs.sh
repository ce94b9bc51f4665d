#!/bin/sh
# pairs.sh TEST FOLDER: splits a test into parts, and runs anf-diff on each. A part holds two
# models with a line of ==== between them, any `// FLAGS:`, and the CHECK lines for what anf-diff
# prints, which ends with its exit code.
set -eu
rm -rf "$2"
split-file "$1" "$2"
cd "$2"
for part in *; do
  sed '/^====/,$d' "$part" > "$part.1.anf"
  sed '1,/^====/d' "$part" > "$part.2.anf"
  code=0
  # shellcheck disable=SC2046
  anf-diff "$part.1.anf" "$part.2.anf" $(sed -n 's|^// FLAGS:||p' "$part") > "$part.log" 2>&1 || code=$?
  echo "exit $code" >> "$part.log"
  FileCheck "$part" < "$part.log"
done
