// Operators that add a border to a tensor, of a constant or of its own elements.
#include "../OptionForms.h"
#include "Common.h"
#include "Formulas.h"

namespace anf::ops {

static Result padWith(const OpCall &call, const Tensor &input, Dims padding, const Literal &value) {
  ANF_TRY(shape, paddedShape(input.shape(), padding));
  ANF_TRY(padded, filledTensor(call, input.dtype(), shape, value));
  SmallVector<Span> from, to;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t before = padding[2 * axis];
    int64_t cropped = std::max<int64_t>(-before, 0);
    int64_t start = std::max<int64_t>(before, 0);
    int64_t kept = std::min(input.shape()[axis] - cropped, shape[axis] - start);
    if (kept <= 0)
      return Literal::tensor(padded);
    from.push_back({cropped, kept, 1});
    to.push_back({start, kept, 1});
  }
  Buffer result(padded);
  putSpans(result, to, takeSpans(input, from));
  return Literal::tensor(result.tensor());
}

/// The modes are those of PadV3, and MirrorPad's "symmetric", which repeats the edge.
static Result padWithItself(const OpCall &call, Tensor input, Dims padding, StringRef mode) {
  ANF_TRY(shape, paddedShape(input.shape(), padding));
  ANF_CHECK(call.checkedCount(shape).takeError());
  bool repeatsEdge = mode.equals_insensitive("symmetric");
  bool reflects = repeatsEdge || mode.equals_insensitive("reflect");
  if (!reflects && mode != "edge" && mode != "circular")
    return makeError("'mode' cannot be '" + mode + "'");
  for (unsigned axis = 0; axis < shape.size(); ++axis) {
    int64_t size = input.shape()[axis], before = padding[2 * axis];
    int64_t widest = std::max(before, padding[2 * axis + 1]);
    if (widest > 0 && (size == 0 || (mode != "edge" && widest > size - (reflects && !repeatsEdge))))
      return makeError("cannot pad " + Twine(size) + " elements by " + Twine(widest));
    Offsets sources;
    for (int64_t place = -before; place < shape[axis] - before; ++place) {
      int64_t mirrored = place < 0       ? -place - repeatsEdge
                         : place >= size ? 2 * size - 2 - place + repeatsEdge
                                         : place;
      sources.push_back(reflects         ? mirrored
                        : mode == "edge" ? std::clamp<int64_t>(place, 0, size - 1)
                                         : (place + size) % size);
    }
    if (before != 0 || shape[axis] != size)
      input = takeAlong(input, axis, sources);
  }
  return Literal::tensor(input);
}

static Expected<Shape> readPaddingPairs(const OpCall &call) {
  ANF_TRY(pairs, call.option("paddings"));
  Shape padding;
  if (const Tensor *table = pairs.asTensor();
      table && isInteger(table->dtype()) && !llvm::errorToBool(table->checkSize()))
    llvm::append_range(padding, readIntegers(*table));
  for (const Literal &pair : pairs.elements()) {
    std::optional<Shape> amounts = integersIn(pair);
    if (!amounts || amounts->size() != 2)
      return makeError("'paddings' must hold pairs of integers");
    llvm::append_range(padding, *amounts);
  }
  return padding;
}

static Result pad(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(padding, readPaddingPairs(call));
  return padWith(call, input, padding, Literal::integer(0));
}

static Result mirrorPad(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(padding, readPaddingPairs(call));
  ANF_TRY(mode, call.option("mode"));
  return padWithItself(call, input, padding, mode.text());
}

/// The pairs of amounts start from the last dimension.
static Expected<Shape> readPaddingFromLast(const OpCall &call, size_t rank) {
  ANF_TRY(amounts, call.integers("paddings"));
  Shape padding(2 * rank, 0);
  if (amounts.size() % 2 != 0 || amounts.size() > padding.size())
    return makeError("'paddings' must hold at most one pair for each dimension");
  for (size_t index = 0; index < amounts.size(); ++index)
    padding[(padding.size() - 1 - index) ^ 1] = amounts[index];
  return padding;
}

static Result padFromLast(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(value, call.option("value"));
  ANF_TRY(mode, call.option("mode"));
  ANF_TRY(isPaired, call.flag("paddings_contiguous"));
  if (!isPaired)
    return makeError("only contiguous paddings are supported");
  ANF_TRY(padding, readPaddingFromLast(call, input.shape().size()));
  if (mode.asString() != "constant")
    return padWithItself(call, input, padding, mode.text());
  return padWith(call, input, padding, value.isNone() ? Literal::integer(0) : value);
}

