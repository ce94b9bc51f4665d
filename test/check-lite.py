"""check-lite.py ANF_OPT FLAGS MODEL...: has MindSpore Lite convert and run each model, before and
after anf-opt, and compares. It needs Python 3.7 with mindspore-lite==2.0.0 (docs/mindspore-lite.md).
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

TIMEOUT_SECONDS = 60


def convert_and_run(model, prefix):
    """Leaves prefix.ms if the model converts, and prefix.npz if it also runs."""
    import mindspore_lite as lite

    converter = lite.Converter()
    converter.save_type = lite.ModelType.MINDIR_LITE
    converter.convert(lite.FmkType.MINDIR, model, prefix)
    runner = lite.Model()
    runner.build_from_file(prefix + ".ms", lite.ModelType.MINDIR_LITE)
    inputs = runner.get_inputs()
    random = np.random.RandomState(0)
    for tensor in inputs:
        dtype = tensor.get_data_to_numpy().dtype
        tensor.set_data_from_numpy(np.asarray(random.uniform(0, 8, tensor.shape), dtype))
    np.savez(prefix, *[tensor.get_data_to_numpy() for tensor in runner.predict(inputs)])


def outcome(model, prefix):
    """Whether it converts, and its outputs if it runs. Lite may crash, hence the child process."""
    command = ["timeout", str(TIMEOUT_SECONDS), sys.executable, __file__, "--child", model, prefix]
    subprocess.run(command, capture_output=True, check=False)
    arrays = Path(prefix + ".npz")
    return Path(prefix + ".ms").exists(), list(np.load(arrays).values()) if arrays.exists() else []


def judge(tool, flags, model, folder):
    """A verdict, and whether it is a failure of ours."""
    source, output = f"{folder}/before.mindir", f"{folder}/after.mindir"
    subprocess.run([tool, model, "-o", source], check=True)
    subprocess.run([tool, model, *flags.split(), "-o", output], check=True)
    converts, expected = outcome(source, f"{folder}/before")
    if not converts:
        return "the original does not convert", False
    converts, actual = outcome(output, f"{folder}/after")
    state = "unchanged" if Path(source).read_bytes() == Path(output).read_bytes() else "changed"
    if not converts:
        return f"{state}, DOES NOT CONVERT", True
    if not expected:
        return f"{state}, converts; the original does not run", False
    agrees = len(actual) == len(expected) and all(
        actual[k].shape == want.shape and np.allclose(actual[k], want, rtol=1e-4, atol=1e-5)
        for k, want in enumerate(expected)
    )
    return f"{state}, converts and {'agrees' if agrees else 'DISAGREES'}", not agrees


def main():
    if sys.argv[1] == "--child":
        return convert_and_run(*sys.argv[2:])
    tool, flags, *models = sys.argv[1:]
    # Were it missing, every original would merely seem not to convert.
    subprocess.run([sys.executable, "-c", "import mindspore_lite"], check=True)
    failed = False
    for model in models:
        with tempfile.TemporaryDirectory() as folder:
            verdict, is_failure = judge(tool, flags, model, folder)
        print(f"{Path(model).name}: {verdict}", flush=True)
        failed |= is_failure
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
