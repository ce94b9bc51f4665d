// Lowerings for ONNX that the language of rules cannot state.
#include "Ops/Families/Formulas.h"
#include "Lowering.h"

#include "llvm/ADT/StringMap.h"

#include <cfloat>
#include <cmath>
#include <numbers>

namespace anf {

using namespace ops;

/// A running total in log n steps. `combine` takes the earlier part first.
static Formula scanned(Composition &c, Formula x, int64_t axis,
                       function_ref<Formula(Formula, Formula)> combine) {
  int64_t length = c.dims(x)[axis];
  c.require(length != UnknownDim, "it needs the size of its axis");
  for (int64_t reach = 1; reach < length; reach *= 2) {
    Formula earlier = sliced(x, axis, 0, -reach), later = sliced(x, axis, reach);
    x = joined({sliced(x, axis, 0, reach), combine(earlier, later)}, axis);
  }
  return x;
}

/// By the options `exclusive` and `reverse`. `empty` is the total of nothing.
static Formula runningTotal(Composition &c, double empty,
                            function_ref<Formula(Formula, Formula)> combine) {
  int64_t axis = c.axis("axis", c[0]);
  auto turned = [&](Formula x) {
    return c.flag("reverse") ? x.apply("ReverseV2", {{"axis", axis}}) : x;
  };
  Formula totals = scanned(c, turned(c[0]), axis, combine);
  if (c.flag("exclusive"))
    totals = joined({sliced(totals, axis, 0, 1).filled(empty), sliced(totals, axis, 0, -1)}, axis);
  return turned(totals);
}

static Formula runningExtreme(Composition &c, StringRef opName, DType places) {
  int64_t axis = c.axis("axis", c[0]);
  Formula best =
      scanned(c, c[0], axis, [&](Formula a, Formula b) { return applyTo(opName, a, b); });
  Formula place = alongAxis(countUpTo(c[0].dim(axis)), axis, c[0].rank());
  Formula leads = where(applyTo("Equal", c[0], best), place, place.number(0));
  Formula last =
      scanned(c, leads, axis, [](Formula a, Formula b) { return applyTo("Maximum", a, b); });
  return c.tuple({best, last.castTo(places)});
}

static Formula withAlpha(Composition &c) { return c[1] * c.valueLike("alpha", c[1]); }

static Formula angleOf(Composition &c) {
  Formula y = c[0], x = c[1];
  auto isNegative = [](Formula v) { return applyTo("Less", v + 1 / v, 0); };
  // Two zeros and two infinities have no quotient.
  Formula slope = where(applyTo("Equal", absOf(y), absOf(x)), y.mask("NotEqual", 0), absOf(y / x));
  Formula angle = slope.apply("Atan");
  angle = where(isNegative(x), std::numbers::pi - angle, angle);
  return where(isNegative(y), -angle, angle);
}

static Formula oneHot(Composition &c) {
  int64_t rank = c[0].rank() + 1, axis = c.integer("axis");
  axis += axis < 0 ? rank : 0;
  Formula depth = c.value("depth");
  Formula places = alongAxis(
      countUpTo(depth.type().isScalar() ? depth : depth.apply("TensorToScalar")), axis, rank);
  Formula on = c[2].castTo(c[2].dtype()).reshape({});
  return where(applyTo("Equal", withNewAxis(c[0].castTo(DType::I64), axis), places), on,
               c.valueLike("off_value", on).reshape({}));
}

static Formula diagonalOf(Composition &c) {
  int64_t rows = c.axis("dim1", c[0]), columns = c.axis("dim2", c[0]), offset = c.integer("offset");
  Shape order;
  for (int64_t axis : axesExcept(rows, c[0].rank()))
    if (axis != columns)
      order.push_back(axis);
  order.append({rows, columns});
  Formula x = sliced(sliced(permuted(c[0], order), -2, std::max<int64_t>(-offset, 0)), -1,
                     std::max<int64_t>(offset, 0));
  Formula height = x.dim(x.rank() - 2), width = x.dim(x.rank() - 1);
  Formula places = countUpTo(applyTo("ScalarMin", height, width)) * (width.castTo(DType::I64) + 1);
  return gathered(x.apply("FlattenExt", {{"start_dim", -2}}), places, -1);
}

static Formula copySlices(Composition &c) {
  Formula places = c.op("StridedSlice", {positionsOf(c[0])}, {},
                        {c.value("begin"), c.value("end"), c.value("strides")});
  return c.op("TensorScatterUpdate", {flattened(c[0]), places.reshape({-1, 1}), flattened(c[1])})
      .reshapeLike(c[0]);
}

static Formula searchSorted(Composition &c) {
  c.require(!c.has("sorter"), "it takes no sorter");
  Formula bounds = c[0].rank() > 1 ? withNewAxis(c[0], -2) : c[0];
  Formula isPast = applyTo(c.flag("right") ? "Greater" : "GreaterEqual", bounds,
                           withNewAxis(c[1].castTo(c[1].dtype()), -1));
  return sumOf(isPast.apply("LogicalNot").castTo(c.dtype("dtype", DType::I64)), -1);
}

static Formula uniqueNeighbours(Composition &c) {
  c.require(!c.has("dim") || c[0].rank() == 1, "'dim' is not supported");
  Formula x = flattened(c[0]), places = positionsOf(x);
  Formula before = joined({sliced(x, 0, 0, 1), sliced(x, 0, 0, -1)}, 0);
  Formula isFirst =
      applyTo("LogicalOr", applyTo("NotEqual", x, before), applyTo("Equal", places, 0));
  Formula starts = applyTo("MaskedSelect", places, isFirst),
          nothing = zerosOf(c, Shape{0}, DType::I64);
  Formula ends = sliced(joined({starts, x.apply("TensorShape")}, 0), 0, 1);
  Formula groups =
      (isFirst.castTo(DType::I64).apply("CumSum", {{"axis", 0}}) - 1).reshapeLike(c[0]);
  return c.tuple({gathered(x, starts, 0), c.flag("return_inverse") ? groups : nothing,
                  c.flag("return_counts") ? ends - starts : nothing});
}

/// One axis at a time, from the last, so that the first maximum wins.
template <size_t NumAxes> static Formula adaptiveMaximum(Composition &c) {
  Shape shape = c.dims(c[0], NumAxes), sizes = c.integers("output_size", NumAxes);
  int64_t rank = std::ssize(shape), first = rank - NumAxes;
  Dims plane = Dims(shape).drop_front(first);
  c.require(countElements(plane).value_or(0) > 0, "it needs the sizes of its image");
  Formula best = c[0],
          places = indicesUpTo(c, *countElements(plane)).reshape(plane).broadcastLike(best);
  for (int64_t axis = rank; axis-- > first;) {
    int64_t from = shape[axis], to = sizes[axis - first] < 0 ? from : sizes[axis - first];
    c.require(to > 0, "'output_size' must be positive");
    int64_t numTaps = (from + to - 1) / to + 1;
    std::vector<int64_t> taps;
    for (int64_t index = 0; index < to; ++index)
      for (int64_t tap = 0; tap < numTaps; ++tap)
        taps.push_back(std::min(index * from / to + tap, ((index + 1) * from - 1) / to));
    Formula windows =
        c.constant(Literal::tensor(tensorOfIntegers(DType::I64, {to, numTaps}, taps)));
    Formula found = gathered(best, windows, axis)
                        .apply("ArgMaxWithValue", {{"axis", axis + 1}, {"keep_dims", true}});
    places =
        withoutAxis(picked(gathered(places, windows, axis), axis + 1, found.item(0)), axis + 1);
    best = withoutAxis(found.item(1), axis + 1);
  }
  return c.tuple({best, places.castTo(NumAxes == 3 ? DType::I32 : DType::I64)});
}

/// 2 to the power of each element, which is from 0 to 62, as i64.
static Formula powersOfTwo(Composition &c, Formula exponents) {
  std::vector<int64_t> powers;
  for (int exponent = 0; exponent < 63; ++exponent)
    powers.push_back(int64_t{1} << exponent);
  return gathered(
      c.constant(Literal::tensor(tensorOfIntegers(DType::I64, std::ssize(powers), powers))),
      applyTo("Minimum", atLeast(exponents, 0), 62), 0);
}

static Formula shifted(Composition &c, bool toLeft) {
  c.require(c[0].dtype() != DType::U64, "onnxruntime cannot compute it for u64");
  Formula x = c[0].castTo(DType::I64), count = c[1].castTo(DType::I64);
  Formula factor = powersOfTwo(c, count), rest = count.mask("Greater", 62) + 1;
  Formula isInRange =
      applyTo("LogicalAnd", applyTo("GreaterEqual", count, 0), applyTo("Less", count, 64));
  return (toLeft ? x * factor * rest * isInRange.castTo(DType::I64)
                 : applyTo("FloorDiv", applyTo("FloorDiv", x, factor), rest))
      .castTo(c[0].dtype());
}

/// Euclid's algorithm, for as many steps as two neighbouring Fibonacci numbers of the type take.
static Formula commonDivisor(Composition &c) {
  Formula a = absOf(c[0].castTo(DType::I64)), b = absOf(c[1].castTo(DType::I64));
  for (unsigned step = 0; step <= 12 * dtypeSize(c[0].dtype()); ++step) {
    Formula rest = applyTo("FloorMod", a, atLeast(b, 1));
    a = where(applyTo("Equal", b, 0), a, b);
    b = rest;
  }
  return a.castTo(c[0].dtype());
}

static Formula countBits(Composition &c) {
  c.require(c[0].dtype() != DType::U64, "onnxruntime cannot compute it for u64");
  Formula places = indicesUpTo(c, int64_t{8} * dtypeSize(c[0].dtype()));
  Formula x = withNewAxis(c[0].castTo(DType::I64), -1);
  return sumOf(applyTo("FloorMod", applyTo("RightShift", x, places), 2), -1).castTo(DType::U8);
}

/// By Stirling's series some way to the right, and by reflection for a negative argument.
template <bool IsDerivative> static Formula logGamma(Composition &c) {
  constexpr int shift = 10;
  Formula x = c[0].castTo(DType::F64), isNegative = applyTo("Less", x, 0);
  Formula near = where(isNegative, 1 - x, x), far = near + shift, small = 1 / squareOf(far);
  Formula steps = withNewAxis(near, -1) + indicesUpTo(c, shift).castTo(DType::F64);
  Formula angle = (x - x.apply("Floor")) * std::numbers::pi, sine = angle.apply("Sin");
  if (IsDerivative) {
    Formula y = logOf(far) - 0.5 / far - small * (1.0 / 12 - small * (1.0 / 120 - small / 252)) -
                sumOf(1 / steps, -1);
    Formula cosine = (std::numbers::pi / 2 - angle).apply("Sin");
    return where(isNegative, y - cosine / sine * std::numbers::pi, y).castTo(c[0].dtype());
  }
  Formula y = (far - 0.5) * logOf(far) - far + std::log(2 * std::numbers::pi) / 2 +
              (1.0 / 12 - small * (1.0 / 360 - small / 1260)) / far - sumOf(logOf(steps), -1);
  y = where(isNegative, logOf(std::numbers::pi / sine) - y, y);
  return where(x.apply("IsInf"), HUGE_VAL, y).castTo(c[0].dtype());
}

/// The size of a square matrix that is worked on a column at a time, with nodes for each.
static int64_t orderOf(Composition &c) {
  constexpr int64_t largest = 512;
  int64_t order = c.dims(c[0], 2).back();
  c.require(order > 0 && order <= largest,
            "it needs the size of its matrix, of at most " + Twine(largest));
  return order;
}

/// Gauss-Jordan elimination, with the largest pivot of each column. `visit` gets each pivot,
/// negated if it came from another row.
static Formula eliminated(Composition &c, Formula all, function_ref<void(Formula)> visit) {
  int64_t order = orderOf(c);
  Formula rows = withNewAxis(indicesUpTo(c, order), 1);
  for (int64_t index = 0; index < order; ++index) {
    auto column = [&](Formula matrix) { return sliced(matrix, -1, index, index + 1); };
    Formula sizes =
        where(applyTo("Less", rows, static_cast<double>(index)), -1, absOf(column(all)));
    Formula best = sizes.apply("ArgMaxExt", {{"dim", -2}, {"keepdim", true}});
    Formula isPivot = applyTo("Equal", rows, best);
    Formula row = sumOf(where(isPivot, all, all.number(0)), -2, true), pivot = column(row);
    visit(where(applyTo("Equal", best, static_cast<double>(index)), pivot, -pivot));
    Formula unit = applyTo("DivNoNan", row, pivot);
    all = where(isPivot, sliced(all, -2, index, index + 1), all);
    all = where(applyTo("Equal", rows, static_cast<double>(index)), unit, all - column(all) * unit);
  }
  return all;
}

static Formula solve(Composition &c) {
  Formula a = c.flag("adjoint") ? swapped(c[0], -1, -2) : c[0];
  Formula all = joined({a.castTo(DType::F64), c[1].castTo(DType::F64)}, -1);
  return sliced(eliminated(c, all, [](Formula) {}), -1, orderOf(c)).castTo(c[1].dtype());
}

/// ONNX's Det would overflow.
static Formula logDeterminant(Composition &c) {
  SmallVector<Formula> pivots;
  eliminated(c, c[0].castTo(DType::F64), [&](Formula pivot) { pivots.push_back(pivot); });
  Formula all = joined(pivots, -1);
  return c.tuple({reduced("ReduceProd", all.apply("Sign"), {-2, -1}).castTo(c[0].dtype()),
                  sumOf(logOf(absOf(all)), {-2, -1}).castTo(c[0].dtype())});
}

/// 1 - erf has no digits left in the tail, where Laplace's continued fraction takes over.
static Formula complementaryErf(Composition &c) {
  constexpr double tail = 1.5;
  Formula x = c[0].castTo(std::max(c[0].dtype(), DType::F32)), far = atLeast(x, tail),
          fraction = far;
  for (int term = 24; term > 0; --term)
    fraction = far + term / 2.0 / fraction;
  Formula small = expOf(-squareOf(far)) / fraction * std::numbers::inv_sqrtpi;
  return where(applyTo("Greater", x, tail), small, 1 - x.apply("Erf")).castTo(c[0].dtype());
}

static Formula cholesky(Composition &c) {
  int64_t order = orderOf(c);
  Formula rest = c[0].castTo(DType::F64), rows = withNewAxis(indicesUpTo(c, order), 1);
  SmallVector<Formula> columns;
  for (int64_t index = 0; index < order; ++index) {
    Formula column = sliced(rest, -1, index, index + 1);
    column = where(applyTo("Less", rows, static_cast<double>(index)), 0,
                   column / sliced(column, -2, index, index + 1).apply("Sqrt"));
    rest = rest - column * swapped(column, -1, -2);
    columns.push_back(column);
  }
  Formula factor = joined(columns, -1).castTo(c[0].dtype());
  return c.flag("upper") ? swapped(factor, -1, -2) : factor;
}

Definition findLoweringFormula(StringRef opName) {
  static const llvm::StringMap<Definition> formulas = {
      {"AddExt", [](Composition &c) { return c[0] + withAlpha(c); }},
      {"SubExt", [](Composition &c) { return c[0] - withAlpha(c); }},
      {"AddN",
       [](Composition &c) {
         c.require(!c[0].type().hasDynamicLength(), "the number of its terms is not known");
         Formula total = c[0].item(0);
         for (size_t index = 1; index < c[0].type().elements().size(); ++index)
           total = total + c[0].item(static_cast<int64_t>(index));
         return total;
       }},
      {"Atan2", angleOf},
      {"Round",
       [](Composition &c) {
         double scale = std::pow(10.0, static_cast<double>(c.integer("decimals")));
         return ((c[0].castTo(DType::F64) * scale).apply("Rint") / scale).castTo(c[0].dtype());
       }},
      {"LeftShift", [](Composition &c) { return shifted(c, true); }},
      {"RightShift", [](Composition &c) { return shifted(c, false); }},
      {"ScalarBool",
       [](Composition &c) { return c[0].apply("ScalarCast", {{"dtype", DType::Bool}}); }},
      {"Eye",
       [](Composition &c) {
         Formula rows = withNewAxis(countUpTo(c.value("n")), 1);
         return applyTo("Equal", rows, countUpTo(c.value("m")))
             .castTo(c.dtype("dtype", DType::F32));
       }},
      {"Gcd", commonDivisor},
      {"PopulationCount", countBits},
      {"Lgamma", logGamma<false>},
      {"Digamma", logGamma<true>},
      {"Erfc", complementaryErf},
      {"MatrixSolve", solve},
      {"LogMatrixDeterminant", logDeterminant},
      {"Cholesky", cholesky},
      {"OneHot", oneHot},
      {"Diagonal", diagonalOf},
      {"DiagonalView", diagonalOf},
      {"TensorCopySlices", copySlices},
      {"ScatterNd",
       [](Composition &c) {
         Formula zeros = c.op("Zeros", {}, {{"dtype", c[1].dtype()}}, c.value("shape"));
         return c.op("TensorScatterAdd", {zeros, c[0], c[1]});
       }},
      {"TensorScatterSub",
       [](Composition &c) { return c.op("TensorScatterAdd", {c[0], c[1], -c[2]}); }},
      {"TensorScatterDiv",
       [](Composition &c) {
         return c[0] / c.op("TensorScatterMul", {c[0].filled(1), c[1], c[2]});
       }},
      {"BincountExt",
       [](Composition &c) {
         Formula bins = c[0].castTo(DType::I64);
         Formula counts = c.has("weights") ? c[1] : bins.filled(1);
         Formula least = c.valueLike("minlength", bins).reshape(1);
         Formula size = reduced("ReduceMax", joined({bins + 1, least}, 0), 0, true);
         Formula zeros = c.op("Zeros", {}, {{"dtype", counts.dtype()}}, size);
         return c.op("TensorScatterAdd", {zeros, withNewAxis(bins, 1), counts});
       }},
      {"BiasAddGrad",
       [](Composition &c) {
         int64_t rank = c[0].rank();
         return sumOf(c[0],
                      axesExcept(c.literal("data_format").text() == "NHWC" ? rank - 1 : 1, rank));
       }},
      {"L2Normalize",
       [](Composition &c) {
         Formula squares = sumOf(c[0] * c[0], c.axis("axis", c[0]), true);
         return c[0] / atLeast(squares, c.real("epsilon")).apply("Sqrt");
       }},
      {"SoftmaxCrossEntropyWithLogits",
       [](Composition &c) {
         Formula logarithms = c[0].apply("LogSoftmax");
         return c.tuple({-sumOf(logarithms * c[1], 1), expOf(logarithms) - c[1]});
       }},
      {"CumProd",
       [](Composition &c) {
         return runningTotal(c, 1, [](Formula a, Formula b) { return a * b; });
       }},
      {"CumulativeLogsumexp",
       [](Composition &c) {
         DType dtype = c[0].dtype();
         return runningTotal(c,
                             dtype == DType::F16   ? -65504
                             : dtype == DType::F64 ? -DBL_MAX
                                                   : -FLT_MAX,
                             [](Formula a, Formula b) { return applyTo("LogAddExp", a, b); });
       }},
      {"Cummax", [](Composition &c) { return runningExtreme(c, "Maximum", DType::I64); }},
      {"Cummin", [](Composition &c) { return runningExtreme(c, "Minimum", DType::I32); }},
      {"CumminExt", [](Composition &c) { return runningExtreme(c, "Minimum", DType::I64); }},
      {"SearchSorted", searchSorted},
      {"UniqueConsecutive", uniqueNeighbours},
      {"AdaptiveMaxPool1D", adaptiveMaximum<1>},
      {"AdaptiveMaxPool2D", adaptiveMaximum<2>},
      {"AdaptiveMaxPool3D", adaptiveMaximum<3>},
  };
  return formulas.lookup(opName);
}

} // namespace anf
