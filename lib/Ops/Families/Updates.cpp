// Operators that store into weights: assignments and the steps of optimizers.
#include "../Fast/Products.h"
#include "Common.h"

namespace anf::ops {

static Result assign(OpCall &call) { return storeInTarget(call, call.operand(1)); }

static Result copyInto(OpCall &call) {
  ANF_TRY(target, call.tensor(0));
  ANF_TRY(value, call.tensor(1));
  ANF_CHECK(broadcastToShape(value.shape(), target.shape()).takeError());
  return storeInTarget(call, Literal::tensor(broadcastTensor(value, target.shape())));
}

/// One element's share of each operand of an optimizer.
using Slots = MutableArrayRef<double>;

/// Runs `step` for each element of the first operand, and writes the operands that the table lists
/// as written. Every other operand has that shape too, or is one number. Gives the first
/// `numResults` of the written values.
static Result optimize(OpCall &call, size_t numResults, function_ref<void(Slots)> step) {
  ArrayRef<unsigned> written = call.info()->writtenOperands;
  ANF_TRY(variable, floatOperand(call, 0));
  std::vector<Tensor> operands;
  std::vector<Buffer> buffers;
  for (unsigned index = 0; index < call.info()->numInputs; ++index) {
    ANF_TRY(operand, call.tensor(index));
    bool isWritten = llvm::is_contained(written, index);
    if (isWritten && !call.operand(index).asTensor())
      return makeError("operand " + Twine(index) + " must be a tensor");
    if (isWritten || operand.numElements() != 1) {
      ANF_CHECK(floatOperand(call, index).takeError());
      ANF_CHECK(mergeShapes(operand.shape(), variable.shape()).takeError());
    }
    operands.push_back(operand);
  }
  for (unsigned index : written)
    buffers.emplace_back(operands[index].dtype(), variable.shape());

  // In pieces, so that the doubles stay in the cache.
  constexpr int64_t piece = 1024;
  int64_t count = variable.numElements();
  auto update = [&](int64_t first, int64_t length) {
    std::vector<Doubles> parts;
    for (const Tensor &operand : operands) {
      size_t size = dtypeSize(operand.dtype());
      parts.push_back(
          operand.numElements() == 1
              ? Doubles(length, readDoubles(operand)[0])
              : readDoubles(Tensor(operand.dtype(), length,
                                   operand.bytes().substr(first * size, length * size), nullptr)));
    }
    Doubles slots(parts.size());
    for (int64_t element = 0; element < length; ++element) {
      for (size_t index = 0; index < slots.size(); ++index)
        slots[index] = parts[index][element];
      step(slots);
      for (unsigned index : written)
        parts[index][element] = slots[index];
    }
    for (auto [index, buffer] : llvm::zip(written, buffers)) {
      Tensor part = tensorOfDoubles(operands[index].dtype(), length, parts[index]);
      llvm::copy(part.bytes(), buffer.bytes() + first * dtypeSize(part.dtype()));
    }
  };
  fast::inParallel((count + piece - 1) / piece, count, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * piece; first < std::min(end * piece, count); first += piece)
      update(first, std::min(piece, count - first));
  });

  std::vector<Tensor> results;
  for (auto [index, buffer] : llvm::zip(written, buffers))
    call.write(index, results.emplace_back(buffer.tensor()));
  results.resize(numResults);
  return numResults == 1 ? Literal::tensor(results[0]) : tupleResult(results);
}

static Result gradientDescent(OpCall &call) {
  enum { Variable, Rate, Gradient };
  return optimize(call, 1, [](Slots x) { x[Variable] -= x[Rate] * x[Gradient]; });
}

static Result momentum(OpCall &call) {
  enum { Variable, Velocity, Rate, Gradient, Momentum };
  ANF_TRY(nesterov, call.flag("use_nesterov"));
  return optimize(call, 1, [&](Slots x) {
    x[Velocity] = x[Velocity] * x[Momentum] + x[Gradient];
    x[Variable] -= x[Rate] * (nesterov ? x[Gradient] + x[Velocity] * x[Momentum] : x[Velocity]);
  });
}

static Result sgd(OpCall &call) {
  enum { Variable, Gradient, Rate, Velocity, Momentum, IsFirstStep };
  ANF_TRY(dampening, call.real("dampening"));
  ANF_TRY(decay, call.real("weight_decay"));
  ANF_TRY(nesterov, call.flag("nesterov"));
  return optimize(call, 1, [&](Slots x) {
    double change = x[Gradient] + decay * x[Variable];
    if (x[Momentum] > 0) {
      x[Velocity] =
          x[IsFirstStep] > 0 ? change : x[Velocity] * x[Momentum] + (1 - dampening) * change;
      x[IsFirstStep] = std::min(x[IsFirstStep], 0.0);
      change = nesterov ? change + x[Velocity] * x[Momentum] : x[Velocity];
    }
    x[Variable] -= x[Rate] * change;
  });
}

