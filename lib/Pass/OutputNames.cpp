#include "OutputNames.h"

#include "anf/Analysis/LookThrough.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace anf {

OutputNames::OutputNames(const Graph &main) {
  auto add = [&](Value *value) {
    Outputs.push_back({value, isa<CNode>(value) && value->hasExactName() ? value->name() : ""});
  };
  add(main.output());
  llvm::SmallDenseSet<const CNode *, 4> opened;
  for (size_t next = 0; next < Outputs.size(); ++next) {
    std::optional<SequenceView> tuple = SequenceView::match(behindDepends(Outputs[next].original));
    if (!tuple || !opened.insert(&tuple->node()).second)
      continue;
    Outputs[next].firstElement = Outputs.size();
    Outputs[next].numElements = tuple->elements().size();
    llvm::for_each(tuple->elements(), add);
  }
}

static bool isNamed(const Value &value, StringRef name) {
  return value.hasExactName() && value.name() == name;
}

void OutputNames::restore(Graph &main) const {
  SmallVector<Value *, 4> current(Outputs.size());
  current.front() = main.output();
  llvm::SmallDenseSet<const Value *, 4> named;
  for (auto [output, value] : llvm::zip(Outputs, current)) {
    if (!value)
      continue;
    if (!output.name.empty() && isNamed(*value, output.name))
      named.insert(value);
    std::optional<SequenceView> tuple = SequenceView::match(behindDepends(value));
    if (tuple && tuple->elements().size() == output.numElements)
      llvm::copy(tuple->elements(), current.begin() + output.firstElement);
  }

  llvm::MapVector<StringRef, Value *> heirs;
  llvm::DenseMap<StringRef, Value *> holders;
  for (auto [output, value] : llvm::zip(Outputs, current)) {
    if (output.name.empty() || !llvm::isa_and_present<CNode>(value) ||
        heirs.contains(output.name) || !named.insert(value).second)
      continue;
    heirs[output.name] = value;
    if (isNamed(*output.original, output.name))
      holders[output.name] = output.original;
  }
  // A value that took a name along must let go of it.
  auto noteHolder = [&](Value &value) {
    if (value.hasExactName() && heirs.contains(value.name()))
      holders[value.name()] = &value;
  };
  if (holders.size() < heirs.size()) {
    for (Graph &graph : main.module().graphs()) {
      llvm::for_each(llvm::make_pointee_range(graph.parameters()), noteHolder);
      llvm::for_each(graph.nodes(), noteHolder);
    }
  }
  for (auto [name, heir] : heirs) {
    Value *holder = holders.lookup(name);
    if (!holder || !isNamed(*holder, name))
      heir->setExactName(name);
    else if (isa<CNode>(holder))
      heir->takeName(*holder);
  }
}

} // namespace anf
