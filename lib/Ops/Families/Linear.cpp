// Matrix products, and the layers that are made of them.
#include "../Fast/Products.h"
#include "Common.h"
#include "LinearGradients.h"

namespace anf::ops {

/// Each element is the dot product of a row of `a` and a row of `b`, whose matrices in each batch
/// are named by `batchesOfA` and `batchesOfB`.
template <typename T>
static std::vector<T> multiplyRows(const std::vector<T> &a, const std::vector<T> &b,
                                   Dims batchesOfA, Dims batchesOfB, int64_t rows, int64_t columns,
                                   int64_t depth) {
  // Integers wrap around.
  using Number = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  std::vector<T> result;
  for (auto [batchOfA, batchOfB] : llvm::zip(batchesOfA, batchesOfB)) {
    for (int64_t row = 0; row < rows; ++row) {
      const T *left = a.data() + (batchOfA * rows + row) * depth;
      // One sum waits for each of its additions, so several go side by side.
      constexpr int64_t together = 4;
      for (int64_t column = 0; column < columns; column += together) {
        std::array<const T *, together> right{};
        for (int64_t lane = 0; lane < together; ++lane)
          right[lane] =
              b.data() + (batchOfB * columns + std::min(column + lane, columns - 1)) * depth;
        std::array<Number, together> totals{};
        for (int64_t index = 0; index < depth; ++index)
          for (int64_t lane = 0; lane < together; ++lane)
            totals[lane] +=
                static_cast<Number>(left[index]) * static_cast<Number>(right[lane][index]);
        for (int64_t lane = 0; lane < std::min(together, columns - column); ++lane)
          result.push_back(static_cast<T>(totals[lane]));
      }
    }
  }
  return result;
}

static Tensor transposeMatrices(const Tensor &input) {
  auto rank = static_cast<int64_t>(input.shape().size());
  Offsets axes = walk(rank, 1);
  std::swap(axes[rank - 2], axes[rank - 1]);
  return transposeTensor(input, axes);
}

static Tensor multiplyFloats(const Tensor &a, const Tensor &b, bool transposeA, bool transposeB,
                             Dims shape) {
  Dims batches = shape.drop_back(2);
  int64_t rows = shape[batches.size()], columns = shape.back();
  int64_t depth = a.shape().take_back(2)[transposeA ? 0 : 1];
  Offsets ofA = broadcastOffsets(a.shape().drop_back(2), batches),
          ofB = broadcastOffsets(b.shape().drop_back(2), batches);
  // Batches that share one right side are the rows of one matrix.
  if (!transposeA && product(b.shape().drop_back(2)) == 1) {
    rows *= std::ssize(ofA);
    ofA = ofB = {0};
  }
  Buffer result(DType::F32, shape);
  fast::inParallel(std::ssize(ofA), product(shape), [&](int64_t first, int64_t end) {
    for (int64_t batch = first; batch < end; ++batch)
      fast::multiply(rows, columns, depth,
                     {a.bytes().data() + sizeof(float) * ofA[batch] * rows * depth,
                      a.shape().back(), transposeA},
                     {b.bytes().data() + sizeof(float) * ofB[batch] * depth * columns,
                      b.shape().back(), transposeB},
                     result.floats() + batch * rows * columns, columns);
  });
  return result.tensor();
}

static Expected<Tensor> multiply(const OpCall &call, const Tensor &a, const Tensor &b,
                                 bool transposeA, bool transposeB) {
  if (a.dtype() == DType::Bool)
    return unsupportedType(a.dtype());
  ANF_TRY(shape, matMulShape(a.shape(), b.shape(), transposeA, transposeB));
  ANF_TRY(count, call.checkedCount(shape));
  auto depth = static_cast<double>(a.shape().take_back(2)[transposeA ? 0 : 1]);
  if (fast::suitsProduct(call, a.dtype(), static_cast<double>(count) * depth))
    return multiplyFloats(a, b, transposeA, transposeB, shape);
  Tensor left = transposeA ? transposeMatrices(a) : a;
  Tensor right = transposeB ? b : transposeMatrices(b);
  Dims batches = Dims(shape).drop_back(2);
  auto compute = [&](auto read) {
    return multiplyRows(read(left), read(right), broadcastOffsets(a.shape().drop_back(2), batches),
                        broadcastOffsets(b.shape().drop_back(2), batches), shape[batches.size()],
                        shape.back(), left.shape().back());
  };
  if (isFloat(a.dtype()))
    return tensorOfDoubles(a.dtype(), shape, compute(readDoubles));
  return tensorOfIntegers(a.dtype(), shape, compute(readIntegers));
}

template <bool TakesBatches> static Result matMul(OpCall &call) {
  ANF_TRY(factors, promoteAll(call, call.operands().take_front(2)));
  ANF_TRY(transposeA, call.flag("transpose_a"));
  ANF_TRY(transposeB, call.flag("transpose_b"));
  if (!TakesBatches && (factors[0].shape().size() > 2 || factors[1].shape().size() > 2))
    return makeError("both operands must have rank 2");
  return tensorResult(multiply(call, factors[0], factors[1], transposeA, transposeB));
}

/// As NumPy's matmul: a vector is a matrix of one row or column, which the result lacks.
static Expected<Tensor> multiplyAnyRank(const OpCall &call, bool transposeB) {
  ANF_TRY(factors, promoteAll(call, call.operands().take_front(2)));
  auto isVector = [&](unsigned index) { return factors[index].shape().size() == 1; };
  auto asMatrix = [&](unsigned index) {
    return isVector(index) ? factors[index].reshaped({1, factors[index].numElements()})
                           : factors[index];
  };
  ANF_TRY(result, multiply(call, asMatrix(0), asMatrix(1), false, transposeB || isVector(1)));
  Shape shape = shapeOf(result.shape());
  if (isVector(0))
    shape.erase(shape.end() - 2);
  if (isVector(1))
    shape.pop_back();
  return result.reshaped(shape);
}

static Result matMulAnyRank(OpCall &call) { return tensorResult(multiplyAnyRank(call, false)); }

static Result dense(OpCall &call) {
  ANF_TRY(bias, call.option("bias"));
  ANF_TRY(result, multiplyAnyRank(call, true));
  if (bias.isNone())
    return Literal::tensor(result);
  return tensorResult(combine(call, Sum, Literal::tensor(result), bias));
}

static Result biasAdd(OpCall &call) {
  ANF_TRY(input, call.tensor(0));
  ANF_TRY(bias, call.tensor(1));
  ANF_TRY(axis, channelAxis(call, input.shape()));
  ANF_CHECK(mergeShapes(input.shape()[axis], bias.shape()).takeError());
  Shape perChannel(input.shape().size(), 1);
  perChannel[axis] = input.shape()[axis];
  return tensorResult(
      combine(call, Sum, call.operand(0), Literal::tensor(bias.reshaped(perChannel))));
}

//===--- Shape rules --------------------------------------------------------------------===//

template <bool TakesBatches> static Inferred inferMatMul(ShapeCall &call) {
  ANF_TRY(dtype, commonType(call.facts().take_front(2)));
  SmallVector<Shape, 2> shapes;
  for (const Fact &factor : call.facts().take_front(2)) {
    Dims shape = factor.type().shape();
    shapes.push_back(TakesBatches || hasRank(shape) ? shapeOf(shape) : Shape(2, UnknownDim));
  }
  if (!TakesBatches && (shapes[0].size() > 2 || shapes[1].size() > 2))
    return makeError("shapes " + shapeToString(shapes[0]) + " and " + shapeToString(shapes[1]) +
                     " are not both matrices");
  call.fallBackTo(anyShape(dtype));
  ANF_TRY(transposeA, call.flag("transpose_a"));
  ANF_TRY(transposeB, call.flag("transpose_b"));
  ANF_TRY(shape, matMulShape(shapes[0], shapes[1], transposeA, transposeB));
  return Fact::tensor(dtype, shape);
}

template <bool TransposesB> static Inferred inferMatMulAnyRank(ShapeCall &call) {
  ANF_TRY(dtype, commonType(call.facts().take_front(2)));
  Dims a = call.fact(0).type().shape(), b = call.fact(1).type().shape();
  if (!hasRank(a) || !hasRank(b))
    return anyShape(dtype);
  auto asMatrix = [](Dims dims) { return dims.size() == 1 ? Shape{1, dims[0]} : shapeOf(dims); };
  ANF_TRY(shape, matMulShape(asMatrix(a), asMatrix(b), false, TransposesB || b.size() == 1));
  if (a.size() == 1)
    shape.erase(shape.end() - 2);
  if (b.size() == 1)
    shape.pop_back();
  return Fact::tensor(dtype, shape);
}

static Inferred inferDense(ShapeCall &call) {
  ANF_TRY(bias, call.optionFact("bias"));
  ANF_TRY(result, inferMatMulAnyRank<true>(call));
  return bias.type() == Type::none() ? result : inferCombined(Sum, result, bias);
}

static Inferred inferBiasAdd(ShapeCall &call) {
  ANF_TRY(dtype, commonType(call.facts().take_front(2)));
  Shape shape = shapeOf(call.fact(0).type().shape());
  Dims bias = call.fact(1).type().shape();
  call.fallBackTo(Fact::tensor(dtype, shape));
  ANF_TRY(axis, hasRank(shape) ? channelAxis(call, shape) : notKnown());
  Expected<Shape> channels = mergeShapes(shape[axis], bias);
  if (llvm::errorToBool(channels.takeError()))
    return makeError("a bias of shape " + shapeToString(bias) + " does not fit an input of " +
                     shapeToString(shape));
  shape[axis] = channels->front();
  return Fact::tensor(dtype, shape);
}

//===--- The table ----------------------------------------------------------------------===//

void addLinearOps(Table &table) {
  for (OpDeclaration *op :
       {&table.add("MatMul", 2, matMul<false>, inferMatMul<false>, matMulGradient, CannotFail),
        &table.add("BatchMatMul", 2, matMul<true>, inferMatMul<true>, matMulGradient, CannotFail)})
    op->option("transpose_a", false).option("transpose_b", false);
  table.add("MatMulExt", 2, matMulAnyRank, inferMatMulAnyRank<false>, matMulAnyRankGradient,
            CannotFail);
  table.add("BatchMatMulExt", 2, matMulAnyRank, inferMatMulAnyRank<false>, matMulAnyRankGradient,
            CannotFail);
  table.add("Dense", 2, dense, inferDense, denseGradient, CannotFail)
      .operand("bias", Literal::none());
  table.add("BiasAdd", 2, biasAdd, inferBiasAdd, biasAddGradient, CannotFail).dataFormat();
}

} // namespace anf::ops
