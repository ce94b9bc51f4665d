"""patch.py INPUT OUTPUT OLD NEW: copies a file, with some bytes replaced by as many others."""

import sys
from pathlib import Path

source, target, old, new = sys.argv[1:]
data = Path(source).read_bytes()
assert len(old) == len(new) and old.encode() in data
Path(target).write_bytes(data.replace(old.encode(), new.encode()))
