"""Checks the programs in Inputs with our own tools. The argument is a scratch file."""

import json
import re
import subprocess
import sys

from memory_programs import CURING, KEEPING, PROGRAMS

CHECKS = ["--verify-each", "--verify-analyses", "--check-equivalence"]


def tool(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


def numbers(value):
    return [n for part in value for n in numbers(part)] if isinstance(value, list) else [value]


def fault(program, pipeline, scratch):
    done = tool("anf-opt", program.path, *pipeline.split(), *CHECKS, "-o", scratch)
    if done.returncode or done.stderr:
        return done.stderr
    ran = tool("anf-run", scratch, *(f"--arg={arg}" for arg in program.args), "--json")
    if ran.returncode or numbers(json.loads(ran.stdout)) != numbers(program.result):
        return f"gives {ran.stdout}{ran.stderr}"
    verdict = tool("anf-opt", scratch, "--verify-runnable", "--emit=brief")
    if program.mindspore == "right" or pipeline in CURING:
        if verdict.returncode:
            return verdict.stderr
    elif not pipeline and not verdict.returncode:
        return "--verify-runnable accepts it"
    is_pure = not re.search(r"Inplace|Assign|View|Load|UpdateState|Depend|\bU\b", verdict.stdout)
    if pipeline in CURING and is_pure != program.is_pure:
        return f"becomes\n{verdict.stdout}"
    return None


def main():
    faults = [
        f"{program.path.name} {pipeline}: {text}"
        for program in PROGRAMS
        for pipeline in ["", *KEEPING, *CURING]
        if (text := fault(program, pipeline, sys.argv[1]))
    ]
    return "\n".join(faults) or (None if PROGRAMS else "there are no programs")


if __name__ == "__main__":
    sys.exit(main())
