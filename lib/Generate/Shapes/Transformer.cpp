// The `transformer` shape: one training step, unrolled into a single graph.
//
// A layer is single-head attention and a feed-forward block, each behind an RMS norm and inside a
// residual. The tensors are tiny, since it is the number of nodes that passes feel.
#include "ExportBuilder.h"

#include <array>

namespace anf::generate {

static constexpr int64_t NumTokens = 4;
static constexpr int64_t Width = 8;

namespace {

enum Projection : uint8_t { Query, Key, Val, Out, Up, Down, NumProjections };

struct Norm {
  Value *output;
  Value *inverse;
};

/// What the backward pass needs from the forward one, and what the optimiser needs from both.
struct Layer {
  std::array<Weight *, NumProjections> weights;
  std::array<Value *, NumProjections> loads, inputs, outputs, gradients;
  /// The last readers of the Loads.
  std::array<Value *, NumProjections> inputGradients;
  Norm attentionNorm, feedNorm;
  Value *attention;
};

class Transformer {
public:
  explicit Transformer(ExportBuilder &builder) : Build(builder) {}
  void build(size_t numLayers);

private:
  Value *flag(bool value) { return Build.constant(Literal::boolean(value)); }
  Weight *addWeight(const Twine &key, ArrayRef<int64_t> shape, float scale, float offset = 0);
  /// An elementwise operator, whose first operand has the full shape.
  Value *map(StringRef name, ArrayRef<Value *> args) {
    return Build.compute(name, args, args.front()->type());
  }
  Value *scale(Value *x, double factor) {
    return map("Muls", {x, Build.constant(Literal::real(factor))});
  }
  Value *matMul(Value *a, Value *b, bool transposeA = false, bool transposeB = false);
  Value *rowMean(Value *x);
  Norm normalise(Value *x);
  Value *normaliseGradient(const Norm &norm, Value *gradient);
  Value *project(Layer &layer, Projection which, Value *x);
  Value *projectGradient(Layer &layer, Projection which, Value *gradient);
  Value *forward(Layer &layer, Value *x);
  Value *backward(Layer &layer, Value *gradient);

