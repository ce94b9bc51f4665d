// extract: cut the model at named values.
//   %a = F(%x); %b = G(%a); %c = H(%b), with input=a,output=b  =>  main(%a) returning G(%a)
// The part of an arm or a callee that lies between the cuts moves to the main graph.
// What the new outputs do not reach is removed, effects included.
#include "anf/Analysis/Callees.h"
#include "anf/Analysis/MemoryAnalysis.h"
#include "anf/Analysis/PassedSources.h"
#include "anf/IR/Layout.h"
#include "anf/Ops/Operator.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Support/Escape.h"
#include "anf/Transforms/Types.h"

#include "llvm/ADT/StringMap.h"

namespace anf {
namespace {

/// Finds values by their names in the file. Failing that, by what follows the colon in those, and
/// then by their scopes.
class ValueFinder {
public:
  ValueFinder(Module &module, ArrayRef<std::string> inputs, ArrayRef<std::string> outputs)
      : Names(module) {
    for (const std::string &name : llvm::concat<const std::string>(inputs, outputs))
      Matches[name];
    llvm::for_each(module.weights(), [&](Weight *weight) { offer(*weight); });
    for (Graph &graph : module.graphs()) {
      llvm::for_each(graph.parameters(), [&](Parameter *parameter) { offer(*parameter); });
      llvm::for_each(graph.nodes(), [&](CNode &node) { offer(node); });
    }
  }

  Expected<SmallVector<Value *>> find(ArrayRef<std::string> names) {
    SmallVector<Value *> values;
    for (const std::string &name : names) {
      const Match &match = Matches[name];
      if (!match.value)
        return makeError("no value is named " + quote(name));
      if (match.rival)
        return makeError(quote(name) + " may mean " + quote(Names(match.value)) + " or " +
                         quote(Names(match.rival)));
      if (match.value->type().holdsFunction() || PartialView::match(match.value) ||
          isMonad(match.value))
        return makeError(describe(*match.value) + " is a function or a token, not data");
      values.push_back(match.value);
    }
    return values;
  }

private:
  struct Match {
    Value *value = nullptr;
    Value *rival = nullptr;
    /// Lower is better.
    unsigned rank = ~0U;
  };

  void offer(Value &value) {
    auto *node = dyn_cast<CNode>(&value);
    StringRef name = Names(&value);
    const StringRef spellings[] = {name, name.split(':').second,
                                   node ? node->scope().value_or("") : ""};
    unsigned rank = value.graph()->isMain() ? 0 : std::size(spellings);
    for (StringRef spelling : spellings) {
      auto entry = spelling.empty() ? Matches.end() : Matches.find(spelling);
      if (entry != Matches.end() && rank < entry->second.rank)
        entry->second = {&value, nullptr, rank};
      else if (entry != Matches.end() && rank == entry->second.rank)
        entry->second.rival = &value;
      ++rank;
    }
  }

  UniqueNames Names;
  llvm::StringMap<Match> Matches;
};

bool isModelInput(const Value *value) { return isa<Parameter>(value) && value->graph()->isMain(); }

/// Appends what the value is computed from. For a graph, that is its body.
void appendOperands(Value *value, SmallVectorImpl<Value *> &values) {
  if (auto *node = dyn_cast<CNode>(value))
    llvm::append_range(values, node->operands());
  else if (auto *graph = dyn_cast<Graph>(value))
    values.push_back(graph->output());
}

/// What the outputs need, other than through the cuts.
struct Slice {
  Slice(ArrayRef<Value *> cuts, ArrayRef<Value *> outputs)
      : cuts(cuts.begin(), cuts.end()), outputs(outputs) {}
  Error collect(Module &module, const CallSites &sites, const MemoryAnalysis &written);

