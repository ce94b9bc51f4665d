// Matrix products, and the layers that are made of them.
#include "Common.h"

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
      for (int64_t column = 0; column < columns; ++column) {
        const T *right = b.data() + (batchOfB * columns + column) * depth;
        Number total = 0;
        for (int64_t index = 0; index < depth; ++index)
          total += static_cast<Number>(left[index]) * static_cast<Number>(right[index]);
        result.push_back(static_cast<T>(total));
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

static Expected<Tensor> multiply(const OpCall &call, const Tensor &a, const Tensor &b,
                                 bool transposeA, bool transposeB) {
  if (a.dtype() == DType::Bool)
    return unsupportedType(a.dtype());
  ANF_TRY(shape, matMulShape(a.shape(), b.shape(), transposeA, transposeB));
  ANF_CHECK(call.checkedCount(shape).takeError());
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

namespace {
/// One direction of an LSTM layer. Each matrix has the rows of the input, forget, cell and output
/// gates, in that order.
struct LstmCell {
  ArrayRef<double> inputWeights, stateWeights, bias;

  void step(ArrayRef<double> input, MutableArrayRef<double> hidden,
            MutableArrayRef<double> cell) const {
    size_t size = hidden.size();
    Doubles gates = bias.empty() ? Doubles(4 * size) : bias.vec();
    for (size_t row = 0; row < gates.size(); ++row) {
      for (size_t column = 0; column < input.size(); ++column)
        gates[row] += inputWeights[row * input.size() + column] * input[column];
      for (size_t column = 0; column < size; ++column)
        gates[row] += stateWeights[row * size + column] * hidden[column];
    }
    for (size_t unit = 0; unit < size; ++unit) {
      cell[unit] = sigmoid(gates[size + unit]) * cell[unit] +
                   sigmoid(gates[unit]) * std::tanh(gates[2 * size + unit]);
      hidden[unit] = sigmoid(gates[3 * size + unit]) * std::tanh(cell[unit]);
    }
  }
};
} // namespace

/// One layer, which is how nn.LSTM applies the operator, with the weights laid out as for a CPU.
static Result lstm(OpCall &call) {
  ANF_TRY(input, floatOperand(call, 0));
  ANF_TRY(packed, floatOperand(call, 3));
  ANF_TRY(size, call.integer("hidden_size"));
  ANF_TRY(numLayers, call.integer("num_layers"));
  ANF_TRY(hasBias, call.flag("has_bias"));
  ANF_TRY(bidirectional, call.flag("bidirectional"));
  ANF_TRY(projection, call.integer("proj_size"));
  if (numLayers != 1 || projection != 0)
    return makeError("only one layer, with no projection, is supported");
  if (input.shape().size() != 3 || size < 1)
    return makeError("the input must have rank 3, and 'hidden_size' must be positive");
  int64_t length = input.shape()[0], batch = input.shape()[1], width = input.shape()[2];
  int64_t directions = bidirectional ? 2 : 1;
  ANF_TRY(count, call.checkedCount({length, batch, directions, size}));
  Shape stateShape = {directions, batch, size};
  ANF_TRY(hidden, doublesOfShape(call, 1, stateShape));
  ANF_TRY(cell, doublesOfShape(call, 2, stateShape));
  if (Wide(4 * directions) * size * (width + size + hasBias) != packed.numElements())
    return makeError("the number of weights does not fit the sizes of the input and the state");

  Doubles inputs = readDoubles(input), weights = readDoubles(packed), outputs(count);
  for (int64_t direction = 0; direction < directions; ++direction) {
    ArrayRef<double> rest = weights;
    auto takeMatrix = [&](int64_t columns) {
      int64_t each = 4 * size * columns;
      return std::exchange(rest, rest.drop_front(directions * each)).slice(direction * each, each);
    };
    LstmCell layer = {takeMatrix(width), takeMatrix(size), takeMatrix(hasBias)};
    for (int64_t item = 0; item < batch; ++item) {
      int64_t state = (direction * batch + item) * size;
      for (int64_t step = 0; step < length; ++step) {
        int64_t row = (direction == 0 ? step : length - 1 - step) * batch + item;
        layer.step(ArrayRef<double>(inputs).slice(row * width, width),
                   {&hidden[state], static_cast<size_t>(size)},
                   {&cell[state], static_cast<size_t>(size)});
        std::copy_n(&hidden[state], size, &outputs[(row * directions + direction) * size]);
      }
    }
  }
  // The last two results are scratch space for MindSpore's gradient.
  DType dtype = input.dtype();
  Tensor scratch = tensorOfDoubles(dtype, {1, 1}, 0.0);
  return tupleResult({tensorOfDoubles(dtype, {length, batch, directions * size}, outputs),
                      tensorOfDoubles(dtype, stateShape, hidden),
                      tensorOfDoubles(dtype, stateShape, cell), scratch, scratch});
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

static Inferred inferLstm(ShapeCall &call) {
  ANF_TRY(input, call.tensorType(0));
  ANF_TRY(hidden, call.tensorType(1));
  ANF_TRY(cell, call.tensorType(2));
  ANF_TRY(size, call.integer("hidden_size"));
  ANF_TRY(bidirectional, call.flag("bidirectional"));
  ANF_TRY(projection, call.integer("proj_size"));
  if (projection != 0 || size < 1 || size > INT32_MAX)
    return notKnown();
  ANF_TRY(shape, mergeShapes(input.shape(), Shape(3, UnknownDim)));
  ANF_TRY(given, mergeShapes(hidden.shape(), cell.shape()));
  ANF_TRY(state, mergeShapes(given, {UnknownDim, shape[1], size}));
  DType dtype = input.dtype();
  Fact scratch = Fact::tensor(dtype, {1, 1});
  return Fact::tuple({Fact::tensor(dtype, {shape[0], state[1], bidirectional ? 2 * size : size}),
                      Fact::tensor(dtype, state), Fact::tensor(dtype, state), scratch, scratch});
}

//===--- The table ----------------------------------------------------------------------===//

void addLinearOps(Table &table) {
  for (Table::Entry entry :
       {table.add("MatMul", 2, matMul<false>, inferMatMul<false>, CannotFail),
        table.add("BatchMatMul", 2, matMul<true>, inferMatMul<true>, CannotFail)})
    entry.option("transpose_a", false).option("transpose_b", false);
  table.add("MatMulExt", 2, matMulAnyRank, inferMatMulAnyRank<false>, CannotFail);
  table.add("BatchMatMulExt", 2, matMulAnyRank, inferMatMulAnyRank<false>, CannotFail);
  table.add("Dense", 2, dense, inferDense, CannotFail).operand("bias", Default::none());
  table.add("BiasAdd", 2, biasAdd, inferBiasAdd, CannotFail).dataFormat();
  table.add("LSTM", 4, lstm, inferLstm)
      .attribute("hidden_size")
      .attribute("num_layers", 1)
      .attribute("has_bias", true)
      .attribute("bidirectional", false)
      .attribute("proj_size", 0);
}

} // namespace anf::ops
