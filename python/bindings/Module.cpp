// The extension module `anf._core`, and the work on whole models that `anf.Model` offers.
#include "Editor.h"
#include "Passes.h"
#include "Support/Host.h"
#include "anf/Equivalence/Equivalence.h"
#include "anf/Export/ONNX.h"
#include "anf/Formats/Dot/Reader.h"
#include "anf/Formats/MindIR/File.h"
#include "anf/Formats/MindIR/Reader.h"
#include "anf/Formats/ModelFile.h"
#include "anf/Formats/Text/Printer.h"
#include "anf/Interpreter/Interpreter.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/Ops/Elements.h"
#include "anf/Support/Escape.h"
#include "anf/Support/MappedFile.h"
#include "anf/Version.h"

#include "anf/IR/Describe.h"
#include "anf/Ops/Fact.h"
#include "llvm/ADT/StringExtras.h"
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

namespace anf::python {

using namespace nb::literals;

static std::string pathOf(const nb::bytes &path) { return {path.c_str(), path.size()}; }

static ModuleHandle loadModel(const nb::bytes &encoded) {
  std::string path = pathOf(encoded);
  check(checkFilesOf({}));
  std::shared_ptr<Version> version;
  runInterruptibly([&] {
    auto file = mapFile(path);
    if (!file)
      throw Failure(Failure::Error, "cannot read " + path + ": " + file.getError().message());
    StringRef whole = (*file)->getBuffer();
    bool staysMapped = looksBinary(whole) && !looksLikeDot(whole);
    std::unique_ptr<Module> module = take(readModel(std::move(*file)));
    std::vector<Tensor> tensors;
    std::vector<StringRef> views;
    for (Weight *weight : module->weights()) {
      tensors.push_back(weight->definition().data);
      views.push_back(tensors.back().bytes());
    }
    if (staysMapped)
      detachFromFile(whole, views);
    version = std::make_shared<Version>(std::move(module));
    version->mapped = std::move(tensors);
  });
  return {version};
}

static ModuleHandle parseModel(const nb::bytes &data, const nb::str &name) {
  auto buffer = llvm::MemoryBuffer::getMemBufferCopy({data.c_str(), data.size()}, toText(name));
  check(checkFilesOf({}));
  std::shared_ptr<Version> version;
  runInterruptibly(
      [&] { version = std::make_shared<Version>(take(readModel(std::move(buffer)))); });
  return {version};
}

/// Calls `work` on the module without the GIL, while nobody can edit it.
static void readAtLength(const ModuleHandle &model, function_ref<void(const Module &)> work) {
  std::shared_ptr<Version> version = model.version;
  Version::Reading reading(version);
  runInterruptibly([&] { work(reading.module); });
}

template <typename T>
static T choose(const char *what, const std::string &name,
                std::initializer_list<std::pair<StringRef, T>> choices) {
  for (auto [candidate, value] : choices)
    if (candidate == name)
      return value;
  throw Failure(Failure::Value, what + Twine(" must be one of ") +
                                    llvm::join(llvm::make_first_range(choices), ", ") + ", not " +
                                    quote(name));
}

static WeightPlacement placementNamed(const std::string &name) {
  return choose<WeightPlacement>("weights", name,
                                 {{"keep", WeightPlacement::Keep},
                                  {"inline", WeightPlacement::Inline},
                                  {"external", WeightPlacement::External}});
}

/// Gives the warnings.
static nb::typed<nb::list, nb::str> saveONNX(const ModuleHandle &model, const nb::bytes &encoded,
                                             const std::string &weights, int64_t opset,
                                             bool exposesState,
                                             const std::vector<std::string> &rules) {
  std::string path = pathOf(encoded);
  RuleSet lowerings;
  for (const std::string &text : rules)
    check(lowerings.addText(text));
  ONNXOptions options{opset, exposesState, placementNamed(weights), &lowerings};
  PassRegistry registry = registryWith(nb::list());
  ONNXReport report;
  readAtLength(model, [&](const Module &module) {
    check(exportONNX(module, path, registry, options).moveInto(report));
  });
  nb::list warnings;
  for (const std::string &warning : report.warnings)
    warnings.append(toPython(warning));
  return warnings;
}

static void saveModel(const ModuleHandle &model, const nb::bytes &encoded,
                      const std::optional<std::string> &formatName, const std::string &weights) {
  std::string path = pathOf(encoded);
  Format format = !formatName ? formatForPath(path)
                              : choose<Format>("format", *formatName,
                                               {{"mindir", Format::MindIR},
                                                {"text", Format::Text},
                                                {"brief", Format::Brief},
                                                {"dot", Format::Dot}});
  WeightPlacement placement = placementNamed(weights);
  if (placement != WeightPlacement::Keep && format != Format::MindIR)
    throw Failure(Failure::Value, "`weights` is for MindIR and ONNX");
  readAtLength(model, [&](const Module &module) {
    check(format == Format::MindIR ? writeMindIRFile(module, path, placement)
                                   : writeModel(module, path, format));
  });
}

static nb::str printModel(const ModuleHandle &model, bool brief) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  readAtLength(model, [&](const Module &module) { printText(module, stream, {.brief = brief}); });
  return toPython(text);
}

