#!/bin/bash
# refused.sh FILE...: each tool that reads a model must exit with 1, give the same one message, and
# write nothing. Prints the messages.
for file in "$@"; do
  unset first
  for command in "anf-opt $file -O -o refused.out" "anf-run $file --random-inputs" \
    "anf-reduce $file -o refused.out -- false"; do
    message=$($command 2>&1)
    status=$?
    message=${message#"${command%% *}: error: "}
    if [ $status != 1 ] || [ -e refused.out ] || [[ $message == *"error: "* ]] ||
      [ "$message" != "${first=$message}" ]; then
      echo "$command: exit $status: $message" >&2
      exit 1
    fi
  done
  echo "$message"
done
