"""The commands that pip puts on the path. Apart from `anf`, so that they need not import it."""

import os
import signal
import sys

_PACKAGE = os.path.join(os.path.dirname(__file__), "anf")


def _has_python_plugin(args: list[str]) -> bool:
    flag = "load-pass-plugin"
    return any(
        arg.endswith(".py") and (arg.lstrip("-").startswith(flag + "=") or last.lstrip("-") == flag)
        for last, arg in zip(["", *args], args)
    )


def _start(tool: str) -> int:
    # Python has changed these, and a tool expects them as the shell left them.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if not _has_python_plugin(sys.argv[1:]):
        os.execv(os.path.join(_PACKAGE, "bin", tool), sys.argv)

    import ctypes

    import anf  # noqa: F401 (it teaches the library to load Python)

    # Standard output may be the model.
    sys.stdout = sys.stderr
    argv = (ctypes.c_char_p * (len(sys.argv) + 1))(*map(os.fsencode, sys.argv), None)
    main = ctypes.CDLL(os.path.join(_PACKAGE, "libexec", tool + ".so")).main
    return int(main(len(sys.argv), argv))


def diff() -> int:
    return _start("anf-diff")


def gen() -> int:
    return _start("anf-gen")


def opt() -> int:
    return _start("anf-opt")


def reduce() -> int:
    return _start("anf-reduce")


def run() -> int:
    return _start("anf-run")
