// Rearrangements and fills that come down to reshapes, transposes and gathers.
#include "Common.h"
#include "Formulas.h"

namespace anf::ops {

/// Reshapes, transposes, and reshapes again.
static Formula rearranged(Formula x, Dims split, Dims order, Dims merged) {
  return permuted(x.reshape(split), order).reshape(merged);
}

/// The dimensions of an image, of which only the batch may be unknown.
static Shape imageDims(Composition &c, Formula x) {
  Shape shape = c.dims(x, 4);
  c.require(shape.size() == 4 && countElements(Dims(shape).drop_front()),
            "it needs images of a static size");
  return shape;
}

static int64_t positive(Composition &c, StringRef name) {
  c.require(c.integer(name) > 0 && c.integer(name) <= INT32_MAX, "'" + name + "' must be positive");
  return c.integer(name);
}

static Formula rolled(Composition &c, Formula x, int64_t axis, int64_t shift) {
  Shape shape = c.sizes(x, axis < 0 ? -axis : axis + 1);
  int64_t size = shape[axis < 0 ? axis + std::ssize(shape) : axis];
  shift = size == 0 ? 0 : shift % size;
  return shift == 0 ? x : joined({sliced(x, axis, -shift), sliced(x, axis, 0, -shift)}, axis);
}

static Formula roll(Composition &c) {
  Shape shifts = c.integers("shifts"), axes = c.integers("dims");
  c.require(shifts.size() == std::max<size_t>(axes.size(), 1),
            "there must be a shift for each axis");
  Formula x = axes.empty() ? rolled(c, flattened(c[0]), 0, shifts[0]).reshapeLike(c[0]) : c[0];
  for (auto [axis, shift] : llvm::zip(axes, shifts))
    x = rolled(c, x, axis, shift);
  return x;
}

template <int Direction> static Formula centreFrequencies(Composition &c) {
  Formula x = c[0];
  Shape shape = c.sizes(x, 1);
  for (int64_t axis : c.has("dim") ? c.integers("dim") : axesBetween(0, x.rank())) {
    c.require(axis >= -x.rank() && axis < x.rank(), "an axis is out of range");
    x = rolled(c, x, axis, Direction * (shape[(axis + x.rank()) % x.rank()] / 2));
  }
  return x;
}

static Formula spaceToBatch(Composition &c) {
  Shape block = c.integers("block_shape");
  c.require(block.size() == 2 && block[0] > 0 && block[1] > 0,
            "only blocks of two dimensions are supported");
  std::vector<Literal> pairs(2, Literal::integers({0, 0}));
  llvm::append_range(pairs, c.literal("paddings").elements());
  Formula x = c[0].apply("Pad", {{"paddings", Literal::tuple(pairs)}});
  Shape shape = imageDims(c, x);
  int64_t rows = shape[2] / block[0], columns = shape[3] / block[1];
  return rearranged(x, {-1, shape[1], rows, block[0], columns, block[1]}, {3, 5, 0, 1, 2, 4},
                    {-1, shape[1], rows, columns});
}

static Formula meshgrid(Composition &c) {
  auto count = std::ssize(c[0].type().elements());
  c.require(count > 0, "it needs a tuple of tensors");
  c.require(!c.literal("indexing").asTensor(), "'indexing' must be \"ij\" or \"xy\"");
  // With "xy", the first two change places.
  bool swaps =
      count > 1 && (c.literal("indexing").asInteger() == 1 || c.literal("indexing").text() == "xy");
  SmallVector<Formula> grids;
  Shape shape(count);
  for (int64_t index = 0; index < count; ++index) {
    int64_t axis = swaps && index < 2 ? 1 - index : index;
    grids.push_back(alongAxis(c[0].item(index), axis, count));
    shape[axis] = c.sizes(grids.back(), count)[axis];
  }
  for (Formula &grid : grids)
    grid = grid.apply("BroadcastTo", {{"shape", shape}});
  return c.tuple(grids);
}

static Formula repeatEach(Composition &c) {
  Formula x = c.has("dim") ? c[0] : flattened(c[0]);
  int64_t axis = c.has("dim") ? c.axis("dim", x) : 0, size = c.sizes(x, 1)[axis];
  Shape counts = c.integers("repeats", size);
  int64_t total = 0;
  for (int64_t &count : counts) {
    c.require(count >= 0 && !llvm::AddOverflow(total, count, total),
              "'repeats' cannot be negative");
    count = total;
  }
  Formula ends = c.constant(Literal::tensor(tensorOfIntegers(DType::I64, size, counts)));
  return gathered(x, c.op("SearchSorted", {ends, indicesUpTo(c, total)}, {{"right", true}}), axis);
}

static Formula unravel(Composition &c) {
  Shape dims = c.integers("dims"), strides = countElements(dims) ? stridesOf(dims) : Shape();
  c.require(!strides.empty(), "'dims' must be a shape");
  auto column = [&](Dims values) {
    return alongAxis(
        c.constant(Literal::tensor(tensorOfIntegers(c[0].dtype(), std::ssize(values), values))), 0,
        c[0].rank() + 1);
  };
  Formula quotients = applyTo("FloorDiv", c[0], column(strides));
  return applyTo("FloorMod", quotients, column(dims));
}

static void addRearrangements(Table &table) {
  table
      .define("DepthToSpace", 1,
              [](Composition &c) {
                Shape shape = imageDims(c, c[0]);
                int64_t block = positive(c, "block_size"), channels = shape[1] / block / block;
                return rearranged(c[0], {-1, block, block, channels, shape[2], shape[3]},
                                  {0, 3, 4, 1, 5, 2},
                                  {-1, channels, shape[2] * block, shape[3] * block});
              })
      .attribute("block_size");
  table
      .define("SpaceToDepth", 1,
              [](Composition &c) {
                Shape shape = imageDims(c, c[0]);
                int64_t block = positive(c, "block_size"), rows = shape[2] / block,
                        columns = shape[3] / block;
                return rearranged(c[0], {-1, shape[1], rows, block, columns, block},
                                  {0, 3, 5, 1, 2, 4},
                                  {-1, shape[1] * block * block, rows, columns});
              })
      .attribute("block_size");
  table
      .define("PixelShuffle", 1,
              [](Composition &c) {
                Shape shape = imageDims(c, c[0]);
                int64_t block = positive(c, "upscale_factor"), channels = shape[1] / block / block;
                return rearranged(c[0], {-1, channels, block, block, shape[2], shape[3]},
                                  {0, 1, 4, 2, 5, 3},
                                  {-1, channels, shape[2] * block, shape[3] * block});
              })
      .operand("upscale_factor");
  table.define("SpaceToBatchND", 1, spaceToBatch).attribute("block_shape").attribute("paddings");
  table.define("Roll", 1, roll)
      .shapeRule(inferSame)
      .option("shifts")
      .option("dims", Literal::none());
  table.define("FFTShift", 1, centreFrequencies<1>)
      .shapeRule(inferSame)
      .operand("dim", Literal::none());
  table.define("IFFTShift", 1, centreFrequencies<-1>)
      .shapeRule(inferSame)
      .operand("dim", Literal::none());
  table
      .define("ConjugateTranspose", 1,
              [](Composition &c) { return permuted(c[0], c.integers("perm")); })
      .operand("perm");
  table
      .define("Repeat", 1,
              [](Composition &c) { return c.op("Tile", {c[0]}, {}, c.value("repeats")); })
      .operand("repeats");
  for (const char *name : {"RepeatInterleaveInt", "RepeatInterleaveTensor"})
    table.define(name, 1, repeatEach)
        .operand("repeats")
        .operand("dim", Literal::none())
        .operand("output_size", Literal::none());
  table.define("ParallelConcat", 1, [](Composition &c) { return c[0].apply("Concat"); });
  table.define("UnravelIndex", 1, unravel).operand("dims");

  // These may share their operand's storage.
  table.define("Meshgrid", 1, meshgrid).traits(MayAlias).option("indexing", 1);
  table.define("IdentityN", 1, [](Composition &c) { return c[0]; }).traits(MayAlias);
  table.define("TExt", 1, [](Composition &c) { return swapped(c[0], 0, -1); }).traits(MayAlias);
  table.define("ViewAs", 2, [](Composition &c) { return c[0].reshapeLike(c[1]); }).traits(MayAlias);
  table.define("ExpandAs", 2, [](Composition &c) { return c[0].broadcastLike(c[1]); })
      .traits(MayAlias);
  table.define("TypeAs", 2, [](Composition &c) { return c[0].castTo(c[1].dtype()); })
      .traits(MayAlias);
  table
      .define("View", 1,
              [](Composition &c) { return c.op("Reshape", {c[0]}, {}, c.value("shape")); })
      .traits(MayAlias)
      .operand("shape");
  for (const char *name : {"Expand", "DynamicBroadcastTo"})
    table
        .define(name, 1,
                [](Composition &c) {
                  return c[0].apply("BroadcastTo", {{"shape", c.integers("shape")}});
                })
        .traits(MayAlias)
        .operand("shape");
}

//===--- Fills --------------------------------------------------------------------------===//

/// `count` numbers from the first operand to the second.
static Formula evenSteps(Composition &c, int64_t count) {
  Formula start = c[0].castTo(DType::F64), span = c[1].castTo(DType::F64) - start;
  Formula steps = indicesUpTo(c, count).castTo(DType::F64) /
                  static_cast<double>(std::max<int64_t>(count - 1, 1));
  return withNewAxis(start, -1) + withNewAxis(span, -1) * steps;
}

/// A window function of the phase, which goes from 0 to 1. One of length 1 is 1.
template <Formula (*Function)(Composition &, Formula)> static Formula windowOf(Composition &c) {
  int64_t length = c.integer("length");
  Formula phase =
      indicesUpTo(c, length).castTo(DType::F64) / static_cast<double>(length - !c.flag("periodic"));
  Literal dtype = c.literal("dtype");
  // HammingWindow numbers the types as Ascend does.
  DType wanted = !dtype.asInteger()        ? c.dtype("dtype", DType::F32)
                 : dtype.asInteger() == 1  ? DType::F16
                 : dtype.asInteger() == 11 ? DType::F64
                                           : DType::F32;
  return (length == 1 ? phase.filled(1) : Function(c, phase)).castTo(wanted);
}

static Formula turns(Formula phase, double count) {
  return (phase * (2 * std::numbers::pi * count)).apply("Cos");
}
static Formula hamming(Composition &c, Formula phase) {
  return c.real("alpha") - turns(phase, 1) * c.real("beta");
}
static Formula bartlett(Composition &, Formula phase) { return 1 - absOf(phase * 2 - 1); }
static Formula blackman(Composition &, Formula phase) {
  Formula first = 0.42 - turns(phase, 1) * 0.5;
  return first + turns(phase, 2) * 0.08;
}

template <bool IsLower> static Formula triangleIndices(Composition &c) {
  int64_t rows = c.integer("row"), columns = c.integer("col"), offset = c.integer("offset"),
          count = 0;
  c.require(countElements({rows, columns}).value_or(INT64_MAX) <= OpCall::DefaultElementLimit &&
                rows <= INT32_MAX,
            "the matrix is too large");
  offset = std::clamp(offset, -rows, columns);
  for (int64_t row = 0; row < rows; ++row)
    count += IsLower ? std::clamp<int64_t>(row + offset + 1, 0, columns)
                     : columns - std::clamp<int64_t>(row + offset, 0, columns);
  Formula triangle = (zerosOf(c, {rows, columns}, DType::I8) + 1)
                         .apply(IsLower ? "Tril" : "Triu", {{"diagonal", offset}});
  return swapped(triangle.apply("NonZero").apply("Reshape", {{"shape", Shape{count, 2}}}), 0, 1)
      .castTo(c.dtype("dtype", DType::I32));
}

static Formula newFilled(Composition &c, Formula value) {
  return c.op("FillV2", {}, {}, {c.value("size"), value.castTo(c.dtype("dtype", c[0].dtype()))});
}

void addArrangementOps(Table &table) {
  addRearrangements(table);
  Literal none = Literal::none();
  for (OpDeclaration *op :
       {&table.define("NewZeros", 1, [](Composition &c) { return newFilled(c, c[0].number(0)); })
             .operand("size"),
        &table.define("NewOnes", 1, [](Composition &c) { return newFilled(c, c[0].number(1)); })
             .operand("size"),
        &table
             .define("NewFull", 1,
                     [](Composition &c) { return newFilled(c, c.value("fill_value")); })
             .operand("size")
             .operand("fill_value"),
        &table.define("FullLike", 2,
                      [](Composition &c) {
                        return c[1].castTo(c.dtype("dtype", c[0].dtype())).broadcastLike(c[0]);
                      }),
        &table
             .define("LinSpaceExt", 2,
                     [](Composition &c) {
                       return evenSteps(c, c.integer("steps")).castTo(c.dtype("dtype", DType::F32));
                     })
             .operand("steps")})
    op->operand("dtype", none, Encoding::DType);
  table
      .define("LinSpace", 2,
              [](Composition &c) { return evenSteps(c, c.integer("num")).castTo(c[0].dtype()); })
      .operand("num");
  table
      .define("LogSpace", 2,
              [](Composition &c) {
                Formula exponents = evenSteps(c, c.integer("steps"));
                return applyTo("Pow", exponents.number(c.real("base")), exponents)
                    .castTo(c.dtype("dtype", DType::F32));
              })
      .attribute("steps", 10)
      .attribute("base", 10)
      .attribute("dtype", DType::F32, Encoding::DType);
  for (auto [name, definition] : {std::pair("HammingWindow", &windowOf<hamming>),
                                  {"BlackmanWindow", &windowOf<blackman>},
                                  {"BartlettWindow", &windowOf<bartlett>}})
    table.define(name, 0, definition)
        .operand("length")
        .attribute("periodic", true)
        .attribute("dtype", DType::F32);
  for (auto [name, definition] :
       {std::pair("TrilIndices", &triangleIndices<true>), {"TriuIndices", &triangleIndices<false>}})
    table.define(name, 0, definition)
        .attribute("row")
        .attribute("col")
        .attribute("offset", 0)
        .attribute("dtype", DType::I32, Encoding::DType);
}

} // namespace anf::ops
