"""Prints a model that is hard on shape inference: chains.py KIND LENGTH."""

import sys

kind, length = sys.argv[1], int(sys.argv[2])
print("graph @main(%x: f32[1], %c: bool) { return @g0(%x, 1, %c) }")
for i in range(length):
    print(f"graph @g{i}(%v{i}, %n, %c) {{")
    if kind == "signatures":
        # Each graph has twice the signatures of the one before.
        print(f"  %m = ScalarMul(%n, 2); %a = @g{i + 1}(%v{i}, %m, %c)")
        print(f"  return @g{i + 1}(%a, ScalarAdd(%m, 1), %c) }}")
    elif kind == "loops":
        # Each loop widens what it hands to the next, as in an export.
        print(f"  %next = Switch(%c, @g{i + 1}, @body{i}); return %next(%v{i}, %n, %c) }}")
        print(
            f"graph @body{i}(%v, %n, %c) {{ return @g{i}(Tile(%v, (2,)), ScalarAdd(%n, 1), %c) }}"
        )
    else:
        # Each graph is nested in the one before, and captures from the outermost.
        print(f"  return @g{i + 1}(Add(Add(%v0, %v{max(i - 1, 0)}), %v{i}), %n, %c) }}")
print(f"graph @g{length}(%v, %n, %c) {{ return Neg(%v) }}")
