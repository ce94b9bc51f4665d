// extract: cut the model at named values of its main graph.
//   %a = F(%x); %b = G(%a); %c = H(%b), with input=a,output=b  =>  main(%a) returning G(%a)
// What the new outputs do not reach is removed, effects included.
#include "anf/IR/Escape.h"
#include "anf/IR/Layout.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Rewrite/Types.h"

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
      if (!match.value->graph()->isMain())
        return makeError(describe(*match.value) + " is not in the main graph; inline it first");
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

/// The model's inputs that `outputs` need, other than through `cuts`, in their order.
SmallVector<Value *> neededInputs(Module &module, ArrayRef<Value *> cuts,
                                  ArrayRef<Value *> outputs) {
  ValueMap<bool> seen(module);
  for (Value *cut : cuts)
    seen[cut] = true;
  ValueMap<bool> needed(module);
  SmallVector<Value *> pending(outputs.begin(), outputs.end());
  while (!pending.empty()) {
    Value *value = pending.pop_back_val();
    if (std::exchange(seen[value], true))
      continue;
    needed[value] = true;
    if (auto *node = dyn_cast<CNode>(value))
      llvm::append_range(pending, node->operands());
    else if (auto *graph = dyn_cast<Graph>(value))
      pending.push_back(graph->output());
  }
  return SmallVector<Value *>(llvm::make_filter_range(
      module.main().parameters(), [&](Parameter *parameter) { return needed[parameter]; }));
}

Error checkCuts(ArrayRef<Value *> cuts) {
  llvm::DenseSet<Value *> seen;
  for (Value *cut : cuts) {
    if (!seen.insert(cut).second)
      return makeError(describe(*cut) + " is named as an input twice");
    if (!isa<Parameter>(cut) && !cut->type().isKnown())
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

void cutModel(Rewriter &rewriter, ArrayRef<Value *> cuts, ArrayRef<Value *> outputs) {
  Graph &main = rewriter.module().main();
  if (outputs.front() != main.output() || outputs.size() > 1) {
    rewriter.insertAtEnd(main);
    main.setOutput(outputs.size() == 1 ? outputs.front() : rewriter.makeTuple(outputs));
    main.setResultType(main.output()->type());
  }
  if (llvm::StringSet<> keys = refKeysOf(cuts); !keys.empty())
    forgetRefKeys(rewriter.module(), keys);
  SmallVector<Parameter *> parameters;
  for (Value *cut : cuts) {
    auto *parameter = dyn_cast<Parameter>(cut);
    if (!parameter) {
      parameter = main.addParameter(cut->type().withoutRefKey());
      isa<Weight>(cut) ? parameter->nameAfter(*cut) : parameter->takeName(*cut);
      cut->replaceAllUsesWith(parameter);
    }
    parameters.push_back(parameter);
  }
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
    if (Error error = finder.find(*inputs).moveInto(cuts))
      return error;
    if (Error error = finder.find(*outputs).moveInto(results))
      return error;
    if (Error error = checkCuts(cuts))
      return error;
    if (results.empty())
      results.push_back(main.output());

    SmallVector<Value *> needed = neededInputs(module, cuts, results);
    if (!cuts.empty() && !needed.empty())
      return makeError("the outputs also need " + describe(*needed.front()) +
                       "; name it as an input, or cut the path from it");
    llvm::append_range(cuts, needed);
    bool isUncut = results.size() == 1 && results.front() == main.output() &&
                   llvm::equal(cuts, main.parameters());
    if (isUncut || !context.rewriter().mayRewrite())
      return Error::success();
    cutModel(context.rewriter(), cuts, results);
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
