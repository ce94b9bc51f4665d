#!/bin/sh
# Installs a wheel, or a URL such as git+file:///path/to/anf-opt, into a fresh environment outside
# the checkout, and runs the README's Python example and anf-opt there.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"${PYTHON:-python3}" -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet --disable-pip-version-check "$1"
cd "$work"
cp "$root/test/models/mlp.mindir" in.mindir
sed -n '/^```python$/,/^```$/{/^```/!p}' "$root/README.md" > example.py

# With nothing else on the path, there is no compiler and no Graphviz.
env PATH="$work/venv/bin" python example.py
env PATH="$work/venv/bin" anf-diff in.mindir out.mindir
env PATH="$work/venv/bin" anf-opt --inline-partials "$root/test/models/nested_if.mindir" -o out.mindir
env PATH="$work/venv/bin" anf-diff "$root/test/models/nested_if.mindir" out.mindir

# All but the C and C++ runtimes and zlib must come from the package.
if find venv -path '*/anf/*' -type f \( -name '*.so' -o -perm -u+x \) -exec ldd {} + | grep '=>' |
  grep -vE "$work|/anf/|lib(c|m|z|gcc_s|stdc\+\+)\.so"; then
  echo "the package needs the libraries above" >&2
  exit 1
fi
