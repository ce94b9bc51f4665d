"""Runs the before-and-after examples in the given Markdown files.

An example is an `anf` block, a line "`anf-opt FLAGS` gives:", and a second `anf` block. With
--update, the second block is rewritten instead of checked.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

BLOCK = r"(?:(?!```).*\n)*"
EXAMPLE = re.compile(
    rf"```anf\n(?P<before>{BLOCK})```\s+`(?P<command>anf-opt[^`]*)` gives:\s+"
    rf"```anf\n(?P<after>{BLOCK})```"
)


def main():
    update = "--update" in sys.argv
    failed = False
    for path in (Path(name) for name in sys.argv[1:] if name != "--update"):
        text = path.read_text()
        examples = list(EXAMPLE.finditer(text))
        if not examples:
            print(f"{path}: no example")
            failed = True
        for example in reversed(examples):
            command = shlex.split(example["command"])
            done = subprocess.run(
                command,
                input=example["before"],
                cwd=path.parent,
                capture_output=True,
                text=True,
                check=False,
            )
            if update and done.returncode == 0:
                text = text[: example.start("after")] + done.stdout + text[example.end("after") :]
                path.write_text(text)
            elif done.returncode != 0 or done.stdout != example["after"]:
                print(f"{path}: `{example['command']}` gives:\n{done.stdout}{done.stderr}")
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