//===--- Shape rules --------------------------------------------------------------------===//

static Expected<Shape> padShape(ShapeCall &call, Dims input) {
  ANF_TRY(padding, readPaddingPairs(call));
  return paddedShape(input, padding);
}

static Expected<Shape> padFromLastShape(ShapeCall &call, Dims input) {
  ANF_TRY(amounts, call.optionFact("paddings"));
  ANF_TRY(isPaired, call.flag("paddings_contiguous"));
  if (!hasRank(input) || !amounts.value() || !isPaired)
    return withUnknownDims(input);
  ANF_TRY(padding, readPaddingFromLast(call, input.size()));
  return paddedShape(input, padding);
}

//===--- Gradients ----------------------------------------------------------------------===//

/// Positions are counted from 1, so that 0 marks the padding.
static Error padGradient(GradientCall &call) {
  Formula x = call.operand(0), dy = call.adjoint();
  SmallVector<Formula> inputs{positionsOf(x) + 1};
  if (call.hasOperand(2))
    inputs.append({call.operand(1), inputs[0].number(0)});
  Formula sources = call.repeat(call.node(), inputs);
  Formula isInside = sources.mask("Greater", 0);
  Formula inside = dy * isInside.castTo(dy.dtype());
  call.give(0, scatterBack(inside, sources - isInside, x));
  if (call.needs(2))
    call.giveBroadcast(2, dy - inside);
  return Error::success();
}

//===--- The table ----------------------------------------------------------------------===//

template <const char *Mode> static Formula padOfMint(Composition &c) {
  return c[0].apply("PadV3", {{"paddings", c.integers("padding")}, {"mode", Mode}});
}
static constexpr char Reflect[] = "reflect", Edge[] = "edge";

/// The gradient of a padding, from the amounts that it added to each end of each dimension.
static Formula unpadded(Composition &c, Dims padding, function_ref<Formula(Formula)> pad) {
  Shape shape = c.sizes(c[0], padding.size() / 2);
  for (size_t index = 0; index < padding.size(); ++index)
    shape[shape.size() - padding.size() / 2 + index / 2] -= padding[index];
  Formula x = zerosOf(c, shape, c[0].dtype());
  return c.pullBack(pad(x), c[0], x);
}

void addPaddingOps(Table &table) {
  table.add("Pad", 1, pad, inferMoved<padShape>, padGradient, CannotFail).attribute("paddings");
  table.add("PadV3", 1, padFromLast, inferMoved<padFromLastShape>, padGradient, CannotFail)
      .operand("paddings")
      .operand("value", Literal::none())
      .attribute("mode", "constant")
      .attribute("paddings_contiguous", true);
  table.add("MirrorPad", 1, mirrorPad, inferShaped<padShape>, padGradient)
      .operand("paddings")
      .attribute("mode", "REFLECT");
  table
      .define("MirrorPadGrad", 1,
              [](Composition &c) {
                Literal pairs = c.literal("paddings");
                c.require(pairs.asTensor() != nullptr, "'paddings' must be a tensor");
                return unpadded(c, readIntegers(*pairs.asTensor()), [&](Formula x) {
                  return x.apply("MirrorPad", {{"paddings", pairs}, {"mode", c.literal("mode")}});
                });
              })
      .operand("paddings")
      .attribute("mode", "REFLECT");
  table
      .define("PadV3Grad", 1,
              [](Composition &c) {
                Shape amounts = c.integers("paddings");
                return unpadded(c, Shape(amounts.rbegin(), amounts.rend()), [&](Formula x) {
                  return x.apply("PadV3", {{"paddings", amounts}, {"mode", c.literal("mode")}});
                });
              })
      .operand("paddings")
      .attribute("mode", "reflect");
  table
      .define("ConstantPadND", 1,
              [](Composition &c) {
                return c.op("PadV3", {c[0]}, {}, {c.value("padding"), c.valueLike("value", c[0])});
              })
      .operand("padding")
      .operand("value", 0);
  for (const char *name : {"ReflectionPad1D", "ReflectionPad2D", "ReflectionPad3D"})
    table.define(name, 1, padOfMint<Reflect>).operand("padding");
  for (const char *name : {"ReplicationPad1D", "ReplicationPad2D", "ReplicationPad3D"})
    table.define(name, 1, padOfMint<Edge>).operand("padding");
  table
      .define("Padding", 1,
              [](Composition &c) {
                return c[0].apply("PadV3", {{"paddings", Shape{0, c.integer("pad_dim_size") - 1}}});
              })
      .attribute("pad_dim_size", 8);
}

} // namespace anf::ops
