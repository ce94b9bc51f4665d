// Linear algebra on batches of matrices, and the products that come down to MatMul.
#include "Common.h"
#include "Formulas.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>

namespace anf::ops {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

static Expected<Shape> squareShape(Dims shape) {
  if (hasRank(shape) &&
      (shape.size() < 2 ||
       llvm::errorToBool(mergeShapes(shape.back(), shape.drop_back().back()).takeError())))
    return makeError("shape " + shapeToString(shape) + " is not that of square matrices");
  return shapeOf(shape);
}

/// Calls `compute(a, b)` for each square matrix of the first operand and its match in `second`,
/// and gives results like `second`.
static Result mapMatrices(const OpCall &call, unsigned second,
                          function_ref<Error(const Matrix &, Matrix &)> compute) {
  ANF_TRY(a, floatOperand(call, 0));
  ANF_TRY(b, floatOperand(call, second));
  ANF_CHECK(squareShape(a.shape()).takeError());
  if (b.shape().size() != a.shape().size() || b.shape().drop_back() != a.shape().drop_back())
    return makeError("shape " + shapeToString(b.shape()) + " does not fit matrices of " +
                     shapeToString(a.shape()));
  int64_t rows = a.shape().back(), columns = b.shape().back();
  Doubles left = readDoubles(a), values = readDoubles(b);
  for (int64_t batch = 0; batch * rows * columns < std::ssize(values); ++batch) {
    Eigen::Map<Matrix> place(&values[batch * rows * columns], rows, columns);
    Matrix result = place;
    ANF_CHECK(compute(Eigen::Map<Matrix>(&left[batch * rows * rows], rows, rows), result));
    place = result;
  }
  return doubleResult(b.dtype(), b.shape(), values);
}

static Result solve(OpCall &call) {
  ANF_TRY(transposes, call.flag("adjoint"));
  return mapMatrices(call, 1, [&](const Matrix &a, Matrix &b) -> Error {
    Eigen::PartialPivLU<Matrix> factors(transposes ? Matrix(a.transpose()) : a);
    if ((factors.matrixLU().diagonal().array() == 0).any())
      return makeError("a matrix is singular");
    b = factors.solve(Matrix(b));
    return Error::success();
  });
}

static Result cholesky(OpCall &call) {
  ANF_TRY(isUpper, call.flag("upper"));
  return mapMatrices(call, 0, [&](const Matrix &a, Matrix &factor) -> Error {
    Eigen::LLT<Matrix> factors(a);
    if (factors.info() != Eigen::Success)
      return makeError("a matrix is not positive definite");
    factor = factors.matrixL();
    if (isUpper)
      factor.transposeInPlace();
    return Error::success();
  });
}

/// The sign of each determinant, and the logarithm of its size.
static Result logDeterminant(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  Doubles signs, logarithms;
  ANF_CHECK(mapMatrices(call, 0, [&](const Matrix &a, Matrix &) {
              Eigen::PartialPivLU<Matrix> factors(a);
              auto pivots = factors.matrixLU().diagonal().array();
              signs.push_back(static_cast<double>(factors.permutationP().determinant()) *
                              pivots.sign().prod());
              logarithms.push_back(pivots.abs().log().sum());
              return Error::success();
            }).takeError());
  Dims shape = input.shape().drop_back(2);
  signs.resize(product(shape), 1);
  logarithms.resize(signs.size());
  return tupleResult({tensorOfDoubles(input.dtype(), shape, signs),
                      tensorOfDoubles(input.dtype(), shape, logarithms)});
}

static Inferred inferSolution(ShapeCall &call) { return call.tensorType(1); }

static Inferred inferLogDeterminant(ShapeCall &call) {
  ANF_TRY(input, call.rankedType(0));
  ANF_CHECK(squareShape(input.shape()).takeError());
  Fact each = Fact::tensor(input.dtype(), input.shape().drop_back(2));
  return Fact::tuple({each, each});
}

//===--- Definitions --------------------------------------------------------------------===//

static Formula timesMatrix(Formula a, Formula b) { return applyTo("MatMulExt", a, b); }
static Formula solved(Formula a, Formula b, bool transposes = false) {
  return a.builder().op("MatrixSolve", {a, b}, {{"adjoint", transposes}});
}
static Formula triangleOf(Formula x, bool isLower, int64_t diagonal = 0) {
  return x.apply(isLower ? "Tril" : "Triu", {{"diagonal", diagonal}});
}

/// Each element's column less its row.
static Formula diagonalsOf(Composition &c, Formula x) {
  Formula columns = coordinates(c, x, -1);
  return columns - coordinates(c, x, -2);
}

static Formula identityLike(Composition &c, Formula x) {
  return diagonalsOf(c, x).mask("Equal", 0).castTo(x.dtype()).broadcastLike(x);
}

/// `x`, with `values` along a diagonal.
static Formula withDiagonal(Composition &c, Formula x, Formula values, int64_t offset) {
  Shape shape = c.sizes(values, 1);
  Formula places = applyTo("Minimum", coordinates(c, x, offset >= 0 ? -2 : -1),
                           static_cast<double>(shape.back() - 1));
  Formula spread = withNewAxis(gathered(values, flattened(places), -1), offset >= 0 ? -1 : -2);
  return where(applyTo("Equal", diagonalsOf(c, x), static_cast<double>(offset)), spread, x);
}

static Formula diagonalMatrix(Composition &c, Formula values, int64_t offset = 0) {
  Shape shape = c.sizes(values, 1);
  shape.back() += std::abs(offset);
  shape.push_back(int64_t(shape.back()));
  return withDiagonal(c, zerosOf(c, shape, values.dtype()), values, offset);
}

static Formula choleskySolved(Composition &c, Formula factor, Formula b) {
  bool isUpper = c.flag("upper");
  Formula triangle = triangleOf(factor, !isUpper);
  return solved(triangle, solved(triangle, b, isUpper), !isUpper);
}

static Formula matrixPower(Composition &c) {
  int64_t exponent = c.integer("n");
  Formula result = identityLike(c, c[0]), base = exponent < 0 ? solved(c[0], result) : c[0];
  for (; exponent != 0; exponent /= 2, base = timesMatrix(base, base))
    if (exponent % 2 != 0)
      result = timesMatrix(result, base);
  return result;
}

static Error solveGradient(GradientCall &call) {
  ANF_TRY(transposes, call.flag("adjoint"));
  Formula ofB = solved(call.input(0), call.adjoint(), !transposes), x = call.result();
  call.give(0, -call.op("BatchMatMul", {transposes ? x : ofB, transposes ? ofB : x},
                        {{"transpose_b", true}}));
  call.give(1, ofB);
  return Error::success();
}

/// `beta * input + alpha * product`, in which a `beta` of 0 hides any NaN.
static Formula scaledSum(Composition &c, Formula product) {
  Formula scaled = product * c.real("alpha");
  return c.real("beta") == 0 ? scaled : c[0] * c.real("beta") + scaled;
}

static Formula distances(Composition &c, Formula a, Formula b) {
  Formula first = withNewAxis(a, -2);
  return (first - withNewAxis(b, -3))
      .apply("LinalgVectorNorm", {{"ord", c.real("p")}, {"dim", -1}});
}

static void addProducts(Table &table) {
  for (const char *name : {"Mm", "Mv", "Dot", "Vdot"})
    table.define(name, 2, [](Composition &c) { return timesMatrix(c[0], c[1]); });
  for (const char *name : {"Ger", "Outer"})
    table.define(name, 2, [](Composition &c) { return withNewAxis(c[0], -1) * c[1]; });
  for (const char *name : {"Addmm", "Addmv", "Baddbmm"})
    table.define(name, 3, [](Composition &c) { return scaledSum(c, timesMatrix(c[1], c[2])); })
        .operand("beta", 1)
        .operand("alpha", 1);
  table
      .define("Addbmm", 3,
              [](Composition &c) { return scaledSum(c, sumOf(timesMatrix(c[1], c[2]), 0)); })
      .operand("beta", 1)
      .operand("alpha", 1);
  table
      .define("Cross", 2,
              [](Composition &c) {
                Shape shape = c.sizes(c[0], 1);
                // The default stands for the first dimension of size 3.
                int64_t axis = c.integer("dim") == -65530 ? llvm::find(shape, 3) - shape.begin()
                                                          : c.axis("dim", c[0]);
                c.require(axis < std::ssize(shape) && shape[axis] == 3,
                          "the vectors must have 3 elements");
                auto next = [&](Formula x) {
                  return x.apply("Roll", {{"shifts", -1}, {"dims", axis}});
                };
                Formula first = c[0] * next(c[1]);
                return next(first - next(c[0]) * c[1]);
              })
      .option("dim", -65530);
  table.define("Cdist", 2, [](Composition &c) { return distances(c, c[0], c[1]); })
      .option("p", 2.0);
  table
      .define("Pdist", 1,
              [](Composition &c) {
                int64_t count = c.sizes(c[0], 2).end()[-2];
                Formula pairs =
                    c.op("TriuIndices", {}, {{"row", count}, {"col", count}, {"offset", 1}});
                return applyTo("GatherNd", distances(c, c[0], c[0]), swapped(pairs, 0, 1));
              })
      .attribute("p", 2.0);
}

static void addDiagonals(Table &table) {
  table.define("Diag", 1, [](Composition &c) {
    Shape shape = c.sizes(c[0]), twice = shape;
    llvm::append_range(twice, shape);
    return diagonalMatrix(c, flattened(c[0])).reshape(twice);
  });
  table.define("DiagPart", 1, [](Composition &c) {
    Shape shape = c.sizes(c[0], 2);
    shape.resize(shape.size() / 2);
    return c[0].reshape({product(shape), product(shape)}).apply("Diagonal").reshape(shape);
  });
  table
      .define("DiagExt", 1,
              [](Composition &c) {
                int64_t offset = c.integer("diagonal");
                return c.dims(c[0]).size() == 1 ? diagonalMatrix(c, c[0], offset)
                                                : c[0].apply("Diagonal", {{"offset", offset}});
              })
      .operand("diagonal", 0);
  table
      .define("MatrixSetDiagV3", 2,
              [](Composition &c) {
                return withDiagonal(c, c[0], c[1].castTo(c[0].dtype()), c.integer("k"))
                    .reshapeLike(c[0]);
              })
      .shapeRule(inferSame)
      .operand("k");
  table
      .define("FillDiagonal", 1,
              [](Composition &c) {
                c.require(c.dims(c[0]).size() == 2 && !c.flag("wrap"),
                          "only matrices are supported, without 'wrap'");
                return where(applyTo("Equal", diagonalsOf(c, c[0]), 0), c.real("fill_value"), c[0]);
              })
      .shapeRule(inferSame)
      .attribute("fill_value")
      .attribute("wrap", false);
  // A negative width keeps that whole side.
  table
      .define("MatrixBandPart", 1,
              [](Composition &c) {
                c.dims(c[0], 2);
                Formula band =
                    c.integer("lower") < 0 ? c[0] : triangleOf(c[0], false, -c.integer("lower"));
                return c.integer("upper") < 0 ? band : triangleOf(band, true, c.integer("upper"));
              })
      .shapeRule(inferSame)
      .operand("lower")
      .operand("upper");
  for (const char *name : {"Trace", "TraceExt"})
    table.define(name, 1, [](Composition &c) { return sumOf(c[0].apply("Diagonal")); });
  table
      .define("TraceV2", 1,
              [](Composition &c) {
                Formula diagonal = c[0].apply("Diagonal", {{"offset", c.integer("offset")},
                                                           {"dim1", c.integer("axis1")},
                                                           {"dim2", c.integer("axis2")}});
                return diagonal.apply("SumExt", {{"dim", -1}, {"dtype", c.literal("dtype")}});
              })
      .operand("offset", 0)
      .operand("axis1", 0)
      .operand("axis2", 1)
      .operand("dtype", Literal::none(), Encoding::DType);
  table
      .define("TraceGrad", 1,
              [](Composition &c) {
                return identityLike(c, zerosOf(c, c.integers("shape"), c[0].dtype())) * c[0];
              })
      .operand("shape");
}

void addMatrixOps(Table &table) {
  addProducts(table);
  addDiagonals(table);
  table.add("MatrixSolve", 2, solve, inferSolution, solveGradient).attribute("adjoint", false);
  table.add("Cholesky", 1, cholesky, inferSame).option("upper", false);
  table.add("LogMatrixDeterminant", 1, logDeterminant, inferLogDeterminant);
  table
      .define("MatrixDeterminant", 1,
              [](Composition &c) {
                Formula parts = c[0].apply("LogMatrixDeterminant"), sign = parts.item(0);
                return sign * expOf(parts.item(1));
              })
      .gradient(nullptr);
  for (const char *name : {"MatrixInverse", "MatrixInverseExt"})
    table
        .define(
            name, 1,
            [](Composition &c) { return solved(c[0], identityLike(c, c[0]), c.flag("adjoint")); })
        .shapeRule(inferSame)
        .attribute("adjoint", false);
  table.define("MatrixPower", 1, matrixPower).shapeRule(inferSame).attribute("n");
  table
      .define("MatrixTriangularSolve", 2,
              [](Composition &c) {
                return solved(triangleOf(c[0], c.flag("lower")), c[1], c.flag("adjoint"));
              })
      .attribute("lower", true)
      .attribute("adjoint", false);
  table
      .define(
          "SolveTriangular", 2,
          [](Composition &c) {
            bool isLower = c.flag("lower"), isVector = c.dims(c[1]).size() < c.dims(c[0]).size();
            Formula a = c.flag("unit_diagonal")
                            ? identityLike(c, c[0]) + triangleOf(c[0], isLower, isLower ? -1 : 1)
                            : triangleOf(c[0], isLower);
            Formula x = solved(a, isVector ? withNewAxis(c[1], -1) : c[1], c.integer("trans") != 0);
            return isVector ? withoutAxis(x, -1) : x;
          })
      .operand("trans", 0)
      .operand("lower", false)
      .operand("unit_diagonal", false);
  table.define("CholeskySolve", 2, [](Composition &c) { return choleskySolved(c, c[1], c[0]); })
      .attribute("upper", false);
  table
      .define("CholeskyInverse", 1,
              [](Composition &c) { // The other triangle of the factor counts too.
                bool isUpper = c.flag("upper");
                return solved(c[0], solved(c[0], identityLike(c, c[0]), isUpper), !isUpper);
              })
      .shapeRule(inferSame)
      .option("upper", false);
}

} // namespace anf::ops
