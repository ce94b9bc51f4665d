// Operators whose kernels and shape rules are Python functions.
#include "Passes.h"

#include "anf/Formats/MindIR/Encoding.h"
#include "anf/Ops/Declaration.h"
#include "anf/Ops/ShapeRule.h"
#include "anf/Support/Escape.h"
#include "anf/Support/Suggest.h"

#include "llvm/ADT/StringMap.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace anf::python {

using namespace nb::literals;

namespace {
struct PythonOperator {
  /// `anf._operators.Operator`, whose functions a later declaration may change.
  nb::object object;
  unsigned numInputs;
  std::vector<std::string> options;
};
} // namespace

/// Guarded by the GIL. Never destroyed, like the table of operators.
static llvm::StringMap<PythonOperator> &pythonOperators() {
  static auto *operators = new llvm::StringMap<PythonOperator>;
  return *operators;
}

/// Calls a method of the operator with the inputs that `input` gives, and with its options.
static Expected<nb::object> callOperator(const OpCall &call, const char *method,
                                         function_ref<nb::object(unsigned)> input) {
  const PythonOperator &op = pythonOperators().find(call.info()->name)->second;
  nb::list inputs;
  for (unsigned index = 0; index < op.numInputs; ++index)
    inputs.append(input(index));
  nb::dict options;
  for (const std::string &name : op.options) {
    ANF_TRY(value, call.option(name));
    options[toPython(name)] = toPython(value);
  }
  return op.object.attr(method)(inputs, options);
}

/// Like `callPython`, for a body that may itself give an error.
static Error callPythonOr(function_ref<Error()> body) {
  Error failure = Error::success();
  Error raised = callPython([&] { failure = llvm::joinErrors(std::move(failure), body()); });
  return llvm::joinErrors(std::move(failure), std::move(raised));
}

static Expected<Literal> runPythonKernel(OpCall &call) {
  Literal result;
  ANF_CHECK(callPythonOr([&]() -> Error {
    ANF_TRY(returned, callOperator(call, "_run",
                                   [&](unsigned index) { return toPython(call.operand(index)); }));
    result = toLiteral(returned);
    return Error::success();
  }));
  if (!fitsType(result.type(), call.resultType()))
    return makeError("its kernel gave " + result.type().str() + ", where the model has " +
                     call.resultType().str());
  return result;
}

static Expected<Fact> inferWithPython(ShapeCall &call) {
  if (!llvm::all_of(call.facts(), [](const Fact &fact) { return fact.type().isKnown(); }))
    return notKnown();
  Type result;
  ANF_CHECK(callPythonOr([&]() -> Error {
    ANF_TRY(returned, callOperator(call, "_type_for", [&](unsigned index) {
              return nb::cast(call.fact(index).type().withoutRefKey());
            }));
    if (!returned.is_none() && !nb::try_cast(returned, result))
      return makeError("its `infer` must return an anf.Type, or None");
    return Error::success();
  }));
  return Fact(result);
}

static void declareOperator(nb::handle object, const std::string &name, unsigned numInputs,
                            const std::vector<std::string> &options,
                            const nb::typed<nb::dict, nb::str, Any> &defaults, bool isPure) {
  OpDeclaration declaration(name, numInputs);
  const OpInfo *known = findOp(name);
  // One that lacks only a kernel keeps its description.
  if (!known || known->numInputs == OpInfo::AnyNumber || known->kernel) {
    declaration.effects(isPure ? Effects() : Effects::Unknown);
    for (const std::string &option : options)
      declaration.attribute(option,
                            defaults.contains(option)
                                ? OpDeclaration::Default(toLiteral(defaults[option.c_str()]))
                                : OpDeclaration::Default());
  }
  declaration.kernel(runPythonKernel);
  if (!known || !known->shapeRule)
    declaration.shapeRule(inferWithPython);
  if (isLibraryInUse())
    throw Failure(Failure::Error,
                  "an operator cannot be declared while a model is being edited or run");
  if (!mindir::canSpellOperator(name, Primitive::Placement::Table))
    throw Failure(Failure::Value, quote(name) + " cannot be the name of an operator");
  check(registerOp(declaration), Failure::Value);
  pythonOperators()[findOp(name)->name] = {nb::borrow(object), numInputs, options};
}

std::string suggestOperator(StringRef name) {
  if (findOp(name) || classifyBuiltin(name) != Builtin::None)
    return "";
  SmallVector<StringRef> names;
  for (const OpInfo *info : allOps())
    names.push_back(info->name);
  return suggest(name, names);
}

void bindOperators(nb::module_ &module) {
  module.def("declare_operator", declareOperator);
  module.def("suggest_operator",
             [](const nb::str &name) { return toPython(suggestOperator(toText(name))); });
}

} // namespace anf::python
