#!/bin/sh
# Installs MindSpore and pytest into a virtual environment, creating it if needed.
set -eu

if [ $# -ne 1 ]; then
  echo "usage: $0 VENV_DIR" >&2
  exit 2
fi
venv=$1
requirements=$(dirname "$0")/requirements.txt

# pip is tested for, not python: a venv that failed half-way has only the latter.
if [ ! -x "$venv/bin/pip" ]; then
  "${PYTHON:-python3}" -m venv "$venv"
fi
# The versions are pinned, so pip stays offline when they are already there.
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check -r "$requirements"
