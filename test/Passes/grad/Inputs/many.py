"""Prints a model in which each of many graphs uses another value: many.py KIND COUNT.

The inputs are x and n, and the value or weight number i is i + 1.
"""

import sys

kind, count = sys.argv[1], int(sys.argv[2])
print("graph @main(%x: f32, %n: i32) {")
if kind != "bound-arms":
    for i in range(count):
        print(f"  weight %w{i}: f32 = [{i + 1}]")
if kind.endswith("arms"):
    # The result is the value number n, times x squared.
    arms = [
        f"Partial(@times, Mul(%x, f32({i + 1})))" if kind == "bound-arms" else f"@g{i}"
        for i in range(count)
    ]
    print(f"  %arm = switch_layer(%n, MakeTuple({', '.join(arms)}))\n  return %arm(%x) }}")
    if kind == "bound-arms":
        print("graph @times(%a, %v) { return Mul(%a, %v) }")
    else:
        for i in range(count):
            print(f"graph @g{i}(%v) {{ return Mul(Mul(Load(%w{i}, U), %v), %v) }}")
    sys.exit()

# The result is x times a sum of weights, plus x if it leaves early.
print("  return @g0(%x, %x, %n) }")
for i in range(count):
    step = f"Add(%sum, Mul(Load(%w{i}, U), %v))"
    print(f"graph @g{i}(%sum, %v, %k) {{")
    if kind == "calls":
        # All of them.
        print(f"  return @g{i + 1}({step}, %v, %k) }}")
    elif kind == "nested-ifs":
        # The first n + 1.
        print(f"  %next = Switch(Greater(%k, i32({i})), @g{i + 1}, @exit{i})")
        print(f"  return %next({step}, %v, %k) }}")
        print(f"graph @exit{i}(%sum, %v, %k) {{ return %sum }}")
    else:
        # The first n. Both arms go on to the next graph, as in an export.
        print(f"  %arm = Switch(Greater(%k, i32({i})), @take{i}, @skip{i})")
        print("  return %arm(%sum, %v, %k) }")
        print(f"graph @take{i}(%sum, %v, %k) {{ return @g{i + 1}({step}, %v, %k) }}")
        print(f"graph @skip{i}(%sum, %v, %k) {{ return @g{i + 1}(%sum, %v, %k) }}")
print(f"graph @g{count}(%sum, %v, %k) {{ return Sub(%sum, %v) }}")
