// Forms of the products, the normalizations and the LSTM.
#include "Forms.h"

namespace anf::onnx {

static Wire *withMatricesTransposed(const Site &s, unsigned index, bool transposes) {
  if (!transposes)
    return s.input(index);
  Shape axes = axesBetween(0, s.rank(index));
  std::swap(axes[axes.size() - 2], axes.back());
  return s->transpose(s.input(index), axes);
}

static Wire *product(const Site &s, bool transposesA, bool transposesB, Wire *bias = nullptr) {
  auto isMatrix = [&](unsigned index) { return s[index]->shape.size() == 2; };
  // onnxruntime's Gemm leaves its result unset where the inner size is 0.
  if (isMatrix(0) && isMatrix(1) && isFloat(s.dtype()) && !llvm::is_contained(s[1]->shape, 0) &&
      (transposesA || transposesB || bias) && (!bias || bias->shape.size() < 2))
    return s->op("Gemm", ArrayRef<Wire *>({s.input(0), s.input(1), bias}).drop_back(!bias),
                 {{"transA", transposesA}, {"transB", transposesB}});
  Wire *y = s->op("MatMul", {withMatricesTransposed(s, 0, transposesA),
                             withMatricesTransposed(s, 1, transposesB)});
  return bias ? s->op("Add", {y, bias}) : y;
}

static int64_t channelAxis(const Site &s) {
  return s.literal("data_format").text() == "NHWC" ? s.rank(0) - 1 : 1;
}

/// A vector, shaped to broadcast along that axis of the first operand.
static Wire *alongChannels(const Site &s, Wire *vector, int64_t axis) {
  return s->unsqueeze(vector, axesBetween(1, s.rank(0) - axis));
}

static Bundle addBias(const Site &s) {
  int64_t axis = channelAxis(s);
  Wire *x = s.input(0), *bias = s.input(1);
  // The layers of ONNX take a bias of their own.
  if (Step *layer = x->producer;
      layer && axis == 1 && layer->inputs.size() == 2 && s.node().arg(0)->hasOneUse()) {
    bool isProduct = layer->type == "MatMul" && isFloat(s.dtype()) &&
                     llvm::all_of(layer->inputs, [](Wire *factor) {
                       return factor->shape.size() == 2 && !llvm::is_contained(factor->shape, 0);
                     });
    if (isProduct || layer->type == "Gemm" || layer->type == "Conv" ||
        layer->type == "ConvTranspose")
      return s->op(isProduct ? "Gemm" : StringRef(layer->type),
                   {layer->inputs[0], layer->inputs[1], bias}, layer->settings);
  }
  return s->op("Add", {x, alongChannels(s, bias, axis)});
}

static Bundle batchNorm(const Site &s) {
  require(!s.flag(s.call().info()->writesOnlyIf), "it is in training");
  // Those of `mint` may have no scale and no shift.
  auto given = [&](unsigned index, double otherwise) {
    return s.operand(index).wire ? s[index]
                                 : s->filled(s->number(otherwise, s[3]), s->shapeOf(s[3]));
  };
  Shape axes = axesBetween(0, s.rank(0)), back = axes;
  std::rotate(axes.begin() + 1, axes.begin() + channelAxis(s), axes.begin() + channelAxis(s) + 1);
  std::rotate(back.begin() + 1, back.begin() + 2, back.begin() + channelAxis(s) + 1);
  DType dtype = std::max(s[0]->dtype, s[3]->dtype);
  SmallVector<Wire *, 5> inputs{s->transpose(s[0], axes), given(1, 1), given(2, 0), s[3], s[4]};
  for (Wire *&input : inputs)
    input = s->cast(input, dtype);
  Wire *y = s->op("BatchNormalization", inputs, {{"epsilon", s.real("epsilon")}});
  y = s->transpose(s->cast(y, s.dtype()), back);
  return s.name() == "BatchNorm" ? Bundle::of({y, s[1], s[2], s[3], s[4]})
                                 : Bundle::of({y, s[3], s[4]});
}

static Bundle layerNorm(const Site &s) {
  int64_t first = s.axis("begin_norm_axis");
  Shape axes = axesBetween(first, s.rank(0));
  Wire *x = s->cast(s[0], std::max(s.dtype(), DType::F32));
  Wire *mean = s->reduce("ReduceMean", x, axes, true), *centred = s->op("Sub", {x, mean});
  Wire *variance = s->reduce("ReduceMean", s->op("Mul", {centred, centred}), axes, true), *y;
  if (first == s.axis("begin_params_axis")) {
    y = s->op("LayerNormalization", {s[0], s.input(1), s.input(2)},
              {{"axis", first - s.rank(0)}, {"epsilon", s.real("epsilon")}});
  } else {
    Wire *deviation = s->op("Sqrt", s->op("Add", {variance, s->number(s.real("epsilon"), x)}));
    y = s->cast(s->op("Div", {centred, deviation}), s.dtype());
    y = s->op("Add", {s->op("Mul", {y, s.input(1)}), s.input(2)});
  }
  return Bundle::of({y, s->cast(mean, s.dtype(1)), s->cast(variance, s.dtype(2))});
}

static Bundle lstm(const Site &s) {
  require(s.integer("num_layers") == 1 && s.integer("proj_size") == 0,
          "only one layer, with no projection, is supported");
  int64_t size = s.integer("hidden_size"), width = s.dims(0).back();
  int64_t directions = s.flag("bidirectional") ? 2 : 1, start = 0;
  require(width > 0, "the width of its input is not known");
  // ONNX has the gates in the order input, output, forget, cell.
  auto takeWeights = [&](int64_t columns) {
    int64_t end = start + directions * 4 * size * columns;
    Wire *part = s->slice(s->reshape(s.input(3), -1), 0, std::exchange(start, end), end);
    part = s->reshape(part, {directions, 4, size * columns});
    return s->reshape(s->gather(part, s->integers({0, 3, 1, 2}), 1),
                      {directions, 4 * size, columns});
  };
  Wire *ofInput = takeWeights(width), *ofState = takeWeights(size), *bias = nullptr;
  if (s.flag("has_bias"))
    bias = s->op("Pad", {s->squeeze(takeWeights(1), 2), s->integers({0, 0, 0, 4 * size})});
  SmallVector<Wire *> results = s->several(
      "LSTM", {s[0], ofInput, ofState, bias, nullptr, s.input(1), s.input(2)},
      {{"hidden_size", size}, {"direction", directions == 2 ? "bidirectional" : "forward"}},
      {std::nullopt, std::nullopt, std::nullopt});
  results[0] = s->reshape(s->transpose(results[0], {0, 2, 1, 3}),
                          s->concat({s->shapeOf(s[0], 0, 2), s->integers(directions * size)}));
  // Scratch space for MindSpore's gradient.
  results.append(2, s->reshape(s->number(0, s[0]), {1, 1}));
  return Bundle::of(results);
}

void addLayerForms(Forms &forms) {
  forms.add("MatMul BatchMatMul",
            [](const Site &s) { return product(s, s.flag("transpose_a"), s.flag("transpose_b")); });
  forms.add("MatMulExt BatchMatMulExt", [](const Site &s) { return product(s, false, false); });
  forms.add("Dense", [](const Site &s) {
    return product(s, false, s.rank(1) > 1,
                   s.isNone("bias") ? nullptr : s->cast(s.value("bias"), s.dtype()));
  });
  forms.add("BiasAdd", addBias);
  forms.add("PReLU", [](const Site &s) {
    Wire *slopes = s->reshape(s.input(1), s.rank(0) > 1 ? Shape{-1} : Shape());
    return s->op("PRelu", {s.input(0), alongChannels(s, slopes, 1)});
  });
  forms.add("BatchNorm BatchNormExt", batchNorm);
  forms.add("LayerNorm", layerNorm);
  forms.add("LSTM", lstm);
}

} // namespace anf::onnx