static Result adagrad(OpCall &call) {
  enum { Variable, Squares, Rate, Gradient };
  ANF_TRY(accumulates, call.flag("update_slots"));
  return optimize(call, 2, [&](Slots x) {
    if (accumulates)
      x[Squares] += x[Gradient] * x[Gradient];
    x[Variable] -= x[Rate] * x[Gradient] / std::sqrt(x[Squares]);
  });
}

static Result adam(OpCall &call) {
  enum { Variable, M, V, Beta1Power, Beta2Power, Rate, Beta1, Beta2, Epsilon, Gradient };
  ANF_TRY(nesterov, call.flag("use_nesterov"));
  return optimize(call, 3, [&](Slots x) {
    x[M] = std::lerp(x[Gradient], x[M], x[Beta1]);
    x[V] = std::lerp(x[Gradient] * x[Gradient], x[V], x[Beta2]);
    double rate = x[Rate] * std::sqrt(1 - x[Beta2Power]) / (1 - x[Beta1Power]);
    double direction = nesterov ? std::lerp(x[Gradient], x[M], x[Beta1]) : x[M];
    x[Variable] -= rate * direction / (std::sqrt(x[V]) + x[Epsilon]);
  });
}

static Result adamWeightDecay(OpCall &call) {
  enum { Variable, M, V, Rate, Beta1, Beta2, Epsilon, Decay, Gradient };
  return optimize(call, 3, [](Slots x) {
    x[M] = std::lerp(x[Gradient], x[M], x[Beta1]);
    x[V] = std::lerp(x[Gradient] * x[Gradient], x[V], x[Beta2]);
    x[Variable] -= x[Rate] * (x[M] / (std::sqrt(x[V]) + x[Epsilon]) + x[Decay] * x[Variable]);
  });
}

/// Gives the change, and writes only the moments.
static Result adamWithoutUpdate(OpCall &call) {
  enum { M, V, Beta1Power, Beta2Power, Rate, Beta1, Beta2, Epsilon, Gradient };
  ANF_TRY(nesterov, call.flag("use_nesterov"));
  Doubles changes;
  ANF_TRY(moments, optimize(call, 1, [&](Slots x) {
            x[M] = std::lerp(x[Gradient], x[M], x[Beta1]);
            x[V] = std::lerp(x[Gradient] * x[Gradient], x[V], x[Beta2]);
            double direction = nesterov ? std::lerp(x[Gradient], x[M], x[Beta1]) : x[M];
            changes.push_back(-x[Rate] * std::sqrt(1 - x[Beta2Power]) / (1 - x[Beta1Power]) *
                              direction / (std::sqrt(x[V]) + x[Epsilon]));
          }));
  return doubleResult(moments.dtype(), moments.asTensor()->shape(), changes);
}

static Result amsgrad(OpCall &call) {
  enum { Variable, M, V, Largest, Beta1Power, Beta2Power, Rate, Beta1, Beta2, Epsilon, Gradient };
  return optimize(call, 4, [](Slots x) {
    x[M] = std::lerp(x[Gradient], x[M], x[Beta1]);
    x[V] = std::lerp(x[Gradient] * x[Gradient], x[V], x[Beta2]);
    x[Largest] = std::max(x[Largest], x[V]);
    x[Variable] -= x[Rate] * std::sqrt(1 - x[Beta2Power]) / (1 - x[Beta1Power]) * x[M] /
                   (std::sqrt(x[Largest]) + x[Epsilon]);
  });
}

static Result adaMax(OpCall &call) {
  enum { Variable, M, V, Beta1Power, Rate, Beta1, Beta2, Epsilon, Gradient };
  return optimize(call, 3, [](Slots x) {
    x[M] = std::lerp(x[Gradient], x[M], x[Beta1]);
    x[V] = std::max(x[Beta2] * x[V], std::abs(x[Gradient]));
    x[Variable] -= x[Rate] / (1 - x[Beta1Power]) * x[M] / (x[V] + x[Epsilon]);
  });
}

