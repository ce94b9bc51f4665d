// The gradients of the operators in Linear.cpp and Images.cpp.
#include "Gradients.h"

namespace anf::ops {

static Formula transposedIf(bool transposes, Formula matrices) {
  if (!transposes)
    return matrices;
  Shape axes = axesBetween(0, matrices.rank());
  std::reverse(axes.end() - 2, axes.end());
  return matrices.apply("Transpose", {{"perm", Literal::integers(axes)}});
}

static Formula matrixProduct(Formula a, Formula b, bool transposeA, bool transposeB) {
  Shape left = a.shape(), right = b.shape();
  if (left.size() < 2 || right.size() < 2) {
    a.builder().fail("a factor is not a matrix");
    return a;
  }
  // MindSpore's BatchMatMul does not broadcast correctly on the CPU.
  if (Dims(left).drop_back(2) != Dims(right).drop_back(2)) {
    Formula first = transposedIf(transposeA, a);
    return a.builder().op("MatMulExt", {first, transposedIf(transposeB, b)});
  }
  return a.builder().op(left.size() == 2 ? "MatMul" : "BatchMatMul", {a, b},
                        {{"transpose_a", Literal::boolean(transposeA)},
                         {"transpose_b", Literal::boolean(transposeB)}});
}

/// A vector takes part as a matrix of one row on the left, or of one column on the right.
static Error giveFactors(GradientCall &call, bool transposeA, bool transposeB) {
  Formula a = call.input(0), b = call.input(1), dy = call.adjoint();
  bool isRow = a.rank() == 1, isColumn = b.rank() == 1;
  if (isColumn) {
    b = withNewAxis(b, 1);
    dy = withNewAxis(dy, dy.rank());
    transposeB = false;
  }
  if (isRow) {
    a = withNewAxis(a, 0);
    dy = withNewAxis(dy, dy.rank() - 1);
  }
  Formula left = transposeA ? matrixProduct(b, dy, transposeB, true)
                            : matrixProduct(dy, b, false, !transposeB);
  Formula right = transposeB ? matrixProduct(dy, a, true, transposeA)
                             : matrixProduct(a, dy, !transposeA, false);
  call.giveBroadcast(0, left, 2);
  call.giveBroadcast(1, isColumn ? right.sum(right.rank() - 1, false) : right, 2);
  return Error::success();
}

static Error matMulGradient(GradientCall &call) {
  ANF_TRY(transposeA, call.flag("transpose_a"));
  ANF_TRY(transposeB, call.flag("transpose_b"));
  return giveFactors(call, transposeA, transposeB);
}

static Error matMulAnyRankGradient(GradientCall &call) { return giveFactors(call, false, false); }

static Error denseGradient(GradientCall &call) {
  if (call.needs(2))
    call.giveBroadcast(2, call.adjoint());
  return giveFactors(call, false, true);
}

static Error biasAddGradient(GradientCall &call) {
  Formula dy = call.adjoint();
  ANF_TRY(channel, channelAxisOf(call, dy.rank()));
  call.give(0, dy);
  call.give(1, dy.sum(axesExcept(channel, dy.rank()), false));
  return Error::success();
}

/// MindSpore's operators for these gradients take the convolution's own attributes.
static Error conv2DGradient(GradientCall &call) {
  std::vector<Attribute> attributes;
  for (const Attribute &attribute : call.node().primitive()->attributes())
    if (attribute.name != "input_names" && attribute.name != "output_names")
      attributes.push_back(attribute);
  // A convolution works this out for itself, but they do not.
  if (const Literal *pad = call.node().attribute("pad"); pad && !call.node().attribute("pad_list"))
    if (readOption(call.node(), "pad_mode") == Literal::string("pad"))
      attributes.emplace_back("pad_list", *pad);
  for (unsigned index : {0, 1}) {
    Formula target = call.input(index);
    Formula shape = target.type().hasStaticShape()
                        ? call.constant(Literal::integers(target.shape()))
                        : target.apply("Shape");
    CNode *part =
        call.nodes().op(index == 0 ? "Conv2DBackpropInput" : "Conv2DBackpropFilter",
                        {call.adjoint().value(), call.input(1 - index).value(), shape.value()},
                        target.type(), attributes);
    part->setNotes(call.node().notes());
    call.give(index, call.of(part));
  }
  return Error::success();
}

template <bool Averages> static Error poolGradient(GradientCall &call) {
  std::vector<Attribute> options;
  for (StringRef name : {"kernel_size", "strides", "pad_mode", "data_format"}) {
    ANF_TRY(value, call.option(name));
    options.emplace_back(name, value);
  }
  call.give(0, call.op(Averages ? "AvgPoolGrad" : "MaxPoolGrad",
                       {call.input(0), call.result(), call.adjoint()}, options));
  return Error::success();
}

void addLinearGradients(Table &table) {
  table.setGradients({
      {"MatMul BatchMatMul", matMulGradient},
      {"MatMulExt BatchMatMulExt", matMulAnyRankGradient},
      {"Dense", denseGradient},
      {"BiasAdd", biasAddGradient},
      {"Conv2D", conv2DGradient},
      {"MaxPool", poolGradient<false>},
      {"AvgPool", poolGradient<true>},
  });
}

} // namespace anf::ops
