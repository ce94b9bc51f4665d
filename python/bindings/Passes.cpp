#include "Passes.h"

#include "Editor.h"
#include "Pass/ScriptPlugins.h"
#include "anf/Pass/Plugin.h"
#include "anf/Passes/Passes.h"
#include "anf/Rules/Check.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/ScopeExit.h"

#include <deque>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace anf::python {

using namespace nb::literals;

static thread_local std::shared_ptr<Version> RunningVersion;

PipelineScope::PipelineScope(std::shared_ptr<Version> version)
    : Outer(std::exchange(RunningVersion, std::move(version))) {}
PipelineScope::~PipelineScope() { RunningVersion = std::move(Outer); }

namespace {

/// Each pipeline compiles its own rules, so that threads share nothing.
struct RulesText {
  RuleSet compile() const {
    RuleSet rules;
    check(rules.addText(text, name));
    return rules;
  }
  std::string text, name;
};

/// What `anf.Pass` says of itself. It may be let go of without the GIL.
struct PassSpec {
  struct Setting {
    std::string name, valueName, initial, help;
  };

  explicit PassSpec(nb::handle pass);
  PassSpec(const PassSpec &) = delete;
  ~PassSpec() {
    nb::gil_scoped_acquire gil;
    object.reset();
  }

  nb::object object;
  std::vector<Setting> settings;
  /// Operators, or the names of kinds of node. Absent unless it is a pattern.
  std::optional<std::vector<std::string>> roots;
  std::shared_ptr<RuleSet> rules;
};

/// Keeps the texts that it is given. Python says what they mean, and whether they are right.
class TextOption final : public PassOption {
public:
  TextOption(Pass &pass, const PassSpec &spec, const PassSpec::Setting &setting)
      : PassOption(pass, setting.name, setting.help), Spec(spec), Described(setting) {}

  StringRef valueName() const override { return Described.valueName; }
  std::string str() const override { return given.empty() ? Described.initial : given.back(); }
  Error parse(std::optional<StringRef> text) override {
    if (!text && !valueName().empty())
      return makeError("option " + quote(name()) + " needs a value");
    given.emplace_back(text.value_or("true"));
    return callPython([&] {
      nb::object fault = Spec.object.attr("_fault_in")(toPython(name()), toPython(given.back()));
      if (!fault.is_none())
        throw Failure(Failure::Error, toText(fault));
    });
  }

  std::vector<std::string> given;

private:
  const PassSpec &Spec;
  const PassSpec::Setting &Described;
};

class PythonPass final : public Pass {
public:
  explicit PythonPass(std::shared_ptr<const PassSpec> spec) : Spec(std::move(spec)) {
    for (const PassSpec::Setting &setting : Spec->settings)
      Settings.emplace_back(*this, *Spec, setting);
  }

  Error run(PassContext &context) override;

private:
  nb::object bind() const;
  void runPattern(const nb::object &function, const nb::object &rewriter, Editor &editor,
                  Rewriter &library) const;

  std::shared_ptr<const PassSpec> Spec;
  std::deque<TextOption> Settings;
};

} // namespace

PassSpec::PassSpec(nb::handle pass) : object(nb::borrow(pass)) {
  for (nb::handle row : pass.attr("_describe_options")())
    settings.push_back({toText(row[0]), toText(row[1]), toText(row[2]), toText(row[3])});
  if (nb::object given = pass.attr("_roots"); !given.is_none())
    roots = nb::cast<std::vector<std::string>>(given);
  if (nb::object given = pass.attr("_rules"); !given.is_none())
    rules = std::make_shared<RuleSet>(nb::cast<const RulesText &>(given).compile());
}

nb::object PythonPass::bind() const {
  nb::dict texts;
  for (const TextOption &option : Settings)
    if (!option.given.empty())
      texts[toPython(option.name())] =
          tupleOf(option.given, [](StringRef text) { return toPython(text); });
  return Spec->object.attr("_bind")(texts);
}

static Root rootNamed(const std::string &name) {
  if (name == "*")
    return Root::AnyNode;
  if (name == "()")
    return Root::AnyCall;
  return name.c_str();
}

void PythonPass::runPattern(const nb::object &function, const nb::object &rewriter, Editor &editor,
                            Rewriter &library) const {
  // The GIL is held throughout: taking it for each node could wait a whole switch interval.
  auto offer = [&](CNode &node, Rewriter &) {
    Version::Turn turn(*editor.version(), Version::Turn::Python);
    editor.beginPattern(node);
    nb::object handle = wrap(editor.version(), &node);
    nb::object result = function(handle, rewriter);
    // The false of a condition such as `matches and value` may be NumPy's.
    if (nb::isinstance<ValueHandle>(result))
      editor.replace({{editor.version(), &node}}, Editor::Operand(result));
    else if (!result.is_none() && !nb::isinstance<nb::bool_>(result) &&
             !nb::isinstance(result, nb::module_::import_("numpy").attr("bool_")))
      throw Failure(Failure::Type, "a pattern returns a value of the model, None or a bool; "
                                   "`constant` makes a value of a number or an array");
    return editor.endPattern() ? Outcome::changed() : Outcome::noMatch();
  };
  // A node that two roots match is offered once.
  std::vector<Root> roots;
  llvm::transform(*Spec->roots, std::back_inserter(roots), rootNamed);
  auto isRoot = [&](const CNode &node) {
    return llvm::any_of(roots, [&](const Root &root) { return root.matches(node); });
  };
  std::vector<Pattern> patterns{{Root::primitives(isRoot), offer}};
  if (llvm::any_of(roots, std::mem_fn(&Root::takesCalls)))
    patterns.push_back({Root::AnyCall, offer});
  applyPatterns(library, patterns);
}

