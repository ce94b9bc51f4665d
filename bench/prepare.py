#!/usr/bin/env python3
"""Makes what compare.py finds in its cache: real exports, and a build of the release.

Run it once, with a Python that has bench/zoo/requirements.txt. It takes about 15 minutes,
and 9 GB of memory.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from harness import Caps, Failure, half_of_memory, run

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "anf-opt"
RELEASE = "9790cdc"
ZOO_MODELS = ["resnet50", "mobilenet_v3_small_100", "swin_tiny", "unet", "gpt2"]

# These are within the cache.
RELEASE_TOOLS = Path(RELEASE, "build", "bin")
TRAINING_STEPS = {layers: Path(f"dumps/training-{layers}.mindir") for layers in (4, 40, 400)}
WRITES = Path("dumps/writes-200.mindir")
ZOO = Path("zoo")


def export(path: Path, *flags: str) -> None:
    if path.exists():
        return
    print(f"Exporting {path}", flush=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        made = Path(scratch, path.name)
        command = [sys.executable, ROOT / "bench" / "export_deep.py", made, *flags]
        run(["env", "-C", scratch, *map(str, command)], Caps(1200, half_of_memory()))
        made.rename(path)


def build_release(cache: Path) -> None:
    print(f"Building {RELEASE}", flush=True)
    source = cache / RELEASE
    if not source.exists():
        run(["git", "clone", "--no-checkout", ROOT, source])
    run(["git", "-C", source, "checkout", RELEASE])
    run([source / "test" / "build.sh", "anf-opt"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=CACHE, help="default: %(default)s")
    cache = parser.parse_args().cache.resolve()
    try:
        build_release(cache)
        for layers, path in TRAINING_STEPS.items():
            export(cache / path, f"--layers={layers}")
        export(cache / WRITES, "--layers=200", "--writes")
        print("Exporting the zoo", flush=True)
        zoo = ROOT / "bench" / "zoo" / "export_zoo.py"
        run([sys.executable, zoo, "--cache", cache / ZOO, *ZOO_MODELS])
    except (Failure, OSError) as failure:
        print(f"prepare.py: {failure}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
