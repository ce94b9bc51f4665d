// Further elementwise operators: special functions, bits, and small formulas.
#include "Common.h"
#include "Formulas.h"

#include <bit>
#include <cfloat>
#include <numeric>
#include <unsupported/Eigen/SpecialFunctions>

namespace anf::ops {

namespace special = Eigen::numext;

static double inverseErf(double x) {
  return std::abs(x) <= 1 ? special::ndtri((1 + x) / 2) / std::numbers::sqrt2 : NAN;
}
static double logGamma(double x) { return special::lgamma(x); }
static double sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

/// For those of Eigen's functions that take a reference.
template <double (*Function)(const double &)> static Result specialOf(OpCall &call) {
  return mapFloats(call, [](double x) { return Function(x); });
}

static constexpr BinaryRule Hypotenuse = {[](double a, double b) { return std::hypot(a, b); }};
static constexpr BinaryRule LowerGamma = {[](double a, double x) { return special::igamma(a, x); }};
static constexpr BinaryRule UpperGamma = {
    [](double a, double x) { return special::igammac(a, x); }};
static constexpr BinaryRule HurwitzZeta = {[](double x, double q) { return special::zeta(x, q); }};
static constexpr BinaryRule Polygamma = {
    [](double order, double x) { return special::polygamma(order, x); }};
static constexpr BinaryRule CommonDivisor = {nullptr, [](Wide a, Wide b) -> Wide {
                                               return std::gcd(uint64_t(a < 0 ? -a : a),
                                                               uint64_t(b < 0 ? -b : b));
                                             }};
static constexpr BinaryRule ShiftedLeft = {
    nullptr, [](Wide a, Wide b) -> Wide { return b < 0 || b > 63 ? 0 : uint64_t(a) << int(b); }};
static constexpr BinaryRule ShiftedRight = {
    nullptr, [](Wide a, Wide b) { return a >> int(std::clamp<Wide>(b, 0, 64)); }};

static Result nextAfter(OpCall &call) {
  static constexpr BinaryRule ofDoubles = {[](double a, double b) { return std::nextafter(a, b); }};
  static constexpr BinaryRule ofFloats = {
      [](double a, double b) -> double { return std::nextafter(float(a), float(b)); }};
  ANF_TRY(dtype, commonType(call.operands()));
  return dtype == DType::F64   ? binary<ofDoubles>(call)
         : dtype == DType::F32 ? binary<ofFloats>(call)
                               : unsupportedType(dtype);
}

static Result incompleteBeta(OpCall &call) {
  ANF_TRY(x, floatOperand(call, 2));
  ANF_TRY(a, doublesOfShape(call, 0, x.shape()));
  ANF_TRY(b, doublesOfShape(call, 1, x.shape()));
  Doubles values = readDoubles(x);
  for (size_t index = 0; index < values.size(); ++index)
    values[index] = special::betainc(a[index], b[index], values[index]);
  return doubleResult(x.dtype(), x.shape(), values);
}

static Result countBits(OpCall &call) {
  ANF_TRY(input, integerOperand(call, 0));
  std::vector<int64_t> values = readIntegers(input);
  for (int64_t &value : values)
    value = std::popcount(static_cast<uint64_t>(value) << (64 - 8 * dtypeSize(input.dtype())));
  return integerResult(DType::U8, input.shape(), values);
}

static Inferred inferBytes(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  return Fact::tensor(DType::U8, input.shape());
}

static Result checkNumerics(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  if (!llvm::all_of(readDoubles(input), [](double x) { return std::isfinite(x); }))
    return makeError("the input holds a NaN or an infinity");
  return Literal::tensor(input);
}

static void addSpecialFunctions(Table &table) {
  for (auto [name, kernel] : {std::pair("BesselI0", &specialOf<special::bessel_i0<double>>),
                              {"BesselI0e", &specialOf<special::bessel_i0e<double>>},
                              {"BesselI1", &specialOf<special::bessel_i1<double>>},
                              {"BesselI1e", &specialOf<special::bessel_i1e<double>>},
                              {"BesselJ0", &specialOf<special::bessel_j0<double>>},
                              {"BesselJ1", &specialOf<special::bessel_j1<double>>},
                              {"BesselK0", &specialOf<special::bessel_k0<double>>},
                              {"BesselK0e", &specialOf<special::bessel_k0e<double>>},
                              {"BesselK1", &specialOf<special::bessel_k1<double>>},
                              {"BesselK1e", &specialOf<special::bessel_k1e<double>>},
                              {"BesselY0", &specialOf<special::bessel_y0<double>>},
                              {"BesselY1", &specialOf<special::bessel_y1<double>>},
                              {"Digamma", &specialOf<special::digamma<double>>},
                              {"Lgamma", &onFloats<logGamma>},
                              {"Erfinv", &onFloats<inverseErf>},
                              {"Sinc", &onFloats<sinc>}})
    table.add(name, 1, kernel, inferFloats, Elementwise);
  table.add("Igamma", 2, binary<LowerGamma>, inferBinary<LowerGamma>, Elementwise);
  table.add("Igammac", 2, binary<UpperGamma>, inferBinary<UpperGamma>, Elementwise);
  table.add("Zeta", 2, binary<HurwitzZeta>, inferBinary<HurwitzZeta>, Elementwise);
  table.add("Polygamma", 2, binary<Polygamma>, inferBinary<Polygamma>, Elementwise);
  table.add("Betainc", 3, incompleteBeta, inferSame, Elementwise);
  table.add("Hypot", 2, binary<Hypotenuse>, inferBinary<Hypotenuse>, Elementwise);
  table.add("NextAfter", 2, nextAfter, inferBinary<Hypotenuse>, Elementwise);
  table
      .define("Mvlgamma", 1,
              [](Composition &c) {
                auto p = static_cast<double>(c.integer("p"));
                Formula steps = indicesUpTo(c, c.integer("p")).castTo(c[0].dtype()) / 2;
                return sumOf((withNewAxis(c[0], -1) - steps).apply("Lgamma"), -1) +
                       p * (p - 1) / 4 * std::log(std::numbers::pi);
              })
      .gradient(nullptr)
      .attribute("p");
}

static void addBitOps(Table &table) {
  table.add("Gcd", 2, binary<CommonDivisor>, inferBinary<CommonDivisor>, Elementwise);
  table.add("LeftShift", 2, binary<ShiftedLeft>, inferBinary<ShiftedLeft>, Elementwise);
  table.add("RightShift", 2, binary<ShiftedRight>, inferBinary<ShiftedRight>, Elementwise);
  table.add("PopulationCount", 1, countBits, inferBytes, Elementwise);
  table.define("Lcm", 2, [](Composition &c) {
    return absOf(applyTo("DivNoNan", c[0], applyTo("Gcd", c[0], c[1])) * c[1]);
  });
  for (const char *name : {"Invert", "BitwiseNot"})
    table.define(name, 1, [](Composition &c) {
      return c[0].dtype() == DType::Bool ? c[0].apply("LogicalNot") : -c[0] - 1;
    });
  for (const char *kind : {"Tensor", "Scalar"}) {
    table.define("BitwiseAnd" + std::string(kind), 2,
                 [](Composition &c) { return applyTo("BitwiseAnd", c[0], c[1]); });
    table.define("BitwiseOr" + std::string(kind), 2,
                 [](Composition &c) { return applyTo("BitwiseOr", c[0], c[1]); });
    table.define("BitwiseXor" + std::string(kind), 2,
                 [](Composition &c) { return applyTo("BitwiseXor", c[0], c[1]); });
  }
}

/// The first two operands, as tensors of the type that their quotient would have.
static std::pair<Formula, Formula> asFloats(Composition &c) {
  DType dtype = applyTo("Div", c[0], c[1]).dtype();
  return {c[0].castTo(dtype), c[1].castTo(dtype)};
}

static Formula logOfSum(Formula a, Formula b) {
  Formula larger = applyTo("Maximum", a, b);
  return larger + softplusOf(where(applyTo("Equal", a, b), 0, -absOf(a - b)));
}

static Formula isClose(Composition &c) {
  Formula a = c[0].castTo(DType::F64), b = c[1].castTo(DType::F64), gap = absOf(a - b);
  Formula isNear = applyTo("LessEqual", gap, absOf(b) * c.real("rtol") + c.real("atol"));
  isNear = applyTo("LogicalAnd", isNear, gap.apply("IsFinite"));
  isNear = applyTo("LogicalOr", isNear, applyTo("Equal", a, b));
  Formula isNan = a.apply("IsNan");
  return c.flag("equal_nan")
             ? applyTo("LogicalOr", isNear, applyTo("LogicalAnd", isNan, b.apply("IsNan")))
             : isNear;
}

static Formula withoutNaN(Composition &c) {
  Formula x = c[0];
  if (!isFloat(x.dtype()))
    return x;
  double most = x.dtype() == DType::F16 ? 65504 : x.dtype() == DType::F64 ? DBL_MAX : FLT_MAX;
  auto given = [&](StringRef name, double fallback) {
    return c.has(name) ? c.real(name) : fallback;
  };
  Formula y = where(x.apply("IsNan"), given("nan", 0), x);
  y = where(applyTo("Equal", x, HUGE_VAL), given("posinf", most), y);
  return where(applyTo("Equal", x, -HUGE_VAL), given("neginf", -most), y);
}

static void addSmallFormulas(Table &table) {
  table.define("Inv", 1,
               [](Composition &c) { return c[0].apply("Reciprocal").castTo(c[0].dtype()); });
  table.define("Log2", 1, [](Composition &c) { return logOf(c[0]) / std::numbers::ln2; });
  table.define("Log10", 1, [](Composition &c) { return logOf(c[0]) / std::numbers::ln10; });
  table.define("Exp2", 1,
               [](Composition &c) { return applyTo("Pow", c.constant(Literal::of(2.0)), c[0]); });
  table.define("Frac", 1, [](Composition &c) { return c[0] - c[0].apply("Trunc"); });
  table
      .define("Logit", 1,
              [](Composition &c) {
                double margin = c.real("eps");
                Formula x =
                    margin < 0 ? c[0] : applyTo("Minimum", atLeast(c[0], margin), 1 - margin);
                return logOf(x / (1 - x));
              })
      .option("eps", -1.0);
  table.define("LogAddExp", 2, [](Composition &c) { return logOfSum(c[0], c[1]); });
  table.define("LogAddExp2", 2, [](Composition &c) {
    Formula a = c[0] * std::numbers::ln2;
    return logOfSum(a, c[1] * std::numbers::ln2) / std::numbers::ln2;
  });
  for (const char *name : {"Xlogy", "XLogYScalarOther", "XLogYScalarSelf"})
    table.define(name, 2, [](Composition &c) {
      auto [x, y] = asFloats(c);
      Formula isZero = applyTo("Equal", x, 0);
      return x * logOf(where(applyTo("LogicalAnd", isZero, applyTo("Equal", y, y)), 1, y));
    });
  table.define("Xdivy", 2,
               [](Composition &c) { return c[0] / where(applyTo("Equal", c[0], 0), 1, c[1]); });
  table.define("MulNoNan", 2,
               [](Composition &c) { return where(applyTo("Equal", c[1], 0), 0, c[0]) * c[1]; });
  table.define("Heaviside", 2, [](Composition &c) {
    Formula step = c[0].mask("Greater", 0);
    return where(applyTo("Equal", c[0], 0), c[1], step);
  });
  table.define("Fmax", 2, [](Composition &c) {
    Formula larger = applyTo("Maximum", c[0], c[1]);
    return where(applyTo("NotEqual", c[1], c[1]), c[0], larger);
  });
  for (const char *name : {"FmodTensor", "FmodScalar"})
    table.define(name, 2, [](Composition &c) { return applyTo("Mod", c[0], c[1]); });
  table.define("ClampMin", 2, [](Composition &c) { return applyTo("Maximum", c[0], c[1]); });
  for (const char *name : {"Lerp", "LerpScalar"})
    table.define(name, 3,
                 [](Composition &c) { return c[0] + (c[1] - c[0]) * c[2].castTo(c[0].dtype()); });
  for (const char *name : {"Addcmul", "AddcmulExt"})
    table.define(name, 4,
                 [](Composition &c) { return c[0] + c[1] * c[2] * c[3].castTo(c[1].dtype()); });
  for (const char *name : {"Addcdiv", "AddcdivExt"})
    table.define(name, 4,
                 [](Composition &c) { return c[0] + c[1] / c[2] * c[3].castTo(c[1].dtype()); });
  table.define("NanToNum", 1, withoutNaN)
      .option("nan", Literal::none())
      .option("posinf", Literal::none())
      .option("neginf", Literal::none());
  table.define("Eps", 1, [](Composition &c) {
    return c[0].filled(c[0].dtype() == DType::F16   ? 0x1p-10
                       : c[0].dtype() == DType::F64 ? DBL_EPSILON
                                                    : FLT_EPSILON);
  });
  // Of real numbers, which are all that we compute with.
  for (const char *name : {"Real", "Conj"})
    table.define(name, 1, [](Composition &c) { return c[0].apply("Identity"); });

  table.define("IsClose", 2, isClose)
      .option("rtol", 1e-5)
      .option("atol", 1e-8)
      .option("equal_nan", true);
  table
      .define(
          "ApproximateEqual", 2,
          [](Composition &c) { return applyTo("Less", absOf(c[0] - c[1]), c.real("tolerance")); })
      .attribute("tolerance", 1e-5);
  table.define("IsNegInf", 1,
               [](Composition &c) { return applyTo("Equal", c[0].castTo(DType::F64), -HUGE_VAL); });
  table.define("NeScalar", 2, [](Composition &c) { return applyTo("NotEqual", c[0], c[1]); });
}

void addFunctionOps(Table &table) {
  addSpecialFunctions(table);
  addBitOps(table);
  addSmallFormulas(table);
  table.add("CheckNumerics", 1, checkNumerics, inferSame, passGradient).effects(Effects::Checks);
}

} // namespace anf::ops