/// Converts an argument to its parameter's type, unless that would cut floats to integers.
static Literal fitArgument(const Literal &given, const Type &type) {
  if (type.isSequence() && given.isSequence() &&
      type.elements().size() == given.elements().size()) {
    std::vector<Literal> elements;
    for (auto [element, elementType] : llvm::zip(given.elements(), type.elements()))
      elements.push_back(fitArgument(element, elementType));
    return type.kind() == Type::Kind::List ? Literal::list(elements) : Literal::tuple(elements);
  }
  std::optional<Tensor> tensor = llvm::expectedToOptional(anf::toTensor(given));
  if (!tensor || !(type.isTensor() || type.isScalar()) || !isNumeric(type.dtype()) ||
      (isFloat(tensor->dtype()) && !isFloat(type.dtype())))
    return given;
  Tensor cast = convertTensor(*tensor, type.dtype());
  return type.isScalar() && cast.shape().empty() ? scalarAt(cast, 0) : Literal::tensor(cast);
}

static std::tuple<Any, nb::str> runModel(const ModuleHandle &model, const TupleOf<Any> &given,
                                         uint64_t seed, uint64_t maxSteps) {
  std::vector<Literal> args;
  for (nb::handle arg : given)
    args.push_back(PyFloat_Check(arg.ptr()) ? Literal::real(PyFloat_AsDouble(arg.ptr()), DType::F64)
                                            : toLiteral(arg));
  RunResult result;
  std::shared_ptr<Version> version = model.version;
  readAtLength(model, [&](const Module &module) {
    for (auto [arg, input] : llvm::zip(args, modelInputs(module))) {
      Type wanted = input->type().withoutRefKey();
      arg = fitArgument(arg, wanted);
      if (wanted.isTensor() && !fitsType(arg.type(), wanted))
        check(makeError(describe(*input) + " is " + wanted.str() + ", and was given " +
                        arg.type().str()));
    }
    result = take(run(module, args, {.seed = seed, .maxSteps = maxSteps}));
  });
  version->checkFiles();
  return {nb::borrow<Any>(toPython(result.value)), toPython(result.printed)};
}

static auto compareModels(const ModuleHandle &before, const ModuleHandle &after, uint64_t seed,
                          unsigned maxPaths, bool numeric, bool frozenWeights) {
  EquivalenceReport report;
  Version::Reading second(after.version);
  readAtLength(before, [&](const Module &first) {
    report = checkEquivalence(first, second.module,
                              {.seed = seed,
                               .maxPaths = maxPaths,
                               .allowNumeric = numeric,
                               .allowFrozenWeights = frozenWeights});
  });
  constexpr std::array verdicts = {"equivalent", "different", "undecided"};
  return std::tuple(nb::str(verdicts[size_t(report.verdict)]), toPython(report.summary()),
                    toPython(report.explanation), report.exhaustive, report.numeric);
}

static void checkRunnable(const ModuleHandle &model) {
  readAtLength(model, [](const Module &module) { check(verifyForMindSpore(module)); });
}

static void bindModule(nb::module_ &module) {
  using Self = const ModuleHandle &;
  nb::class_<ModuleHandle> handle(module, "Module", nb::is_final());
  handle
      .def_prop_ro("main",
                   [](Self self) -> Wrapped<Graph> {
                     return wrap(self.version, &self.version->read().main());
                   })
      .def_prop_ro("graphs",
                   [](Self self) -> TupleOf<Handle<Graph>> {
                     return wrapAll(self.version,
                                    llvm::make_pointer_range(self.version->read().graphs()));
                   })
      .def_prop_ro("weights",
                   [](Self self) -> TupleOf<Handle<Weight>> {
                     return wrapAll(self.version, self.version->read().weights());
                   })
      .def_prop_ro("inputs",
                   [](Self self) -> TupleOf<Handle<Parameter>> {
                     return wrapAll(self.version, modelInputs(self.version->read()));
                   })
      .def_prop_ro("node_count", [](Self self) { return self.version->read().numNodes(); })
      .def("copy",
           [](Self self) {
             std::shared_ptr<Version> version = self.version;
             Version::Reading reading(version);
             return ModuleHandle{version->copy()};
           })
      .def("save", saveModel, "path"_a, "format"_a.none(), "weights"_a)
      .def("save_onnx", saveONNX)
      .def("text", printModel)
      .def("run", runModel)
      .def("check_runnable", checkRunnable);
  bindPipelines(handle, module);
  module.def("load", loadModel);
  module.def("parse", parseModel);
  module.def("compare", compareModels);
}

} // namespace anf::python

NB_MODULE(_core, module) {
  using namespace anf::python;
  // Declared operators last as long as the process.
  nb::set_leak_warnings(false);
  anf::leaveSignalsToHost();
  module.attr("VERSION") = ANF_VERSION;
  bindErrors(module);
  bindTypes(module);
  bindValues(module);
  bindRewriter(module);
  bindModule(module);
  bindPasses(module);
  bindOperators(module);
}
