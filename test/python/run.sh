#!/bin/sh
# Builds the wheel, audits it, and tests it: by itself in a fresh environment, and then beside
# MindSpore and ONNX in $ANF_VENV. It compiles in build/, so it reuses what is there. The arguments
# go to pytest.
set -eu
cd "$(dirname "$0")/../.."
venv=${ANF_VENV:-$PWD/build/venv}
export PIP_DISABLE_PIP_VERSION_CHECK=1

test/mindspore/install.sh "$venv"
"$venv/bin/pip" install --quiet -r test/python/requirements.txt
rm -rf build/wheel
"$venv/bin/pip" wheel --quiet --no-deps --no-build-isolation --config-settings=build-dir=build \
  --wheel-dir build/wheel .
PATH="$venv/bin:$PATH" "$venv/bin/auditwheel" repair --wheel-dir build/wheel/audited build/wheel/*.whl

test/python/check-install.sh build/wheel/audited/*.whl
"$venv/bin/pip" install --quiet --no-deps --force-reinstall build/wheel/audited/*.whl
"$venv/bin/python" -m pytest --quiet test/python "$@"
