// grad: make the model return the gradients of its output.
//   graph @main(%x, %y) { return Mul(%x, %y) }  =>  graph @main(%x, %y) { return (%y, %x) }
#include "anf/IR/Layout.h"
#include "anf/Pass/ModelInputs.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Support/Escape.h"
#include "anf/Transforms/Gradient.h"

namespace anf {

static Expected<Value *> findVariable(const Module &module, StringRef name) {
  Expected<Parameter *> input = findModelInput(module, name);
  if (input)
    return *input;
  std::string notAnInput = toString(input.takeError());
  for (Weight *weight : module.weights())
    if (weight->key() == name)
      return weight;
  return makeError("no weight is called " + quote(name) + ", and " + notAnInput);
}

constexpr const char *TypeAdvice = "; give it one with --infer-shapes=input=NAME:TYPE";

namespace {

struct Grad final : Pass {
  Option<std::vector<std::string>> wrt{
      *this, "wrt", {}, "An input or a weight to differentiate by; may be repeated"};
  Option<bool> inputs{*this, "inputs", false, "Differentiate by all float inputs (the default)"};
  Option<bool> weights{*this, "weights", false, "Differentiate by all float weights"};
  Option<bool> value{*this, "value", false, "Return (value, gradients)"};
  Option<bool> sensitivity{*this, "sensitivity", false,
                           "Take the output's sensitivity as an input, instead of ones"};
  Option<bool> noRecompute{*this, "no-recompute", false,
                           "Keep closures, instead of running loops and nested branches again"};
  Option<uint64_t> budget{*this, "budget", 0,
                          "The most operands to add for captured values, before they go in tuples; "
                          "0 means 2,000 plus twice the model's"};

  Error run(PassContext &context) override {
    const Module &module = context.module();
    GradientOptions options{{}, *value, *sensitivity, !*noRecompute, *budget};
    for (StringRef name : *wrt) {
      ANF_TRY(variable, findVariable(module, name));
      if (!variable->type().isKnown())
        return makeError("the type of " + quote(name) + " is not known" + TypeAdvice);
      if (!holdsFloats(variable->type()))
        return makeError(quote(name) + " holds no floats: its type is " + variable->type().str());
      options.variables.push_back(variable);
    }
    auto addFloats = [&](auto values) {
      llvm::copy_if(values, std::back_inserter(options.variables),
                    [](Value *candidate) { return holdsFloats(candidate->type()); });
    };
    bool byInputs = *inputs || (wrt->empty() && !*weights);
    if (byInputs) {
      addFloats(module.main().parameters());
      for (Parameter *input : module.main().parameters())
        if (!input->type().isKnown() && !isMonad(input))
          context.rewriter().reachedLimit("leaves out " + describe(*input) +
                                          ", whose type is not known" + TypeAdvice);
    }
    if (*weights)
      addFloats(module.weights());
    if (options.variables.empty()) {
      StringRef kinds = !byInputs ? "weights" : *weights ? "inputs or weights" : "inputs";
      return makeError("the model has no float " + kinds + " to differentiate by");
    }
    return differentiate(context.rewriter(), options);
  }
};

} // namespace

void registerGrad(PassRegistry &registry) {
  registry.add<Grad>("grad", "Make the model return the gradients of its output",
                     PassInfo::ChangesInterface);
}

} // namespace anf