Error PythonPass::run(PassContext &context) {
  if (Spec->rules) {
    Spec->rules->apply(context.rewriter());
    return Error::success();
  }
  return callPython([&] {
    bool isBorrowed = !RunningVersion;
    std::shared_ptr<Version> version =
        isBorrowed ? Version::borrow(context.module()) : RunningVersion;
    auto editor = std::make_shared<Editor>(version, context.rewriter());
    auto end = llvm::make_scope_exit([&] {
      editor->close();
      if (isBorrowed)
        version->abandon();
    });
    nb::object function = bind(), rewriter = nb::cast(editor);
    if (Spec->roots)
      return runPattern(function, rewriter, *editor, context.rewriter());
    Version::Turn turn(*version, Version::Turn::Python);
    try {
      function(ModuleHandle{version}, rewriter);
    } catch (nb::python_error &error) {
      if (!error.matches(Editor::stopClass()))
        throw;
    }
    // The pass may have caught the exception that spoiled the module.
    version->write();
  });
}

static void addPythonPasses(nb::handle passes, PassRegistry &registry) {
  for (nb::handle pass : nb::tuple(passes)) {
    unsigned traits = 0;
    for (auto [name, trait] : {std::pair{"changes_interface", PassInfo::ChangesInterface},
                               {"lowers", PassInfo::Lowers},
                               {"freezes_weights", PassInfo::FreezesWeights}})
      traits |= nb::bool_(pass.attr(name)) ? trait : 0;
    auto spec = std::make_shared<const PassSpec>(pass);
    registry.add({toText(pass.attr("name")),
                  toText(pass.attr("summary")),
                  traits,
                  [spec] { return std::make_unique<PythonPass>(spec); },
                  {}});
  }
  check(registry.takeErrors(), Failure::Value);
}

static PassRegistry &nativePasses() {
  static PassRegistry *registry = [] {
    auto *made = new PassRegistry;
    registerBuiltinPasses(*made);
    return made;
  }();
  return *registry;
}

PassRegistry registryWith(nb::handle passes) {
  PassRegistry registry = nativePasses();
  addPythonPasses(passes, registry);
  return registry;
}

static Error loadScript(StringRef path, PassRegistry &registry) {
  return callPython([&] {
    addPythonPasses(nb::module_::import_("anf._passes").attr("run_plugin")(toPython(path)),
                    registry);
  });
}

static void loadNativePlugin(const nb::bytes &path) {
  if (isLibraryInUse())
    throw Failure(Failure::Error, "a plugin cannot be loaded while a model is being edited or run");
  PassRegistry loaded;
  check(loadPlugin({path.c_str(), path.size()}, loaded));
  PassRegistry all = nativePasses();
  for (const PassInfo *info : loaded.all())
    all.add(*info);
  check(all.takeErrors());
  nativePasses() = std::move(all);
}

static nb::list checkRuleText(const RulesText &source, uint64_t seed, unsigned instances) {
  RuleSet rules = source.compile();
  std::vector<RuleVerdict> verdicts;
  runInterruptibly([&] {
    checkRules(rules, {seed, instances},
               [&](const RuleVerdict &verdict) { verdicts.push_back(verdict); });
  });
  constexpr std::array kinds = {"holds", "refuted", "untested"};
  nb::list rows;
  for (const RuleVerdict &verdict : verdicts)
    rows.append(nb::make_tuple(toPython(verdict.rule), kinds[verdict.kind], verdict.isExact,
                               verdict.instances, toPython(verdict.explanation)));
  return rows;
}

void bindPasses(nb::module_ &module) {
  setScriptLoader(loadScript);
  nb::class_<RulesText>(module, "RulesText", nb::is_final())
      .def(nb::new_([](const nb::str &text, const nb::str &name) {
        RulesText source{toText(text), toText(name)};
        source.compile();
        return source;
      }))
      .def("check", checkRuleText,
           nb::sig("def check(self, seed: int, instances: int, /) -> list[tuple[str, str, bool, "
                   "int, str]]"));
  module.def("load_plugin", loadNativePlugin);
  module.def(
      "check_passes", [](const nb::list &passes) { registryWith(passes); },
      nb::sig("def check_passes(passes: list[typing.Any], /) -> None"));
  module.def("native_passes", [] {
    nb::typed<nb::dict, nb::str, nb::str> summaries;
    PassRegistry registry = nativePasses();
    for (const PassInfo *info : registry.all())
      summaries[toPython(info->name)] = toPython(info->summary);
    return summaries;
  });
}

} // namespace anf::python
