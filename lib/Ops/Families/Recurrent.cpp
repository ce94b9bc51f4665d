// One layer of an LSTM, which is how nn.LSTM applies the operator.
#include "Common.h"
#include "Gradients.h"

namespace anf::ops {

namespace {
/// The operands of a layer, with the weights laid out as for a CPU: the matrices for the input,
/// then those for the state, then the biases. Each has the rows of the input, forget, cell and
/// output gates, in that order, and comes once for each direction.
struct Lstm {
  /// What one step of one item of the batch computed, and from what.
  struct Step {
    int64_t input, output;
    Doubles hidden, cell, gates;
  };

  /// Calls `visit(gate, part, column, weight)` for each weight that a step uses. The parts are 0
  /// for the input, 1 for the state and 2 for the bias.
  template <typename Visit> void forEachWeight(int64_t direction, Visit visit) const {
    int64_t start = 0, part = 0;
    for (int64_t columns : {width, size, int64_t{hasBias}}) {
      int64_t weight = start + direction * 4 * size * columns;
      for (int64_t gate = 0; gate < 4 * size; ++gate)
        for (int64_t column = 0; column < columns; ++column)
          visit(gate, part, column, weight++);
      start += directions * 4 * size * columns;
      ++part;
    }
  }
  double factor(const Step &step, int64_t part, int64_t column) const {
    return part == 0 ? inputs[step.input + column] : part == 1 ? step.hidden[column] : 1;
  }
  /// Runs one item of the batch in one direction, from the place of its state, and in that place.
  std::vector<Step> run(int64_t direction, int64_t item);

