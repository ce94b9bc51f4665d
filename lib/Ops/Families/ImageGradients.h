// The gradients of the operators in Images.cpp.
#ifndef ANF_LIB_OPS_FAMILIES_IMAGEGRADIENTS_H
#define ANF_LIB_OPS_FAMILIES_IMAGEGRADIENTS_H

#include "Gradients.h"

namespace anf::ops {

/// For an operator that takes the node's own attributes, as those of one convolution do.
inline Formula relatedConvolution(GradientCall &call, StringRef opName, Formula first,
                                  Formula second, Formula model) {
  std::vector<Attribute> attributes = sharedAttributes(call.node());
  // A convolution works this out for itself, but the others do not.
  if (const Literal *pad = call.node().attribute("pad"); pad && !call.node().attribute("pad_list"))
    if (readOption(call.node(), "pad_mode") == Literal::string("pad"))
      attributes.emplace_back("pad_list", *pad);
  SmallVector<Value *> args{first.value(), second.value()};
  if (opName != "Conv2D")
    args.push_back(model.type().hasStaticShape()
                       ? call.constant(Literal::integers(model.shape())).value()
                       : model.apply("Shape").value());
  CNode *node = call.nodes().op(opName, args, model.type(), attributes);
  node->setNotes(call.node().notes());
  return call.of(node);
}

inline Error conv2DGradient(GradientCall &call) {
  Formula image = call.input(0), filter = call.input(1), dy = call.adjoint();
  call.give(0, relatedConvolution(call, "Conv2DBackpropInput", dy, filter, image));
  call.give(1, relatedConvolution(call, "Conv2DBackpropFilter", dy, image, filter));
  return Error::success();
}

/// The adjoint takes the place of the convolution's input that the node gives the gradient of.
template <bool OfFilter> Error backpropGradient(GradientCall &call) {
  Formula given = call.input(0), other = call.input(1), dy = call.adjoint();
  call.give(
      0, relatedConvolution(call, "Conv2D", OfFilter ? other : dy, OfFilter ? dy : other, given));
  call.give(1, relatedConvolution(call, OfFilter ? "Conv2DBackpropInput" : "Conv2DBackpropFilter",
                                  given, dy, other));
  return Error::success();
}

/// Gives an operand what another operator of the same pooling makes of `inputs`.
inline Error givePooled(GradientCall &call, unsigned operand, StringRef opName,
                        ArrayRef<Formula> inputs) {
  std::vector<Attribute> options;
  for (StringRef name : {"kernel_size", "strides", "pad_mode", "data_format"}) {
    ANF_TRY(value, call.option(name));
    options.emplace_back(name, value);
  }
  call.give(operand, call.op(opName, inputs, options));
  return Error::success();
}

template <bool Averages> Error poolGradient(GradientCall &call) {
  return givePooled(call, 0, Averages ? "AvgPoolGrad" : "MaxPoolGrad",
                    {call.input(0), call.result(), call.adjoint()});
}

inline Error avgPoolGradGradient(GradientCall &call) {
  return givePooled(call, 2, "AvgPool", call.adjoint());
}

/// MaxPoolGrad and MaxPoolGradGrad are each other's transposes.
template <bool OfGradGrad> Error maxPoolGradGradient(GradientCall &call) {
  return givePooled(call, 2, OfGradGrad ? "MaxPoolGrad" : "MaxPoolGradGrad",
                    {call.input(0), call.input(1), call.adjoint()});
}

/// MindSpore resizes only floats.
inline Error upsampleGradient(GradientCall &call) {
  Formula x = call.operand(0);
  Formula sources = call.repeat(call.node(), {positionsOf(x).castTo(DType::F64)});
  call.give(0, scatterBack(call.adjoint(), sources.castTo(DType::I64), x));
  return Error::success();
}

} // namespace anf::ops

#endif // ANF_LIB_OPS_FAMILIES_IMAGEGRADIENTS_H
