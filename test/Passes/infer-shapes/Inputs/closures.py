"""Prints a model in which many closures pass through one loop: closures.py COUNT."""

import sys

count = int(sys.argv[1])
print("graph @main(%x: f32[2], %c: bool) { return @apply(@f0, %x, %c) }")
print("graph @apply(%f, %v, %c) { %next = Switch(%c, @again, @done); return %next(%f, %v, %c) }")
print("graph @done(%f, %v, %c) { %r = %f(%v); return %r }")
print("graph @again(%f, %v0, %c) {")
for i in range(1, count):
    print(f"  %v{i} = @apply(@f{i}, %v0, %c)")
print(f"  return AddN(MakeTuple({', '.join(f'%v{i}' for i in range(count))})) }}")
for i in range(count):
    print(f"graph @f{i}(%v: f32[2]) {{ %last{i} = Neg(%v); return %last{i} }}")