  llvm::SetVector<Value *> cuts;
  SmallVector<Value *> outputs;
  /// The cuts are among them.
  llvm::SetVector<Value *> values;
  /// The graphs, other than the main one, that the slice lies in rather than calls.
  llvm::SetVector<Graph *> hosts;
  /// What takes the place of each parameter of those.
  SmallVector<std::pair<Parameter *, Value *>> bindings;
};

/// The one value that all callers pass; or null.
Value *soleArgument(const Parameter &parameter, const CallSites &sites) {
  ArrayRef<Use *> arguments = sites.slotOf(&parameter).arguments;
  auto isFirst = [&](Use *argument) { return argument->get() == arguments.front()->get(); };
  bool isKnown = !sites.groupOf(parameter.graph())->escapes() && !arguments.empty();
  return isKnown && llvm::all_of(arguments, isFirst) ? arguments.front()->get() : nullptr;
}

Error Slice::collect(Module &module, const CallSites &sites, const MemoryAnalysis &written) {
  auto addHost = [&](Value *value) {
    if (Graph *graph = value->graph(); graph && !graph->isMain() && !values.contains(graph))
      hosts.insert(graph);
    return hosts.contains(value->graph());
  };
  llvm::for_each(cuts, addHost);
  llvm::for_each(outputs, addHost);
  ValueMap<Value *> sources = findPassedSources(module, sites, [](Value *value) { return value; });
  values.insert(cuts.begin(), cuts.end());
  for (SmallVector<Value *> pending = outputs; !pending.empty();) {
    Value *value = pending.pop_back_val();
    if (!values.insert(value))
      continue;
    if (auto *graph = dyn_cast<Graph>(value); graph && hosts.contains(graph))
      return makeError("the cut lies inside " + describe(*graph) +
                       ", which the outputs also call; keep them inside it, or inline it first");
    appendOperands(value, pending);
    auto *parameter = dyn_cast<Parameter>(value);
    if (!addHost(value) || !parameter)
      continue;
    Value *argument = sources[parameter] ? sources[parameter] : soleArgument(*parameter, sites);
    // Where nothing is written, what the caller did before has no bearing on a Load.
    if (parameter->type() == Type::uMonad() && !written.any())
      argument = module.constant(Literal::uMonad());
    if (!argument)
      return makeError("the outputs also need " + describe(*parameter) +
                       ", which may differ from call to call; name it as an input");
    bindings.emplace_back(parameter, argument);
    pending.push_back(argument);
  }
  return Error::success();
}

/// Refuses a slice whose numbers would change because it parts a write in place from a read.
class WriteCheck {
public:
  WriteCheck(const Slice &slice, const CallSites &sites, const MemoryAnalysis &written)
      : Kept(slice), Sites(sites), Written(written) {}
  Error run();

private:
  using Values = llvm::SetVector<Value *>;
  bool shareStorage(const Value *first, const Value *second) const;
  bool isCut(Value *value) const { return Kept.cuts.contains(value); }
  SmallVector<Value *, 2> targetsOf(Value *value) const;
  Values precedents(ArrayRef<Value *> values) const;
  Error checkInput(Value *cut, const Values &earlier) const;
  Error checkOutput(Value *output) const;

