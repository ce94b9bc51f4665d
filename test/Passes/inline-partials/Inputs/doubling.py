"""Prints a chain of graphs in which each calls the next twice, through a Partial."""

import sys

depth = int(sys.argv[1])
for i in range(depth):
    print(f"graph @g{i}(%x: f32) {{ %p = Partial(@g{i + 1}); return %p(%p(%x)) }}")
print(f"graph @g{depth}(%x: f32) {{ return Add(%x, f32(1)) }}")
