#!/bin/bash
# check.sh NODES GRAPHS STACK_KIB: a chain of NODES operators, and GRAPHS graphs that each call the
# next, go through every tool, pass and printer on a small stack. The tools must be on the PATH.
set -euo pipefail
nodes=$1 graphs=$2 stack=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
failures=0

# Runs a command on the small stack, and checks its exit code.
expect() {
  local wanted=$1 status=0 start=$SECONDS
  shift
  (ulimit -s "$stack" && exec "$@") > stdout 2> stderr || status=$?
  echo "exit $status after $((SECONDS - start)) s: $*"
  if [ $status != "$wanted" ]; then
    head -20 stderr
    failures=$((failures + 1))
  fi
}

passes=$(anf-opt --list-passes | sed -n 's/^  \([A-Za-z][a-z-]*\) .*/\1/p')
[ -n "$passes" ]

# Each graph of nested-calls has three nodes.
for model in "chain $nodes" "nested-calls $((3 * graphs))"; do
  expect 0 anf-gen --shape="${model% *}" --nodes="${model#* }" -o in.mindir
  for format in dot brief text; do
    expect 0 anf-opt in.mindir --emit=$format -o printed
  done
  expect 0 anf-opt printed -o out.mindir
  cmp in.mindir out.mindir
  result=$(sed -n '/^  return %/ {s/^  return %//;s/"//g;s/ .*//;p;q}' printed)

  for pass in $passes; do
    input=in.mindir
    case $pass in
    grad)
      input=floats.anf
      sed 's/\bi32\b/f32/g; s/Bitwise[A-Za-z]*/Sub/g' printed > $input
      ;;
    extract) pass="extract{output=$result}" ;;
    rules)
      echo 'rule negate { Sub(%x, %y) => Add(%x, Neg(%y)) }' > deep.rules
      pass="rules{deep.rules}"
      ;;
    verify-form) pass="flatten-tuples,verify-form{form=flat-tuples}" ;;
    esac
    expect 0 anf-opt $input --passes="$pass" --verify-each -o out.mindir
  done
  expect 0 anf-opt in.mindir -O --check-equivalence --verify-runnable --summary --stats --remarks \
    --print-changed --time-passes -o out.mindir
  expect 0 anf-diff in.mindir out.mindir

  expect 0 anf-run in.mindir --arg=1 --arg=2
  mv stdout result
  expect 0 anf-run out.mindir --arg=1 --arg=2
  cmp stdout result
  expect 0 anf-reduce in.mindir --quiet -o out.mindir -- false
done
[ $failures = 0 ]
