"""follow_tutorial.py PAGE [--update]: does what the tutorial says, in the current folder.

A listing must be the file that was last linked to. All `sh` and `console` blocks run in one shell,
and a `console` block must show what its commands print. With --update, the page is rewritten
instead of checked.
"""

import difflib
import re
import shlex
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SEPARATOR = "--- end of block ---\n"


def script_for(language, body):
    if language == "sh":
        return f"{{\n{body}}} >&2\n"
    commands = [line[2:] for line in body.splitlines() if line.startswith("$ ")]
    shown = "".join(f"echo {shlex.quote('$ ' + line)}\n{{ {line}; }} 2>&1\n" for line in commands)
    return f"{shown}echo {SEPARATOR}"


def main():
    page = Path(sys.argv[1])
    text = page.read_text()
    script = "".join(
        script_for(language, body)
        for language, body in BLOCK.findall(text)
        if language in ("sh", "console")
    )
    done = subprocess.run(["sh", "-euc", script], stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0 or SEPARATOR not in done.stdout:
        sys.exit(f"{done.stdout}{page}: a command failed")
    transcripts = iter(done.stdout.split(SEPARATOR))

    def true_block(block):
        language, body = block.groups()
        if language == "console":
            body = next(transcripts)
        elif language != "sh":
            link = re.findall(r"\]\((examples/.*?)\)", text[: block.start()])[-1]
            body = (page.parent / link).read_text()
        return f"```{language}\n{body}```"

    truth = BLOCK.sub(true_block, text)
    if "--update" in sys.argv:
        page.write_text(truth)
    elif truth != text:
        lines = difflib.unified_diff(text.splitlines(), truth.splitlines(), lineterm="")
        sys.exit("\n".join([f"{page} is out of date:", *lines]))


if __name__ == "__main__":
    main()
