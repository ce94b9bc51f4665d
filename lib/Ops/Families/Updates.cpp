// Operators that store into weights: assignments and the steps of optimizers.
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
  std::vector<Doubles> operands;
  for (unsigned index = 0; index < call.info()->numInputs; ++index) {
    ANF_TRY(operand, call.tensor(index));
    bool isShared = operand.numElements() == 1 && !llvm::is_contained(written, index);
    ANF_TRY(values, isShared ? Doubles(variable.numElements(), readDoubles(operand)[0])
                             : doublesOfShape(call, index, variable.shape()));
    operands.push_back(std::move(values));
  }

  Doubles slots(operands.size());
  for (size_t element = 0; element < operands[0].size(); ++element) {
    for (size_t index = 0; index < slots.size(); ++index)
      slots[index] = operands[index][element];
    step(slots);
    for (unsigned index : written)
      operands[index][element] = slots[index];
  }

  std::vector<Tensor> results;
  for (unsigned index : written) {
    if (!call.operand(index).asTensor())
      return makeError("operand " + Twine(index) + " must be a tensor");
    results.push_back(
        tensorOfDoubles(call.operand(index).dtype(), variable.shape(), operands[index]));
    call.write(index, results.back());
  }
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

  // It has no kernel, since only an interpreter has somewhere to print.
  table.add("Print", OpInfo::AnyNumber, nullptr, inferPrint).effects(Effects::IO);
}

} // namespace anf::ops
