#!/bin/sh
# Installs MindSpore into $ANF_VENV, and has it judge the tools in build/bin. The arguments go to
# pytest.
set -eu
cd "$(dirname "$0")"

venv=${ANF_VENV:-../../build/venv}
./install.sh "$venv"
exec "$venv/bin/python" -m pytest --quiet "$@"