  DType dtype;
  int64_t length, batch, width, size, directions;
  bool hasBias;
  Shape stateShape, outputShape;
  Doubles inputs, hidden, cell, weights, outputs;
};
} // namespace

std::vector<Lstm::Step> Lstm::run(int64_t direction, int64_t item) {
  MutableArrayRef<double> h =
      MutableArrayRef<double>(hidden).slice((direction * batch + item) * size, size);
  MutableArrayRef<double> c =
      MutableArrayRef<double>(cell).slice((direction * batch + item) * size, size);
  std::vector<Step> steps;
  for (int64_t time = 0; time < length; ++time) {
    int64_t row = (direction == 0 ? time : length - 1 - time) * batch + item;
    steps.push_back(
        {row * width, (row * directions + direction) * size, h.vec(), c.vec(), Doubles(4 * size)});
    Step &step = steps.back();
    Doubles &gates = step.gates;
    forEachWeight(direction, [&](int64_t gate, int64_t part, int64_t column, int64_t weight) {
      gates[gate] += weights[weight] * factor(step, part, column);
    });
    for (int64_t gate = 0; gate < 4 * size; ++gate)
      gates[gate] = gate / size == 2 ? std::tanh(gates[gate]) : sigmoid(gates[gate]);
    for (int64_t unit = 0; unit < size; ++unit) {
      c[unit] = gates[size + unit] * c[unit] + gates[unit] * gates[2 * size + unit];
      outputs[step.output + unit] = h[unit] = gates[3 * size + unit] * std::tanh(c[unit]);
    }
  }
  return steps;
}

static Expected<Lstm> readLstm(const OpCall &call) {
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
  return Lstm{input.dtype(),
              length,
              batch,
              width,
              size,
              directions,
              hasBias,
              stateShape,
              {length, batch, directions * size},
              readDoubles(input),
              std::move(hidden),
              std::move(cell),
              readDoubles(packed),
              Doubles(count)};
}

static Result lstm(OpCall &call) {
  ANF_TRY(layer, readLstm(call));
  for (int64_t direction = 0; direction < layer.directions; ++direction)
    for (int64_t item = 0; item < layer.batch; ++item)
      layer.run(direction, item);
  // The last two results are scratch space for MindSpore's gradient.
  Tensor scratch = tensorOfDoubles(layer.dtype, {1, 1}, 0.0);
  return tupleResult({tensorOfDoubles(layer.dtype, layer.outputShape, layer.outputs),
                      tensorOfDoubles(layer.dtype, layer.stateShape, layer.hidden),
                      tensorOfDoubles(layer.dtype, layer.stateShape, layer.cell), scratch,
                      scratch});
}

/// Turns the adjoints of the state after a step into those of the gates and of the cell before it.
static Doubles gateAdjoints(const Lstm::Step &step, ArrayRef<double> ofHidden,
                            MutableArrayRef<double> ofCell) {
  size_t size = ofCell.size();
  Doubles ofGates(4 * size);
  for (size_t unit = 0; unit < size; ++unit) {
    double in = step.gates[unit], forget = step.gates[size + unit];
    double fresh = step.gates[2 * size + unit], out = step.gates[3 * size + unit];
    double squashed = std::tanh(forget * step.cell[unit] + in * fresh);
    double total = ofCell[unit] + ofHidden[unit] * out * (1 - squashed * squashed);
    ofGates[unit] = total * fresh * in * (1 - in);
    ofGates[size + unit] = total * step.cell[unit] * forget * (1 - forget);
    ofGates[2 * size + unit] = total * in * (1 - fresh * fresh);
    ofGates[3 * size + unit] = ofHidden[unit] * squashed * out * (1 - out);
    ofCell[unit] = total * forget;
  }
  return ofGates;
}

/// Takes an LSTM's four operands, its first three results, their adjoints and its scratch space.
/// Gives the adjoints of the operands.
static Result lstmGrad(OpCall &call) {
  ANF_TRY(layer, readLstm(call));
  ANF_TRY(ofOutputs, doublesOfShape(call, 7, layer.outputShape));
  ANF_TRY(ofHidden, doublesOfShape(call, 8, layer.stateShape));
  ANF_TRY(ofCell, doublesOfShape(call, 9, layer.stateShape));
  std::array<Doubles, 4> adjoints = {Doubles(layer.inputs.size()), std::move(ofHidden),
                                     std::move(ofCell), Doubles(layer.weights.size())};
  for (int64_t state = 0; state < layer.directions * layer.batch; ++state) {
    int64_t direction = state / layer.batch;
    auto h = MutableArrayRef<double>(adjoints[1]).slice(state * layer.size, layer.size);
    auto c = MutableArrayRef<double>(adjoints[2]).slice(state * layer.size, layer.size);
    std::vector<Lstm::Step> steps = layer.run(direction, state % layer.batch);
    for (const Lstm::Step &step : llvm::reverse(steps)) {
      Doubles ofResult(layer.size);
      for (int64_t unit = 0; unit < layer.size; ++unit)
        ofResult[unit] = std::exchange(h[unit], 0) + ofOutputs[step.output + unit];
      Doubles ofGates = gateAdjoints(step, ofResult, c);
      layer.forEachWeight(direction,
                          [&](int64_t gate, int64_t part, int64_t column, int64_t weight) {
                            adjoints[3][weight] += ofGates[gate] * layer.factor(step, part, column);
                            if (part < 2)
                              (part == 0 ? adjoints[0][step.input + column] : h[column]) +=
                                  ofGates[gate] * layer.weights[weight];
                          });
    }
  }
  SmallVector<Tensor> results;
  for (unsigned index = 0; index < adjoints.size(); ++index) {
    ANF_TRY(operand, call.tensor(index));
    results.push_back(tensorOfDoubles(operand.dtype(), operand.shape(), adjoints[index]));
  }
  return tupleResult(results);
}

//===--- Shape rules --------------------------------------------------------------------===//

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

static Inferred inferLstmGrad(ShapeCall &call) {
  std::vector<Fact> results;
  for (unsigned index = 0; index < 4; ++index) {
    ANF_TRY(operand, call.tensorType(index));
    results.push_back(Fact::tensor(operand.dtype(), operand.shape()));
  }
  return Fact::tuple(std::move(results));
}

//===--- Gradients ----------------------------------------------------------------------===//

static Error lstmGradient(GradientCall &call) {
  SmallVector<Value *> args;
  std::vector<Type> types;
  for (unsigned index = 0; index < 4; ++index) {
    args.push_back(call.operand(index).value());
    types.push_back(call.operand(index).type());
  }
  for (Formula input : {call.result(0), call.result(1), call.result(2), call.adjoint(0),
                        call.adjoint(1), call.adjoint(2), call.result(3)})
    args.push_back(input.value());
  CNode *adjoints =
      call.nodes().op("LSTMGrad", args, Type::tuple(types), sharedAttributes(call.node()));
  adjoints->setNotes(call.node().notes());
  for (unsigned index = 0; index < 4; ++index)
    call.give(index, call.of(adjoints).item(index));
  return Error::success();
}

//===--- The table ----------------------------------------------------------------------===//

void addRecurrentOps(Table &table) {
  for (OpDeclaration *op : {&table.add("LSTM", 4, lstm, inferLstm, lstmGradient),
                            &table.add("LSTMGrad", 11, lstmGrad, inferLstmGrad)})
    op->attribute("hidden_size")
        .attribute("num_layers", 1)
        .attribute("has_bias", true)
        .attribute("bidirectional", false)
        .attribute("proj_size", 0);
}

} // namespace anf::ops
