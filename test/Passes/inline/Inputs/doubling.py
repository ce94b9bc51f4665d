"""Prints a model of N graphs that each call the next twice, and so adds 2^N to its input."""

import sys

depth = int(sys.argv[1])
print("graph @main(%x: f32) { return @g0(%x) }")
for level in range(depth):
    print(f"graph @g{level}(%x: f32) {{ return @g{level + 1}(@g{level + 1}(%x)) }}")
print(f"graph @g{depth}(%x: f32) {{ return Add(%x, f32(1)) }}")