  ExportBuilder &Build;
  Value *State = Build.constant(Literal::uMonad());
  unsigned NumElements = 0;
};

} // namespace

Weight *Transformer::addWeight(const Twine &key, ArrayRef<int64_t> shape, float scale,
                               float offset) {
  SmallVector<float, Width * Width> elements(*countElements(shape));
  for (float &element : elements)
    element = offset + scale * static_cast<float>(static_cast<int>(++NumElements * 37 % 61) - 30);
  return Build.addWeight(key, Tensor::fromElements<float>(DType::F32, shape, elements));
}

Value *Transformer::matMul(Value *a, Value *b, bool transposeA, bool transposeB) {
  Shape shape{a->type().shape()[transposeA ? 1 : 0], b->type().shape()[transposeB ? 0 : 1]};
  return Build.compute("MatMul", {a, b, flag(transposeA), flag(transposeB)},
                       Type::tensor(DType::F32, shape));
}

Value *Transformer::rowMean(Value *x) {
  return Build.compute("ReduceMean", {x, Build.constant(Literal::integers({-1})), flag(true)},
                       Type::tensor(DType::F32, {NumTokens, 1}));
}

Norm Transformer::normalise(Value *x) {
  static const Literal epsilon =
      Literal::tensor(Tensor::fromElements<float>(DType::F32, {}, 1e-5F));
  Value *meanSquare = rowMean(map("Square", x));
  Value *inverse = map("Rsqrt", map("Add", {meanSquare, Build.constant(epsilon)}));
  return {map("Mul", {x, inverse}), inverse};
}

Value *Transformer::normaliseGradient(const Norm &norm, Value *gradient) {
  Value *along = map("Mul", {norm.output, rowMean(map("Mul", {gradient, norm.output}))});
  return map("Mul", {map("Sub", {gradient, along}), norm.inverse});
}

Value *Transformer::project(Layer &layer, Projection which, Value *x) {
  layer.inputs[which] = x;
  layer.loads[which] = Build.load(layer.weights[which], State);
  return layer.outputs[which] = matMul(x, layer.loads[which]);
}

Value *Transformer::projectGradient(Layer &layer, Projection which, Value *gradient) {
  layer.gradients[which] = matMul(layer.inputs[which], gradient, /*transposeA=*/true);
  return layer.inputGradients[which] = matMul(gradient, layer.loads[which], false, true);
}

static constexpr double ScoreScale = 0.35355339; // 1 / sqrt(Width)

Value *Transformer::forward(Layer &layer, Value *x) {
  layer.attentionNorm = normalise(x);
  for (Projection which : {Query, Key, Val})
    project(layer, which, layer.attentionNorm.output);
  Value *scores = scale(matMul(layer.outputs[Query], layer.outputs[Key], false, true), ScoreScale);
  layer.attention = map("Softmax", {scores, Build.constant(Literal::integers({-1}))});
  x = map("Add", {x, project(layer, Out, matMul(layer.attention, layer.outputs[Val]))});

  layer.feedNorm = normalise(x);
  Value *hidden = map("ReLU", project(layer, Up, layer.feedNorm.output));
  return map("Add", {x, project(layer, Down, hidden)});
}

Value *Transformer::backward(Layer &layer, Value *gradient) {
  Value *hidden = map("ReluGrad", {projectGradient(layer, Down, gradient), layer.inputs[Down]});
  gradient =
      map("Add", {gradient, normaliseGradient(layer.feedNorm, projectGradient(layer, Up, hidden))});

  Value *mixed = projectGradient(layer, Out, gradient);
  Value *attention = matMul(mixed, layer.outputs[Val], false, true);
  Value *along = scale(rowMean(map("Mul", {attention, layer.attention})), NumTokens);
  Value *scores = scale(map("Mul", {map("Sub", {attention, along}), layer.attention}), ScoreScale);
  Value *query = projectGradient(layer, Query, matMul(scores, layer.outputs[Key]));
  Value *key = projectGradient(layer, Key, matMul(scores, layer.outputs[Query], true));
  Value *value = projectGradient(layer, Val, matMul(layer.attention, mixed, true));
  Value *normed = map("Add", {map("Add", {query, key}), value});
  return map("Add", {gradient, normaliseGradient(layer.attentionNorm, normed)});
}

void Transformer::build(size_t numLayers) {
  static constexpr std::array<const char *, NumProjections> names{"query", "key", "value",
                                                                  "out",   "up",  "down"};
  Type activations = Type::tensor(DType::F32, {NumTokens, Width});
  Value *x = Build.addParameter(Build.graph(), "x", activations);
  Value *target = Build.addParameter(Build.graph(), "target", activations);

  std::vector<Layer> layers(numLayers);
  for (size_t index = 0; index < numLayers; ++index) {
    for (size_t which = 0; which < NumProjections; ++which)
      layers[index].weights[which] =
          addWeight("layers." + Twine(index) + "." + names[which], {Width, Width}, 1.0F / 128);
    Build.setCell("Default/layers-CellList/" + Twine(index) + "-Block");
    x = forward(layers[index], x);
  }
  Build.setCell("Default/loss-MSELoss");
  Value *error = map("Sub", {x, target});
  Value *loss = Build.compute(
      "ReduceMean", {map("Square", error), Build.constant(Literal::integers({0, 1})), flag(false)},
      Type::tensor(DType::F32, {}));
  Value *gradient = scale(error, 2.0 / (NumTokens * Width));
  for (size_t index = numLayers; index-- > 0;) {
    Build.setCell("Gradients/Default/layers-CellList/" + Twine(index) + "-Block");
    gradient = backward(layers[index], gradient);
  }

  Build.setCell("Default/optimizer-Momentum");
  Weight *rate = addWeight("learning_rate", {}, 0, 0.01F);
  Weight *momentum = addWeight("momentum", {}, 0, 0.9F);
  const Attribute attributes[] = {{"side_effect_mem", true},
                                  {"use_nesterov", false},
                                  {"use_locking", false},
                                  {"gradient_scale", Literal::real(1)}};
  for (Layer &layer : layers) {
    // A Load is an alias, so the updates wait for all that reads it.
    SmallVector<Value *, 3 * NumProjections> readers;
    for (const auto *values : {&layer.loads, &layer.outputs, &layer.inputGradients})
      llvm::append_range(readers, *values);
    State = Build.updateState(State, Build.makeTuple(readers));
    for (size_t which = 0; which < NumProjections; ++which) {
      Weight *weight = layer.weights[which];
      Weight *moment = addWeight("moments." + weight->key(), {Width, Width}, 0);
      Value *update = Build.compute("ApplyMomentum",
                                    {weight, moment, rate, layer.gradients[which], momentum, State},
                                    weight->type().withoutRefKey(), attributes);
      State = Build.updateState(State, update);
    }
  }
  Build.finish(Build.depend(Build.makeTuple({loss, gradient}), State));
}

void buildTransformer(ExportBuilder &builder, size_t layers) { Transformer(builder).build(layers); }

} // namespace anf::generate
