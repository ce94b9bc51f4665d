// Operators that come down to a gather or a scatter: by index, by segment and by mask.
#include "../Definitions.h"
#include "Common.h"
#include "Formulas.h"
#include <cfloat>

namespace anf::ops {

/// Applies a TensorScatter operator to the slices of `x` at `indices` along an axis.
static Formula scatterSlices(StringRef opName, Formula x, int64_t axis, Formula indices,
                             Formula updates) {
  Formula rows = indices.reshape({-1, 1});
  return swapped(x.builder().op(opName, {swapped(x, 0, axis), rows, swapped(updates, 0, axis)}), 0,
                 axis);
}

static Formula scatterElementsOf(Formula x, int64_t axis, Formula indices, Formula updates,
                                 int64_t reduction) {
  return x.builder().op("TensorScatterElements", {x, indices, updates},
                        {{"axis", axis}, {"reduce", reduction}});
}

static Formula rowsOf(Composition &c, StringRef option) {
  Shape rows = c.integers(option);
  return c.constant(Literal::tensor(tensorOfIntegers(DType::I64, std::ssize(rows), rows)));
}

/// What a segment without rows holds, for each way to combine them.
static double identityOf(StringRef opName, DType dtype) {
  if (!endsWith(opName, "Max") && !endsWith(opName, "Min"))
    return endsWith(opName, "Mul") ? 1 : 0;
  double limit = dtype == DType::F16 ? 65504 : dtype == DType::F64 ? DBL_MAX : FLT_MAX;
  if (isFloat(dtype))
    return endsWith(opName, "Min") ? limit : -limit;
  limit = std::ldexp(1, 8 * static_cast<int>(dtypeSize(dtype)) - !isUnsigned(dtype));
  return endsWith(opName, "Min") ? std::floor(std::nextafter(limit, 0))
         : isUnsigned(dtype)     ? 0
                                 : -limit;
}

/// Combines the rows of `x` that have the same id. Those of a negative id go to a spare segment.
static Formula bySegment(Composition &c, StringRef opName, Formula x, Formula ids, int64_t count) {
  size_t numLeading = c.dims(ids).size();
  Shape shape = c.dims(x, numLeading);
  shape.erase(shape.begin(), shape.begin() + numLeading);
  shape.insert(shape.begin(), count + 1);
  Formula start = zerosOf(c, shape, x.dtype()) + identityOf(opName, x.dtype());
  Formula places = where(applyTo("Less", ids, 0), static_cast<double>(count), ids);
  return sliced(c.op(opName, {start, withNewAxis(places, -1), x}), 0, 0, count);
}

template <const char *OpName> static Formula unsortedSegments(Composition &c) {
  return bySegment(c, OpName, c[0], c[1], c.integer("num_segments"));
}

/// The last id says how many segments there are. An empty one has a sum of 0 and a product of 1.
template <const char *OpName, bool Averages = false> static Formula sortedSegments(Composition &c) {
  Shape ids = c.integers("segment_ids");
  c.require(c.dims(c[1]).size() == 1 && llvm::is_sorted(ids) &&
                (ids.empty() || ids.back() < INT32_MAX),
            "'segment_ids' must be a sorted vector");
  int64_t count = ids.empty() ? 0 : ids.back() + 1;
  Formula x = c[0], combined = bySegment(c, OpName, x, c[1], count);
  Formula sizes = bySegment(c, "TensorScatterAdd", x.filled(1), c[1], count);
  if (Averages)
    return combined / atLeast(sizes, 1);
  return endsWith(OpName, "Mul") ? combined : where(applyTo("Equal", sizes, 0), 0, combined);
}

static Inferred inferSortedSegments(ShapeCall &call) {
  ANF_TRY(input, call.rankedType(0));
  if (call.fact(1).value() || input.shape().empty())
    return inferDefinition(call);
  Shape shape = shapeOf(input.shape());
  shape[0] = UnknownDim;
  return Fact::tensor(input.dtype(), shape);
}

static constexpr char AddsRows[] = "TensorScatterAdd", MultipliesRows[] = "TensorScatterMul",
                      KeepsLargest[] = "TensorScatterMax", KeepsSmallest[] = "TensorScatterMin";

static void addSegmentOps(Table &table) {
  for (auto [name, definition] : {std::pair("UnsortedSegmentSum", &unsortedSegments<AddsRows>),
                                  {"UnsortedSegmentProd", &unsortedSegments<MultipliesRows>},
                                  {"UnsortedSegmentMax", &unsortedSegments<KeepsLargest>},
                                  {"UnsortedSegmentMin", &unsortedSegments<KeepsSmallest>}})
    table.define(name, 2, definition).operand("num_segments");
  for (auto [name, definition] : {std::pair("SegmentSum", &sortedSegments<AddsRows>),
                                  {"SegmentMean", &sortedSegments<AddsRows, true>},
                                  {"SegmentProd", &sortedSegments<MultipliesRows>},
                                  {"SegmentMax", &sortedSegments<KeepsLargest>},
                                  {"SegmentMin", &sortedSegments<KeepsSmallest>}})
    table.define(name, 1, definition).shapeRule(inferSortedSegments).operand("segment_ids");
  table
      .define("BincountExt", 0,
              [](Composition &c) {
                c.require(c.dims(c[0]).size() == 1 &&
                              (!c.has("weights") || c.dims(c[1]).size() == 1),
                          "it takes vectors");
                int64_t size = c.integer("minlength");
                for (int64_t value : c.integers("input"))
                  size = std::max(size, std::min(value, INT64_MAX - 2) + 1);
                return bySegment(c, AddsRows,
                                 c.has("weights") ? c[1] : c[0].filled(1).castTo(DType::I64), c[0],
                                 size);
              })
      .shapeRule([](ShapeCall &call) -> Inferred {
        ANF_TRY(weights, call.optionFact("weights"));
        if (!weights.type().isKnown())
          return notKnown();
        return Fact::tensor(weights.type().isTensor() ? weights.type().dtype() : DType::I64,
                            UnknownDim);
      })
      .operand("input")
      .operand("weights", Literal::none())
      .operand("minlength", 0);
  // Values past the last bin go to the spare one.
  table
      .define("Bincount", 1,
              [](Composition &c) {
                int64_t size = c.integer("size");
                Formula weights =
                    countElements(c.dims(c[2])) == 0 ? c[0].filled(1).castTo(c[2].dtype()) : c[2];
                return bySegment(c, AddsRows, weights,
                                 applyTo("Minimum", c[0], static_cast<double>(size)), size);
              })
      .operand("size")
      .operand("weights");
}

static void addLookups(Table &table) {
  table
      .define("Embedding", 2,
              [](Composition &c) {
                c.require(!c.has("max_norm"), "'max_norm' is not supported");
                return gathered(c[1], c[0], 0);
              })
      .writes({1}, "max_norm")
      .operand("padding_idx", Literal::none())
      .operand("max_norm", Literal::none())
      .operand("norm_type", 2.0)
      .operand("scale_grad_by_freq", false)
      .gradient([](GradientCall &call) -> Error {
        ANF_TRY(padding, call.option("padding_idx"));
        ANF_TRY(scales, call.flag("scale_grad_by_freq"));
        if (scales)
          return makeError("'scale_grad_by_freq' is not supported");
        Formula weight = call.input(1), ids = withNewAxis(call.operand(0), -1), dy = call.adjoint();
        if (std::optional<int64_t> row = padding.asInteger())
          dy = dy * ids.mask("NotEqual",
                             static_cast<double>(*row < 0 ? *row + weight.shape().front() : *row))
                        .castTo(dy.dtype());
        call.give(1, call.op("TensorScatterAdd", {weight.filled(0), ids, dy}));
        return Error::success();
      });
  // An index outside the table gives zeros.
  table
      .define("EmbeddingLookup", 2,
              [](Composition &c) {
                Formula rows = c[1] - c.valueLike("offset", c[1]);
                Formula inside = applyTo("Minimum", atLeast(rows, 0),
                                         static_cast<double>(c.sizes(c[0], 1)[0] - 1));
                Formula found = gathered(c[0], inside, 0),
                        isInside = applyTo("Equal", rows, inside);
                while (c.dims(isInside).size() < c.dims(found).size())
                  isInside = withNewAxis(isInside, -1);
                return where(isInside, found, found.number(0));
              })
      .operand("offset", 0);
  table
      .define("IndexSelect", 1,
              [](Composition &c) { return gathered(c[0], flattened(c[2]), c.integer("dim")); })
      .operand("dim")
      .operand("index");
  table.define("Take", 2, [](Composition &c) { return gathered(flattened(c[0]), c[1], 0); });
  table
      .define("OneHotExt", 1,
              [](Composition &c) {
                return c.op("OneHot", {c[0]}, {{"axis", c.integer("axis")}}, {c[1], c[2], c[3]});
              })
      .operand("num_classes")
      .operand("on_value")
      .operand("off_value")
      .option("axis", -1);
  // The first `length` elements of each sequence are reversed.
  table
      .define("ReverseSequence", 2,
              [](Composition &c) {
                int64_t axis = c.axis("seq_dim", c[0]);
                Formula place = coordinates(c, c[0], axis),
                        length = alongAxis(c[1].castTo(DType::I64), c.axis("batch_dim", c[0]),
                                           c[0].rank());
                return picked(c[0], axis,
                              where(applyTo("Less", place, length), length - place - 1, place)
                                  .broadcastLike(c[0]));
              })
      .attribute("seq_dim")
      .attribute("batch_dim", 0);
}

static Formula indexAdd(Composition &c) {
  return scatterSlices(AddsRows, c[0], c.axis("axis", c[0]), c[1], c[2]);
}

void addScatterOps(Table &table) {
  addSegmentOps(table);
  addLookups(table);
  for (const char *name : {"Scatter", "ScatterValue"})
    table
        .define(name, 1,
                [](Composition &c) {
                  return scatterElementsOf(c[0], c.integer("dim"), c[2],
                                           c[3].castTo(c[0].dtype()).broadcastLike(c[2]),
                                           c.integer("reduce"));
                })
        .operand("dim")
        .operand("index")
        .operand("src")
        .operand("reduce", 0);
  table
      .define(
          "ScatterAddExt", 1,
          [](Composition &c) { return scatterElementsOf(c[0], c.integer("dim"), c[2], c[3], 1); })
      .operand("dim")
      .operand("index")
      .operand("src");
  table
      .define(
          "ScatterAddWithAxis", 3,
          [](Composition &c) { return scatterElementsOf(c[0], c.integer("axis"), c[1], c[2], 1); })
      .attribute("axis", 0);
  for (const char *name : {"IndexAdd", "InplaceIndexAdd"})
    table.define(name, 3, indexAdd)
        .kernel(inPlace<runDefinition>)
        .shapeRule(inferTarget)
        .gradient(nullptr)
        .inPlace()
        .attribute("axis");
  table
      .define("IndexAddExt", 1,
              [](Composition &c) {
                return scatterSlices(AddsRows, c[0], c.axis("dim", c[0]), c[2],
                                     c[3] * c.valueLike("alpha", c[3]));
              })
      .operand("dim")
      .operand("index")
      .operand("source")
      .operand("alpha", 1);
  for (const char *name : {"IndexFill", "IndexFillScalar", "IndexFillTensor"})
    table
        .define(
            name, 1,
            [](Composition &c) {
              int64_t axis = c.axis("dim", c[0]);
              Formula indices = flattened(c[2]),
                      values =
                          c.valueLike("value", c[0]).broadcastLike(gathered(c[0], indices, axis));
              return scatterSlices(
                  "TensorScatterUpdate", c[0], axis,
                  applyTo("FloorMod", indices, static_cast<double>(c.sizes(c[0])[axis])), values);
            })
        .shapeRule(inferSame)
        .operand("dim")
        .operand("index")
        .operand("value");
  table
      .define("IndexPut", 3,
              [](Composition &c) {
                Formula places = c[2].apply("Stack", {{"axis", -1}});
                Formula values = c[1].broadcastLike(applyTo("GatherNd", c[0], places));
                return c.op(c.flag("accumulate") ? AddsRows : "TensorScatterUpdate",
                            {c[0], places, values});
              })
      .shapeRule(inferSame)
      .attribute("accumulate", 0);
  // Despite their names, these three write nothing on a CPU. Other devices may.
  constexpr Effects memory = Effects::Reads | Effects::Writes;
  table
      .define("InplaceAdd", 2,
              [](Composition &c) {
                return scatterSlices(AddsRows, c[0], 0, rowsOf(c, "indices"), c[1]);
              })
      .effects(memory)
      .attribute("indices");
  table
      .define("InplaceSub", 2,
              [](Composition &c) {
                return scatterSlices(AddsRows, c[0], 0, rowsOf(c, "indices"), -c[1]);
              })
      .effects(memory)
      .attribute("indices");
  table
      .define("InplaceUpdateV2", 1,
              [](Composition &c) {
                return scatterSlices("TensorScatterUpdate", c[0], 0, rowsOf(c, "indices"), c[2]);
              })
      .effects(memory)
      .shapeRule(inferSame)
      .operand("indices")
      .operand("v");
  table.define("MaskedFillScalar", 3,
               [](Composition &c) { return where(c[1], c[2].castTo(c[0].dtype()), c[0]); });
  table
      .define(
          "MaskedScatter", 3,
          [](Composition &c) {
            Formula mask = c[1].broadcastLike(c[0]);
            Formula rank =
                flattened(mask).castTo(DType::I64).apply("CumSum", {{"axis", 0}}).reshapeLike(mask);
            return where(
                mask, gathered(joined({zerosOf(c, 1, c[2].dtype()), flattened(c[2])}, 0), rank, 0),
                c[0]);
          })
      .shapeRule(inferSame);
}

} // namespace anf::ops
