"""MindSpore runs what --extract, --flatten-switch and --freeze-weights leave at their limits."""

import numpy as np
import pytest

import judge

QUANTISED = 'with {extra = x"8A010E0A0C6C696E6561725F7175616E74"}'


def branch(shape):
    return f"""
        graph @main(%c: bool, %x: f32{shape}) {{
          return Switch(%c, Partial(@negate, %x), Partial(@square, %x))() : f32{shape}
        }}
        graph @negate(%v: f32{shape}) {{ return Neg(%v) : f32{shape} }}
        graph @square(%v: f32{shape}) {{ return Square(%v) : f32{shape} }}"""


def of_rank(rank):
    x = np.float32([1, 2]).reshape([1] * (rank - 1) + [2])
    return branch(list(x.shape)), ["-O"], [np.True_, x], -x


CASES = {
    "select of rank 7": of_rank(7),
    "select of rank 9": of_rank(9),
    "cut inside an arm": (
        """
        graph @main(%c: bool, %x: f32[2]) {
          weight %w: f32[2] = [10, 20]
          return Switch(%c, Partial(@deep, %x, %w, U), Partial(@same, %x))() : f32[2]
        }
        graph @deep(%v: f32[2], %bias, %u) {
          %from = Neg(%v) : f32[2]
          %to = Add(%from, Load(%bias, %u) : f32[2]) : f32[2]
          return Square(%to) : f32[2]
        }
        graph @same(%v: f32[2]) { return %v }""",
        ["--extract=input=from,output=to"],
        [np.float32([1, 2])],
        np.float32([11, 22]),
    ),
    "quantised constant": (
        f"""
        graph @main(%x: f32[2]) {{
          weight %q: i8[2] = [3, 4] {QUANTISED}
          return Mul(%x, Cast(Load(%q, U) : i8[2], 43) : f32[2]) : f32[2]
        }}""",
        ["--freeze-weights", "-O", "--strip-unused-weights"],
        [np.float32([1, 2])],
        np.float32([3, 8]),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_runs(name, anf_opt, tmp_path):
    text, flags, inputs, expected = CASES[name]
    source = tmp_path / "model.anf"
    source.write_text(text)
    outcome = judge.run(anf_opt(source, flags), [inputs])
    assert judge.difference(outcome, [judge.Result([expected], {})]) is None
