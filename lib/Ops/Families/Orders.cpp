// Operators that go by the order or the equality of elements: ranks, bins and distinct values.
#include "../Definitions.h"
#include "Common.h"
#include "Formulas.h"

#include <map>

namespace anf::ops {

/// Exact for every element type, so that any two compare as they should.
static std::vector<long double> readExactly(const Tensor &tensor) {
  if (isFloat(tensor.dtype())) {
    Doubles values = readDoubles(tensor);
    return {values.begin(), values.end()};
  }
  std::vector<Wide> values = readWide(tensor);
  return {values.begin(), values.end()};
}

/// The extreme so far along an axis, and the last place that has it.
template <bool IsMax, DType Places> static Result runningExtreme(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(axis, axisOption(call, "axis", input.shape().size()));
  std::vector<long double> values = readExactly(input);
  Lanes lanes(input.shape(), axis);
  Offsets sources(values.size()), places(values.size());
  for (int64_t lane = 0; lane < lanes.count; ++lane) {
    for (int64_t index = 0, best = 0; index < lanes.length; ++index) {
      long double value = values[lanes.offset(lane, index)],
                  leader = values[lanes.offset(lane, best)];
      best = std::isnan(value) || (IsMax ? value >= leader : value <= leader) ? index : best;
      sources[lanes.offset(lane, index)] = lanes.offset(lane, best);
      places[lanes.offset(lane, index)] = best;
    }
  }
  return tupleResult({takeElements(input, input.shape(), sources),
                      tensorOfIntegers(Places, input.shape(), places)});
}

template <DType Places> static Inferred inferWithPlaces(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  return Fact::tuple({input, Fact::tensor(Places, input.shape())});
}

static Result searchSorted(OpCall &call) {
  ANF_TRY(sorted, call.tensor(0));
  ANF_TRY(wanted, call.tensor(1));
  ANF_TRY(sorter, call.option("sorter"));
  ANF_TRY(dtype, call.dtype("dtype", DType::I64));
  ANF_TRY(isRight, call.flag("right"));
  Dims shape = sorted.shape();
  if (!sorter.isNone() || shape.empty() ||
      (shape.size() > 1 &&
       (wanted.shape().empty() || wanted.shape().drop_back() != shape.drop_back())))
    return makeError("it needs one sorted row, or one for each row of values, and no sorter");
  std::vector<long double> rows = readExactly(sorted), values = readExactly(wanted);
  Offsets places;
  for (int64_t index = 0; index < std::ssize(values); ++index) {
    auto first =
        rows.begin() + (shape.size() == 1 ? 0 : index / wanted.shape().back() * shape.back());
    auto isBefore = [&](long double bound) {
      return !(isRight ? bound > values[index] : bound >= values[index]);
    };
    places.push_back(std::partition_point(first, first + shape.back(), isBefore) - first);
  }
  return integerResult(dtype, wanted.shape(), places);
}

static Inferred inferSearchSorted(ShapeCall &call) {
  ANF_TRY(wanted, call.tensorType(1));
  ANF_TRY(dtype, call.dtype("dtype", DType::I64));
  return Fact::tensor(dtype, wanted.shape());
}

namespace {
struct Distinct {
  /// In the order of their first places. If `onlyNeighbours`, a value may come up again.
  Distinct(const Tensor &input, bool onlyNeighbours) {
    std::map<long double, int64_t> known;
    for (long double value : readExactly(input)) {
      if (onlyNeighbours && (std::isnan(value) || !known.count(value)))
        known.clear();
      int64_t group = std::isnan(value) ? std::ssize(firsts)
                                        : known.try_emplace(value, firsts.size()).first->second;
      if (group == std::ssize(firsts)) {
        firsts.push_back(std::ssize(groups));
        counts.push_back(0);
      }
      ++counts[group];
      groups.push_back(group);
    }
    values = takeElements(input, std::ssize(firsts), firsts);
  }
  Offsets firsts, counts, groups;
  Tensor values;
};
} // namespace

static DType placesOfUnique(DType dtype) { return dtype == DType::I64 ? dtype : DType::I32; }

static Result unique(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  Distinct found(input, false);
  return tupleResult(
      {found.values, tensorOfIntegers(placesOfUnique(input.dtype()), input.shape(), found.groups)});
}

static Inferred inferUnique(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  return Fact::tuple({Fact::tensor(input.dtype(), UnknownDim),
                      Fact::tensor(placesOfUnique(input.dtype()), input.shape())});
}

static Result uniqueNeighbours(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(dim, call.option("dim"));
  ANF_TRY(givesGroups, call.flag("return_inverse"));
  ANF_TRY(givesCounts, call.flag("return_counts"));
  if (!dim.isNone() && input.shape().size() != 1)
    return makeError("'dim' is not supported");
  Distinct found(input, true);
  Tensor nothing = tensorOfIntegers(DType::I64, Shape{0}, {});
  return tupleResult(
      {found.values,
       givesGroups ? tensorOfIntegers(DType::I64, input.shape(), found.groups) : nothing,
       givesCounts ? tensorOfIntegers(DType::I64, std::ssize(found.counts), found.counts)
                   : nothing});
}

static Inferred inferUniqueNeighbours(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  ANF_TRY(dim, call.option("dim"));
  ANF_TRY(givesGroups, dim.isNone() ? call.flag("return_inverse") : notKnown());
  return Fact::tuple({Fact::tensor(input.dtype(), UnknownDim),
                      Fact::tensor(DType::I64, givesGroups ? input.shape() : Dims(UnknownDim)),
                      Fact::tensor(DType::I64, UnknownDim)});
}

/// The overlap of each box of `b` with each of `a`, over their union or over the area of `b`'s.
static Formula overlapOfBoxes(Formula a, Formula b, double border, bool overUnion) {
  a = withNewAxis(a, 0);
  b = withNewAxis(b, 1);
  auto area = [&](Formula low, Formula high) {
    return reduced("ReduceProd", atLeast(high - low + border, 0), -1);
  };
  Formula lowA = sliced(a, 2, 0, 2), highA = sliced(a, 2, 2, 4), lowB = sliced(b, 2, 0, 2),
          highB = sliced(b, 2, 2, 4);
  Formula low = applyTo("Maximum", lowA, lowB),
          shared = area(low, applyTo("Minimum", highA, highB));
  Formula ofB = area(lowB, highB);
  return shared / ((overUnion ? area(lowA, highA) + ofB - shared : ofB) + 1e-10);
}

/// Sorts boxes by their fifth column, and keeps those that no better one overlaps too much.
static Result suppressOverlaps(OpCall &call) {
  ANF_TRY(boxes, floatOperand(call, 0));
  ANF_TRY(threshold, call.real("iou_threshold"));
  ANF_CHECK(mergeShapes(boxes.shape(), {UnknownDim, 5}).takeError());
  Doubles values = readDoubles(boxes);
  int64_t count = boxes.shape()[0];
  Offsets order = walk(count, 1), isKept(count, 1);
  auto score = [&](int64_t box) {
    return std::isnan(values[5 * box + 4]) ? -HUGE_VAL : values[5 * box + 4];
  };
  llvm::stable_sort(order, [&](int64_t a, int64_t b) { return score(a) > score(b); });
  auto shared = [](const double *a, const double *b) {
    return std::max(std::min(a[2], b[2]) - std::max(a[0], b[0]), 0.0) *
           std::max(std::min(a[3], b[3]) - std::max(a[1], b[1]), 0.0);
  };
  for (int64_t better = 0; better < count; ++better) {
    for (int64_t worse = better + 1; isKept[better] && worse < count; ++worse) {
      const double *a = &values[5 * order[better]], *b = &values[5 * order[worse]];
      isKept[worse] &= !(shared(a, b) / (shared(a, a) + shared(b, b) - shared(a, b)) > threshold);
    }
  }
  return tupleResult({takeAlong(boxes, 0, order),
                      tensorOfIntegers(DType::I32, count, walk(count, 1)),
                      tensorOfIntegers(DType::Bool, count, isKept)});
}

static Inferred inferSuppression(ShapeCall &call) {
  ANF_TRY(boxes, call.tensorType(0));
  ANF_TRY(shape, mergeShapes(boxes.shape(), {UnknownDim, 5}));
  return Fact::tuple({Fact::tensor(boxes.dtype(), shape), Fact::tensor(DType::I32, shape[0]),
                      Fact::tensor(DType::Bool, shape[0])});
}

//===--- Definitions --------------------------------------------------------------------===//

/// The elements from rank `first` up to `end` along an axis, and their places.
static Formula byRank(Formula x, int64_t axis, bool descends, int64_t first = 0,
                      int64_t end = INT64_MAX, bool keepsAxis = true) {
  Formula sorted = x.apply("Sort", {{"axis", axis}, {"descending", descends}});
  auto cut = [&](Formula all) {
    return keepsAxis ? sliced(all, axis, first, end)
                     : withoutAxis(sliced(all, axis, first, end), axis);
  };
  return x.builder().tuple({cut(sorted.item(0)), cut(sorted.item(1).castTo(DType::I64))});
}

/// The lower of two middle elements.
static Formula medianAlong(Composition &c, Formula x, int64_t axis, bool keepsAxis) {
  int64_t middle = (c.sizes(x, axis + 1)[axis] - 1) / 2;
  return byRank(x, axis, false, middle, middle + 1, keepsAxis);
}

template <bool IsMax> static Formula extremeWithPlace(Composition &c) {
  Formula found = c[0].apply(IsMax ? "ArgMaxWithValue" : "ArgMinWithValue",
                             {{"axis", c.integer("dim")}, {"keep_dims", c.flag("keepdim")}});
  return c.tuple({found.item(1), found.item(0)});
}

static Formula placesIn(Formula sorted, Formula values, bool isRight, DType dtype) {
  return sorted.builder().op("SearchSorted", {sorted, values},
                             {{"right", isRight}, {"dtype", dtype}});
}

/// Equal bounds stand for those of the data.
static Formula histogram(Composition &c) {
  Formula x = flattened(c[0]).castTo(DType::F64), low = x.number(c.real("min")),
          high = x.number(c.real("max"));
  if (c.real("min") == c.real("max")) {
    low = reduced("ReduceMin", x);
    high = reduced("ReduceMax", x);
    Formula margin = low.mask("Equal", high);
    low = low - margin;
    high = high + margin;
  }
  auto bins = static_cast<double>(c.integer("bins"));
  Formula isInside =
      applyTo("LogicalAnd", applyTo("GreaterEqual", x, low), applyTo("LessEqual", x, high));
  Formula bin =
      where(isInside, applyTo("Minimum", (x - low) * bins / (high - low), bins - 1), x.number(-1))
          .castTo(DType::I64);
  return c.op("UnsortedSegmentSum", {x.filled(1), bin}, {{"num_segments", c.integer("bins")}})
      .castTo(c[0].dtype());
}

static void addRanks(Table &table) {
  table
      .define(
          "SortExt", 1,
          [](Composition &c) { return byRank(c[0], c.axis("dim", c[0]), c.flag("descending")); })
      .operand("dim", -1)
      .operand("descending", false)
      .operand("stable", false);
  table
      .define("ArgSort", 1,
              [](Composition &c) {
                return byRank(c[0], c.axis("dim", c[0]), c.flag("descending")).item(1);
              })
      .operand("dim", -1)
      .operand("descending", false)
      .operand("stable", false);
  table
      .define("TopkExt", 1,
              [](Composition &c) {
                return byRank(c[0], c.axis("dim", c[0]), c.flag("largest"), 0, c.integer("k"));
              })
      .operand("k")
      .operand("dim", -1)
      .operand("largest", true)
      .operand("sorted", true);
  table
      .define("Kthvalue", 1,
              [](Composition &c) {
                return byRank(c[0], c.axis("dim", c[0]), false, c.integer("k") - 1, c.integer("k"),
                              c.flag("keepdim"));
              })
      .operand("k")
      .operand("dim", -1)
      .operand("keepdim", false);
  table
      .define("NthElement", 1,
              [](Composition &c) {
                return byRank(c[0], -1, c.flag("reverse"), c.integer("n"), c.integer("n") + 1,
                              false)
                    .item(0);
              })
      .operand("n")
      .attribute("reverse", false);
  table
      .define("Median", 1,
              [](Composition &c) {
                c.require(!c.flag("ignore_nan"), "'ignore_nan' is not supported");
                if (!c.flag("global_median"))
                  return medianAlong(c, c[0], c.axis("axis", c[0]), c.flag("keep_dims"));
                Formula found = medianAlong(c, flattened(c[0]), 0, false);
                return c.tuple({found.item(0), found.item(1).filled(0)});
              })
      .attribute("global_median", false)
      .attribute("axis", 0)
      .attribute("keep_dims", false)
      .attribute("ignore_nan", false);
  table
      .define("MedianDim", 1,
              [](Composition &c) {
                return medianAlong(c, c[0], c.axis("dim", c[0]), c.flag("keepdim"));
              })
      .operand("dim", -1)
      .operand("keepdim", false);
  table.define("MedianExt", 1,
               [](Composition &c) { return medianAlong(c, flattened(c[0]), 0, false).item(0); });
  table.define("MaxDim", 1, extremeWithPlace<true>).operand("dim").operand("keepdim", false);
  table.define("MinDim", 1, extremeWithPlace<false>).operand("dim").operand("keepdim", false);
  table
      .define("InTopK", 2,
              [](Composition &c) {
                Formula better = c[0].mask("Greater", picked(c[0], 1, withNewAxis(c[1], 1)));
                return applyTo("Less", sumOf(better, 1), static_cast<double>(c.integer("k")));
              })
      .attribute("k");
}

void addOrderOps(Table &table) {
  addRanks(table);
  table.add("Cummax", 1, runningExtreme<true, DType::I64>, inferWithPlaces<DType::I64>)
      .option("axis");
  table.add("Cummin", 1, runningExtreme<false, DType::I32>, inferWithPlaces<DType::I32>)
      .option("axis");
  table.add("CumminExt", 1, runningExtreme<false, DType::I64>, inferWithPlaces<DType::I64>)
      .operand("axis");

  table.add("SearchSorted", 2, searchSorted, inferSearchSorted)
      .operand("sorter", Literal::none())
      .option("dtype", DType::I64, Encoding::DType)
      .option("right", false);
  table
      .define("LowerBound", 2,
              [](Composition &c) {
                return placesIn(c[0], c[1], false, c.dtype("out_type", DType::I32));
              })
      .attribute("out_type", DType::I32, Encoding::DType);
  table
      .define("UpperBound", 2,
              [](Composition &c) {
                return placesIn(c[0], c[1], true, c.dtype("out_type", DType::I32));
              })
      .attribute("out_type", DType::I32, Encoding::DType);
  table
      .define("Bucketize", 1,
              [](Composition &c) {
                Formula bounds =
                    c.constant(Literal::tuple(c.literal("boundaries").elements().vec()))
                        .apply("TupleToTensor", {{"dtype", DType::F32}});
                return placesIn(bounds, c[0], true, DType::I32);
              })
      .attribute("boundaries");
  table.define("Histogram", 1, histogram)
      .gradient(zeroGradient)
      .attribute("bins", 100)
      .attribute("min", 0.0)
      .attribute("max", 0.0);
  table.define("HistcExt", 1, histogram)
      .gradient(zeroGradient)
      .operand("bins", 100)
      .operand("min", 0)
      .operand("max", 0);

  table.add("Unique", 1, unique, inferUnique);
  table.add("UniqueConsecutive", 1, uniqueNeighbours, inferUniqueNeighbours)
      .option("return_inverse", false)
      .option("return_counts", false)
      .option("dim", Literal::none());
  table
      .define("Unique2", 1,
              [](Composition &c) {
                Formula found = byRank(flattened(c[0]), 0, false)
                                    .item(0)
                                    .apply("UniqueConsecutive", {{"return_counts", true}});
                Formula groups = placesIn(found.item(0), c[0], false, DType::I64);
                return c.tuple(
                    {found.item(0), groups,
                     c.flag("return_counts") ? found.item(2) : zerosOf(c, {}, DType::I64)});
              })
      .gradient(nullptr)
      .operand("sorted", true)
      .operand("return_inverse", false)
      .operand("return_counts", false);
  table.define("UniqueWithPad", 2, [](Composition &c) {
    Formula found = c[0].apply("Unique");
    Formula padded = joined({found.item(0), c[1].castTo(c[0].dtype()).broadcastLike(c[0])}, 0);
    return c.tuple({gathered(padded, indicesUpTo(c, c.sizes(c[0], 1)[0]), 0), found.item(1)});
  });
  table
      .define("ListDiff", 2,
              [](Composition &c) {
                Formula isNew =
                    reduced("ReduceAll", applyTo("NotEqual", withNewAxis(c[0], 1), c[1]), 1);
                return c.tuple(
                    {applyTo("MaskedSelect", c[0], isNew),
                     flattened(isNew.apply("NonZero")).castTo(c.dtype("out_idx", DType::I32))});
              })
      .attribute("out_idx", DType::I32, Encoding::DType);

  table
      .define("IOU", 2,
              [](Composition &c) {
                return overlapOfBoxes(c[0], c[1], 1, c.literal("mode").text() == "iou");
              })
      .attribute("mode", "iou");
  table.add("NMSWithMask", 1, suppressOverlaps, inferSuppression).attribute("iou_threshold", 0.5);
}

} // namespace anf::ops
