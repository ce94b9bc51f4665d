"""Runs a command on a terminal, and prints what it wrote there, with <ERASE> for erasing a line."""

import os
import pty
import sys

written = []


child, terminal = pty.fork()
if child == 0:
    os.execvpe(sys.argv[1], sys.argv[1:], {"TERM": "unknown", **os.environ})
try:
    while chunk := os.read(terminal, 65536):
        written.append(chunk)
except OSError:  # Linux ends a terminal's output with EIO.
    pass
text = b"".join(written).replace(b"\r\x1b[K", b"\n<ERASE>").replace(b"\r\n", b"\n")
sys.stdout.buffer.write(text)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
