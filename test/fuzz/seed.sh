#!/bin/bash
# seed.sh FOLDER [TEXT...]: fills FOLDER/TARGET with inputs for each target, from the exports and
# any more .anf files. The tools must be on the PATH.
set -euo pipefail
tests=$(cd "$(dirname "$0")/.." && pwd)
texts=$(realpath "$tests/Text/Inputs/everything.anf" "${@:2}")
mkdir -p "$1" && cd "$1"
mkdir -p mindir text dot npy pipeline optimize

# Small inputs run fast, and hold all that the large ones do.
for model in $(cd "$tests/models" && find . -name '*.mindir' -size -12k); do
  cp "$tests/models/$model" mindir
  anf-opt "mindir/$model" -o "text/$model.anf"
done
while read -r text; do
  name=$(tr / - <<< "${text#"$tests"/}")
  # Some tests hold several models, or a bad one.
  if anf-opt "$text" -o "mindir/$name.mindir" 2> /dev/null; then
    sed '/^ *\/\//d' "$text" > "text/$name"
  fi
done <<< "$texts"
for seed in $(seq 20); do
  anf-gen --random --seed="$seed" --nodes=40 --emit=brief -o "text/random-$seed.anf"
done
cp mindir/* text/* optimize
cp "$tests"/Dot/Inputs/*.dot dot
python3 "$tests/Dot/Inputs/values.py" > dot/values.dot

for array in "$tests"/models/{dynamic_batch,if_else,switch_layer,tuple_result}/*.npy; do
  name=$(tr / - <<< "${array#"$tests"/models/}")
  cp "$array" "npy/$name"
  LC_ALL=C sed "1s/False/True /" "$array" > "npy/fortran-$name"
done
echo -n 'O' > pipeline/named
echo -n 'inline{threshold=4 budget=50},fixpoint{max=8}(cse, fixpoint(fold), dce)' > pipeline/nested
echo -n "extract{input='a b', output=\"c,d\"},infer-shapes{input=x:f32[4,?] no-clone}" > pipeline/quoted
anf-opt --list-passes | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p' | paste -sd, > pipeline/all