  const Slice &Kept;
  const CallSites &Sites;
  const MemoryAnalysis &Written;
};

bool WriteCheck::shareStorage(const Value *first, const Value *second) const {
  SmallVector<MemoryAnalysis::Storage, 1> ofFirst = Written.storageOf(first);
  return llvm::any_of(Written.storageOf(second), [&](MemoryAnalysis::Storage storage) {
    return llvm::is_contained(ofFirst, storage);
  });
}

/// The operands that an operator writes.
SmallVector<Value *, 2> WriteCheck::targetsOf(Value *value) const {
  SmallVector<Value *, 2> targets;
  if (auto *node = dyn_cast<CNode>(value); node && !calledValue(*node))
    for (const MemoryAnalysis::Access &access : Written.accessesOf(*node))
      if (access.writes)
        targets.push_back(access.use->get());
  return targets;
}

/// All that the uncut model evaluates for these values. A body runs after all of its arguments.
WriteCheck::Values WriteCheck::precedents(ArrayRef<Value *> values) const {
  Values seen;
  llvm::DenseSet<Graph *> left;
  for (SmallVector<Value *> pending(values); !pending.empty();) {
    Value *value = pending.pop_back_val();
    if (!seen.insert(value))
      continue;
    appendOperands(value, pending);
    Graph *graph = value->graph();
    if (graph && !graph->isMain() && !seen.contains(graph) && left.insert(graph).second)
      for (Parameter *parameter : graph->parameters())
        for (Use *argument : Sites.slotOf(parameter).arguments)
          pending.push_back(argument->get());
  }
  return seen;
}

/// An input has storage of its own, and holds what was written to it before the cut, but no more.
Error WriteCheck::checkInput(Value *cut, const Values &earlier) const {
  Values own = precedents(cut);
  auto shares = [&](Value *value) { return shareStorage(value, cut); };
  auto twin = llvm::find_if(Kept.values, [&](Value *value) {
    return value != cut && shares(value) && (isCut(value) || Written.makesStorage(value));
  });
  for (Value *writer : earlier) {
    if (llvm::none_of(targetsOf(writer), shares))
      continue;
    if (twin != Kept.values.end())
      return makeError(describe(*cut) + " may share storage with " + describe(**twin) + ", which " +
                       describe(*writer) + " writes; cut before or after both");
    if (!Kept.values.contains(writer) && !own.contains(writer))
      return makeError("the cut would drop " + describe(*writer) + ", which writes " +
                       describe(*cut) + " in place; cut before or after the write");
  }
  return Error::success();
}

Error WriteCheck::checkOutput(Value *output) const {
  Values own = precedents(output);
  auto shares = [&](Value *value) { return shareStorage(value, output); };
  for (Value *writer : Kept.values)
    if (!own.contains(writer) && !isCut(writer) && llvm::any_of(targetsOf(writer), shares))
      return makeError(describe(*writer) + " would overwrite the output " + describe(*output) +
                       "; extract the outputs one at a time");
  return Error::success();
}

Error WriteCheck::run() {
  Values earlier = precedents(Kept.outputs);
  llvm::DenseMap<MemoryAnalysis::Storage, Value *> holders;
  for (Value *value : Kept.values)
    for (MemoryAnalysis::Storage storage : Written.storageOf(value))
      if (!isCut(value) && Written.makesStorage(value))
        holders.try_emplace(storage, value);
  for (Value *writer : earlier)
    if (!Kept.values.contains(writer) || isCut(writer))
      for (Value *target : targetsOf(writer))
        for (MemoryAnalysis::Storage storage : Written.storageOf(target))
          if (Value *holder = holders.lookup(storage))
            return makeError("the cut would drop " + describe(*writer) + ", which writes " +
                             describe(*holder) + " before the outputs read it");
  for (Value *cut : Kept.cuts)
    ANF_CHECK(Written.mayBeWritten(cut) ? checkInput(cut, earlier) : Error::success());
  for (Value *output : Kept.outputs)
    ANF_CHECK(Written.mayBeWritten(output) ? checkOutput(output) : Error::success());
  return Error::success();
}

Error checkCuts(ArrayRef<Value *> cuts) {
  llvm::DenseSet<Value *> seen;
  for (Value *cut : cuts) {
    if (!seen.insert(cut).second)
      return makeError(describe(*cut) + " is named as an input twice");
    if (!isModelInput(cut) && !cut->type().isKnown())
      return makeError(describe(*cut) + " has no type, which an input needs");
  }
  return Error::success();
}

/// The keys of the weights that the cuts are, or stand for.
llvm::StringSet<> refKeysOf(ArrayRef<Value *> cuts) {
  llvm::StringSet<> keys;
  for (Value *cut : cuts)
    if (auto *weight = dyn_cast<Weight>(cut))
      keys.insert(weight->key());
    else if (const TypeRecord *type = cut->typeRecord(); type && type->get().refKey())
      keys.insert(*type->get().refKey());
  return keys;
}

/// What is left of the hosts is dead afterwards.
void moveIntoMain(Graph &main, const Slice &slice) {
  for (Graph *host : slice.hosts)
    for (CNode &node : llvm::make_early_inc_range(host->nodes()))
      if (slice.values.contains(&node) && !slice.cuts.contains(&node))
        node.moveTo(main, nullptr);
}

void cutModel(Rewriter &rewriter, const Slice &slice) {
  Graph &main = rewriter.module().main();
  ArrayRef<Value *> outputs = slice.outputs;
  moveIntoMain(main, slice);
  if (outputs.front() != main.output() || outputs.size() > 1) {
    rewriter.insertAtEnd(main);
    main.setOutput(outputs.size() == 1 ? outputs.front() : rewriter.makeTuple(outputs));
    main.setResultType(main.output()->type());
  }
  // An argument may itself be a parameter that has been replaced.
  llvm::DenseMap<Value *, Value *> replaced;
  for (auto [parameter, argument] : slice.bindings) {
    while (Value *later = replaced.lookup(argument))
      argument = later;
    parameter->replaceAllUsesWith(replaced[parameter] = argument);
  }
  if (llvm::StringSet<> keys = refKeysOf(slice.cuts.getArrayRef()); !keys.empty())
    forgetRefKeys(rewriter.module(), keys);
  SmallVector<Parameter *> parameters;
  for (Value *cut : slice.cuts) {
    auto *parameter = isModelInput(cut) ? cast<Parameter>(cut) : nullptr;
    if (!parameter) {
      parameter = main.addParameter(cut->type().withoutRefKey());
      isa<Weight>(cut) ? parameter->nameAfter(*cut) : parameter->takeName(*cut);
      cut->replaceAllUsesWith(parameter);
    }
    parameters.push_back(parameter);
  }
  if (!slice.hosts.empty())
    main.sortNodes();
  removeDeadCode(rewriter);
  main.setParameters(parameters);
}

struct Extract final : Pass {
  Option<std::vector<std::string>> inputs{
      *this, "input", {}, "A value that becomes an input; repeat it for each, in order"};
  Option<std::vector<std::string>> outputs{
      *this, "output", {}, "A value that becomes the result; repeat it for a tuple"};

