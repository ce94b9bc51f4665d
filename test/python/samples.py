"""Models and helpers that the package's tests share."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODELS = ROOT / "test" / "models"

DENSE = """
graph @main(%x: f32[1,2]) -> f32[1,3] {
  weight %w: f32[3,2] = [1, 0, 0, 1, -1, 1]
  %t = Transpose(%w, (1, 0)) : f32[2,3]
  %h = MatMul(%x, %t, false, false) : f32[1,3]
  %r = ReLU(%h) : f32[1,3]
  %y = Mul(%r, %r) : f32[1,3]
  return %y
}
"""

CALLS = """
graph @main(%x: f32, %c: bool) -> f32 {
  %a = @twice(%x) : f32
  %s = Switch(%c, @twice, @shifted)
  %b = %s(%a) : f32
  return %b
}
graph @twice(%v: f32) -> f32 { %d = Add(%v, %v) : f32; return %d }
graph @shifted(%v: f32) -> f32 { %d = Sub(%v, %x) : f32; return %d }
"""

ENDLESS = """
graph @main(%x: f32) { %r = @spin(%x); return %r }
graph @spin(%v: f32) { %n = Neg(%v); %r = @spin(%n); return %r }
"""


def only(model, op):
    (node,) = model.nodes(op)
    return node


def python(source, *args):
    """Runs a program in a process of its own."""
    command = [sys.executable, "-c", source, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


def tool(name, *args, cwd=None):
    """Runs a command that pip installed."""
    command = [Path(sys.executable).parent / name, *args]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)
