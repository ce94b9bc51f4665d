// Where a trace starts and ends: the inputs, the outputs and the weights, with their names.
#include "Tracer.h"

#include "anf/Analysis/LookThrough.h"
#include "anf/IR/Describe.h"
#include "anf/IR/Dominators.h"
#include "anf/Ops/Elements.h"
#include "anf/Support/Escape.h"

namespace anf::tracing {

onnx::Structured trace(const Module &module, bool exposesState) {
  onnx::Structured result{std::make_unique<Module>()};
  Tracer(module, result).traceModel(exposesState);
  return result;
}

Tracer::Tracer(const Module &module, onnx::Structured &result)
    : Source(module), Result(result), Written(module, MemoryAnalysis::Doubt::None),
      Order(module, Written), Calls(module), Jumps(module), Subtrees(module), Blocks(module),
      Built(*result.module), Recursing(module), StepsLeft(2'000'000 + 16 * module.numNodes()) {
  Dominators dominators(module);
  ArrayRef<Graph *> graphs = dominators.preorder();
  for (auto place = static_cast<unsigned>(graphs.size()); place-- > 0;) {
    auto &[first, end] = Subtrees[graphs[place]];
    first = place;
    end = std::max(end, place + 1);
    if (Graph *parent = dominators.parent(graphs[place]))
      Subtrees[parent].second = std::max(Subtrees[parent].second, end);
  }
}

/// Less the name of its graph.
static std::string ownName(const Value &value, const Twine &otherwise) {
  StringRef name = value.name().substr(value.name().find(':') + 1);
  return name.empty() ? otherwise.str() : name.str();
}

Object Tracer::addInput(const Type &type, const std::string &name, bool mayBeWritten) {
  if (type.isSequence() && !type.hasDynamicLength()) {
    std::vector<Object> elements;
    for (const Type &element : type.elements())
      elements.push_back(
          addInput(element, name + "." + std::to_string(elements.size()), mayBeWritten));
    return Object::sequence(std::move(elements));
  }
  if (type == Type::none())
    return Object::of(Built.constant(Literal::none()));
  if (!isCarried(type)) {
    Result.problems.push_back("the input " + quote(name) + ": " +
                              (type.isKnown()
                                   ? "ONNX has no type like " + type.str()
                                   : "it has no type, which --infer-shapes can give it"));
    return Object::of(Built.lost);
  }
  Value *input = Built.module().main().addParameter(type.withoutRefKey(), name);
  Object object = objectOf(input, mayBeWritten);
  if (object.cell)
    Visible.push_back({object.cell, input, name});
  return object;
}

/// `spelled` is the value in the model, if it can be seen.
void Tracer::addOutput(const Object &object, const std::string &name, Value *spelled) {
  spend(1);
  if (object.elements) {
    auto tuple = spelled ? SequenceView::match(behindDepends(spelled)) : std::nullopt;
    for (size_t index = 0; index < object.elements->size(); ++index) {
      Value *element = tuple ? tuple->elements()[index] : nullptr;
      std::string numbered = name + "." + std::to_string(index);
      const Object &part = (*object.elements)[index];
      bool isNamed = element && isa<CNode>(element) && !part.elements;
      addOutput(part, isNamed ? ownName(*element, numbered) : numbered, element);
    }
    return;
  }
  try {
    Value *value = valueOf(object);
    Type type = value->type();
    if (type.isMonad() || type == Type::none() || (value == Built.lost && !Result.problems.empty()))
      return;
    if (!isCarried(type))
      refuse(type.isKnown() ? "ONNX has no type like " + type.str() : "its type is not known");
    Outputs.push_back(value);
    Result.outputs.push_back(name);
  } catch (const onnx::Refusal &refusal) {
    Result.problems.push_back("the output " + quote(name) + ": " + refusal.reason);
  }
}

void Tracer::addState(bool isWanted) {
  for (const auto &[cell, initial, name] : Visible) {
    if (cell->current == initial)
      continue;
    auto *weight = dyn_cast<Weight>(initial);
    if (isWanted) {
      addOutput(Object::in(*cell), name + ".new", nullptr);
      if (weight)
        Result.state.push_back(weight);
    } else if (weight) {
      Result.problems.push_back("the weight " + quote(name) +
                                ": the model writes it, which needs --onnx-state");
    } else {
      Result.warnings.push_back("the model writes its input " + quote(name) +
                                " in place; only --onnx-state gives the caller the new value");
    }
  }
}

void Tracer::traceModel(bool exposesState) {
  Graph &main = Source.main();
  try {
    std::vector<Object> args;
    for (Parameter *parameter : main.parameters())
      args.push_back(isMonad(parameter)
                         ? Object::of(Built.constant(Literal::uMonad()))
                         : addInput(parameter->type(),
                                    ownName(*parameter, "input" + Twine(parameter->index())),
                                    Written.mayBeWritten(parameter)));
    // Storage is made ahead of any branch or loop, since it outlives them.
    for (Weight *weight : Source.weights()) {
      if (!weight->hasUses())
        continue;
      Expected<Tensor> data = weight->data();
      if (data && (!isNumeric(data->dtype()) || !data->extra().empty()))
        data = makeError(describe(*weight) + ": it is quantised, or is no plain tensor of numbers");
      if (!data)
        Result.problems.push_back(toString(data.takeError()));
      Value *copy = data ? Built.module().addWeight(weight->key(), *data) : Built.lost;
      Object object = Globals[weight] = objectOf(copy, Written.mayBeWritten(weight));
      if (object.cell)
        Visible.push_back({object.cell, copy, weight->key().str()});
    }
    for (const Value *value : Written.writtenValues())
      if (const Literal *literal = literalOf(value))
        Globals[value] = objectOf(Built.constant(*literal), /*mayBeWritten=*/true);

    Object result = call({{&main, args, Built.truth(true)}}, nullptr);
    Value *output = main.output();
    addOutput(result, isa<CNode>(output) ? ownName(*output, "output") : "output", output);
    addState(exposesState);
    if (Outputs.empty() && Result.problems.empty())
      refuse("it returns no tensor and no number");
  } catch (const onnx::Refusal &refusal) {
    if (!refusal.reason.empty())
      Result.problems.push_back(describe(main) + ": " + refusal.reason);
    Result.mayNeedOptimizing = true;
  } catch (const Raised &) {
    Result.problems.push_back(describe(main) + ": it always raises an exception");
  } catch (const GivenUp &givenUp) {
    Result.problems.push_back(givenUp.reason);
    Result.mayNeedOptimizing = true;
  }
  Built.nodes().insertAtEnd(Built.module().main());
  Built.module().main().setOutput(Built.nodes().makeTuple(Outputs));
}

} // namespace anf::tracing