  Error run(PassContext &context) override {
    if (inputs->empty() && outputs->empty())
      return makeError("name an input or an output, as in --extract=input=a,output=b");
    Module &module = context.module();
    Graph &main = module.main();
    if (main.hasUses())
      return makeError("the main graph is used by the model itself, so it cannot be cut");
    ValueFinder finder(module, *inputs, *outputs);
    SmallVector<Value *> cuts;
    SmallVector<Value *> results;
    ANF_CHECK(finder.find(*inputs).moveInto(cuts));
    ANF_CHECK(finder.find(*outputs).moveInto(results));
    ANF_CHECK(checkCuts(cuts));
    if (results.empty())
      results.push_back(main.output());

    CallSites sites(module);
    MemoryAnalysis written(module, MemoryAnalysis::Doubt::None);
    Slice slice(cuts, results);
    ANF_CHECK(slice.collect(module, sites, written));
    for (Parameter *input : main.parameters()) {
      if (!slice.values.contains(input) || llvm::is_contained(cuts, input))
        continue;
      if (!cuts.empty())
        return makeError("the outputs also need " + describe(*input) +
                         "; name it as an input, or cut the path from it");
      slice.cuts.insert(input);
    }
    bool isUncut = results.size() == 1 && results.front() == main.output() &&
                   llvm::equal(slice.cuts, main.parameters());
    if (isUncut)
      return Error::success();
    if (written.any())
      ANF_CHECK(WriteCheck(slice, sites, written).run());
    if (!context.rewriter().mayRewrite())
      return Error::success();
    cutModel(context.rewriter(), slice);
    context.rewriter().applied(main, "models cut");
    return Error::success();
  }
};

} // namespace

void registerExtract(PassRegistry &registry) {
  registry.add<Extract>("extract", "Cut the model at named inputs and outputs",
                        PassInfo::ChangesInterface | PassInfo::NeedsOptions);
}

} // namespace anf
