"""Unrolls loops, and counts the steps of MindSpore's walk through the waits of the result."""

import re
import subprocess
import sys

TRIPS = 16
LOOP = """
graph @main(%x: f32[2]) {
  weight %w: f32[2] = [1, 2]
  weight %v: f32[2] = [3, 4]
  %r = @head(i32(0), %x, %w, %v, U) : f32[2]
  %u = UpdateState(U, %r) : U
  %a = Assign(%w, %r, %u) : f32[2]
  %b = Assign(%v, %r, UpdateState(%u, %a) : U) : f32[2]
  return @stays(%r, UpdateState(%u, %b) : U) : f32[2]
}
graph @stays(%r: f32[2], %u: U) attributes {no_inline = true} { return Depend(Neg(%r), %u) }
graph @head(%i: i32, %x: f32[2], %w: f32[2], %v: f32[2], %u: U) {
  %more = Less(%i, i32(TRIPS)) : bool
  %r = Switch(%more, Partial(@body, %i, %x, %w, %v, %u), Partial(@done, %x, %u))() : f32[2]
  return Depend(%r, UpdateState(%u, %r) : U) : f32[2]
}
graph @done(%x: f32[2], %u: U) { return Depend(%x, %u) : f32[2] }
graph @body(%i: i32, %x: f32[2], %w: f32[2], %v: f32[2], %u: U) {
  BODY
  %r = @head(Add(%i, i32(1)) : i32, %next, %w, %v, %u1) : f32[2]
  return Depend(%r, UpdateState(%u1, %r) : U) : f32[2]
}
"""
BODIES = {
    "a write": "%next = Neg(%x); %u1 = UpdateState(%u, AssignAdd(%w, %x, %u))",
    "two Loads": """%a = Load(%w, %u); %b = Load(%v, %u); %next = Add(Mul(%x, %a), %b)
                    %u1 = UpdateState(%u, MakeTuple(%a, %b))""",
    "a value that waits for itself": """%u1 = UpdateState(%u, AssignAdd(%w, %x, %u))
                                        %next = Depend(%x, MakeTuple(%x, %u1))""",
}


def longest_walk(brief):
    steps = {}
    for name, op, operands in re.findall(r"^  (%\S+) = (\w+)\((.*)\)", brief, re.MULTILINE):
        if op in ("Depend", "Load", "MakeTuple", "UpdateState"):
            walked = operands.split(", ")[op == "UpdateState" :]
            steps[name] = 1 + sum(steps.get(operand, 1) for operand in walked)
    return max(steps.values())


def main():
    for name, body in BODIES.items():
        for flag in "--flatten-switch", "-O":
            brief = subprocess.run(
                ["anf-opt", flag, "--verify-each", "--check-equivalence", "--emit=brief"],
                input=LOOP.replace("TRIPS", str(TRIPS)).replace("BODY", body),
                stdout=subprocess.PIPE,
                text=True,
                check=True,
            ).stdout
            if "Switch" in brief or longest_walk(brief) > 20 * TRIPS:
                return f"{name}, {flag}: a walk of {longest_walk(brief)} steps in\n{brief}"
    return None


if __name__ == "__main__":
    sys.exit(main())