static Result adadelta(OpCall &call) {
  enum { Variable, Squares, Changes, Rate, Decay, Epsilon, Gradient };
  return optimize(call, 3, [](Slots x) {
    x[Squares] = std::lerp(x[Gradient] * x[Gradient], x[Squares], x[Decay]);
    double change = std::sqrt((x[Changes] + x[Epsilon]) / (x[Squares] + x[Epsilon])) * x[Gradient];
    x[Changes] = std::lerp(change * change, x[Changes], x[Decay]);
    x[Variable] -= x[Rate] * change;
  });
}

static Result adagradWithEpsilon(OpCall &call) {
  enum { Variable, Squares, Rate, Gradient };
  ANF_TRY(accumulates, call.flag("update_slots"));
  ANF_TRY(epsilon, call.real("epsilon"));
  return optimize(call, 2, [&](Slots x) {
    x[Squares] += accumulates ? x[Gradient] * x[Gradient] : 0;
    x[Variable] -= x[Rate] * x[Gradient] / (std::sqrt(x[Squares]) + epsilon);
  });
}

/// Moves `value` towards zero by `amount`, and no further.
static double shrunk(double value, double amount) {
  return std::copysign(std::max(std::abs(value) - std::max(amount, 0.0), 0.0), value);
}

static Result dualAveraging(OpCall &call) {
  enum { Variable, Sum, Squares, Gradient, Rate, L1, L2, Step };
  return optimize(call, 1, [](Slots x) {
    x[Sum] += x[Gradient];
    x[Squares] += x[Gradient] * x[Gradient];
    // As MindSpore's CPU has it, which differs from its documentation for a negative sum.
    double pull = ((x[Sum] > 0) - (x[Sum] < 0)) * std::abs(x[Sum] - std::max(x[L1], 0.0) * x[Step]);
    x[Variable] = -x[Rate] * pull / (x[L2] * x[Step] * x[Rate] + std::sqrt(x[Squares]));
  });
}

static Result proximalDescent(OpCall &call) {
  enum { Variable, Rate, L1, L2, Gradient };
  return optimize(call, 1, [](Slots x) {
    x[Variable] =
        shrunk(x[Variable] - x[Rate] * x[Gradient], x[Rate] * x[L1]) / (1 + x[Rate] * x[L2]);
  });
}

static Result proximalAdagrad(OpCall &call) {
  enum { Variable, Squares, Rate, L1, L2, Gradient };
  return optimize(call, 2, [](Slots x) {
    x[Squares] += x[Gradient] * x[Gradient];
    double rate = x[Rate] / std::sqrt(x[Squares]);
    x[Variable] = shrunk(x[Variable] - rate * x[Gradient], rate * x[L1]) / (1 + rate * x[L2]);
  });
}

static Result followTheLeader(OpCall &call) {
  enum { Variable, Squares, Linear, Gradient, Rate, L1, L2, RatePower };
  return optimize(call, 1, [](Slots x) {
    double before = std::pow(x[Squares], -x[RatePower]);
    double after = std::pow(x[Squares] += x[Gradient] * x[Gradient], -x[RatePower]);
    x[Linear] += x[Gradient] - (after - before) / x[Rate] * x[Variable];
    x[Variable] = -shrunk(x[Linear], x[L1]) / (after / x[Rate] + 2 * x[L2]);
  });
}

/// Scales the gradient by whether its sign is that of its average.
template <bool IsPower> static Result bySign(OpCall &call) {
  enum { Variable, M, Rate, Base, SignDecay, Beta, Gradient };
  return optimize(call, 2, [](Slots x) {
    x[M] = std::lerp(x[Gradient], x[M], x[Beta]);
    double agreement = x[SignDecay] * ((x[Gradient] * x[M] > 0) - (x[Gradient] * x[M] < 0));
    x[Variable] -=
        x[Rate] * (IsPower ? std::exp(x[Base] * agreement) : x[Base] + agreement) * x[Gradient];
  });
}

/// For the optimizers whose result MindSpore's CPU leaves unset.
template <Kernel Step> static Result givingZeros(OpCall &call) {
  ANF_TRY(variable, Step(call));
  return tensorResult(
      filledTensor(call, variable.dtype(), variable.asTensor()->shape(), Literal::integer(0)));
}

static Result rmsProp(OpCall &call) {
  enum { Variable, Squares, Velocity, Rate, Gradient, Decay, Momentum, Epsilon };
  return optimize(call, 1, [](Slots x) {
    x[Squares] = std::lerp(x[Gradient] * x[Gradient], x[Squares], x[Decay]);
    x[Velocity] =
        x[Velocity] * x[Momentum] + x[Rate] * x[Gradient] / std::sqrt(x[Squares] + x[Epsilon]);
    x[Variable] -= x[Velocity];
  });
}

static Result centredRmsProp(OpCall &call) {
  enum { Variable, Mean, Squares, Velocity, Gradient, Rate, Decay, Momentum, Epsilon };
  return optimize(call, 1, [](Slots x) {
    x[Mean] = std::lerp(x[Gradient], x[Mean], x[Decay]);
    x[Squares] = std::lerp(x[Gradient] * x[Gradient], x[Squares], x[Decay]);
    if (double variance = x[Squares] - x[Mean] * x[Mean] + x[Epsilon]; variance > 0) {
      x[Velocity] = x[Velocity] * x[Momentum] + x[Rate] * x[Gradient] / std::sqrt(variance);
      x[Variable] -= x[Velocity];
    }
  });
}

//===--- Shape rules --------------------------------------------------------------------===//

static Inferred inferAssign(ShapeCall &call) { return inferStored(call, call.fact(1)); }

static Inferred inferCopyInto(ShapeCall &call) {
  return inferStored(call, inferCombined(Sum, call.fact(0), call.fact(1)));
}

/// For an optimizer that gives all that it writes.
static Inferred inferWritten(ShapeCall &call) {
  std::vector<Fact> results;
  for (unsigned index : call.info()->writtenOperands)
    results.emplace_back(call.fact(index).type().withoutRefKey());
  return Fact::tuple(std::move(results));
}

static Inferred inferPrint(ShapeCall &) { return Fact::tensor(DType::I32, 1); }

//===--- The table ----------------------------------------------------------------------===//

void addUpdateOps(Table &table) {
  table.add("Assign", 2, assign, inferAssign).inPlace();
  table.add("InplaceCopy", 2, copyInto, inferCopyInto).inPlace().operand("non_blocking", false);
  table.add("InplaceFillScalar", 2, copyInto, inferCopyInto).inPlace();
  table.add("InplaceFillTensor", 2, copyInto, inferCopyInto).inPlace();

  table.add("ApplyGradientDescent", 3, gradientDescent, inferSame).inPlace();
  table.add("ApplyMomentum", 5, momentum, inferSame)
      .inPlace()
      .writes({0, 1})
      .attribute("use_nesterov", false);
  table.add("SGD", 6, sgd, inferSame)
      .inPlace()
      .writes({0, 3, 5})
      .attribute("dampening", 0.0)
      .attribute("weight_decay", 0.0)
      .attribute("nesterov", false);
  table.add("ApplyAdagrad", 4, adagrad, inferWritten)
      .writes({0, 1})
      .attribute("update_slots", true);
  table.add("Adam", 10, adam, inferWritten).writes({0, 1, 2}).attribute("use_nesterov", false);
  table.add("AdamWeightDecay", 9, adamWeightDecay, inferWritten)
      .writes({0, 1, 2})
      .option("use_locking", false);

  table.add("AdamNoUpdateParam", 9, adamWithoutUpdate, inferSame)
      .writes({0, 1})
      .attribute("use_nesterov", false);
  table.add("ApplyAdamWithAmsgradV2", 11, amsgrad, inferWritten).writes({0, 1, 2, 3});
  table.add("ApplyAdaMax", 9, adaMax, inferWritten).writes({0, 1, 2});
  table.add("ApplyAdadelta", 7, adadelta, inferWritten).writes({0, 1, 2});
  table.add("ApplyAdagradV2", 4, adagradWithEpsilon, inferWritten)
      .writes({0, 1})
      .attribute("epsilon")
      .attribute("update_slots", true);
  table.add("ApplyAdagradDA", 8, dualAveraging, inferSame).inPlace().writes({0, 1, 2});
  table.add("ApplyProximalGradientDescent", 5, proximalDescent, inferSame).inPlace();
  table.add("ApplyProximalAdagrad", 6, proximalAdagrad, inferWritten).writes({0, 1});
  table.add("ApplyFtrl", 8, followTheLeader, inferSame).inPlace().writes({0, 1, 2});
  table.add("ApplyAddSign", 7, bySign<false>, inferWritten).writes({0, 1});
  table.add("ApplyPowerSign", 7, bySign<true>, inferWritten).writes({0, 1});
  table.add("ApplyRMSProp", 8, givingZeros<rmsProp>, inferSame).writes({0, 1, 2});
  table.add("ApplyCenteredRMSProp", 9, givingZeros<centredRmsProp>, inferSame).writes({0, 1, 2, 3});
  // It has no kernel, since only an interpreter has somewhere to print.
  table.add("Print", OpInfo::AnyNumber, nullptr, inferPrint).effects(Effects::IO);
}

} // namespace anf::ops
