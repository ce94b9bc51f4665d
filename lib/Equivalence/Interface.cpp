// The inputs and weights that two models share.
#include "Interface.h"

#include "anf/IR/Views.h"

namespace anf::eval {

/// Reads no data if both are views of one place, or differ in size.
static bool haveSameData(const Weight::Definition &a, const Weight::Definition &b) {
  auto isDense = [](Weight::Storage storage) {
    return storage == Weight::Storage::Inline || storage == Weight::Storage::External;
  };
  if (a.compression.value_or(0) != b.compression.value_or(0) || !(a.data == b.data))
    return false;
  return (isDense(a.storage) && isDense(b.storage)) ||
         (a.storage == b.storage && a.extra == b.extra);
}

Interface::Interface(const Module &before, const Module &after) : Modules{&before, &after} {
  llvm::DenseMap<StringRef, size_t> byKey;
  for (Side side : {Before, After})
    for (const Weight *weight : Modules[side]->weights()) {
      auto [entry, isNew] = byKey.try_emplace(weight->key(), Pairs.size());
      WeightPair &pair = isNew ? Pairs.emplace_back() : Pairs[entry->second];
      pair.weights[side] = weight;
      if (!isNew)
        pair.hasSameData = haveSameData(pair.weights[Before]->definition(), weight->definition());
      PairOf[side][weight] = entry->second;
    }
}

std::optional<std::string> Interface::findInputMismatch() const {
  const Graph &before = Modules[Before]->main();
  const Graph &after = Modules[After]->main();
  if (before.numParameters() != after.numParameters())
    return "the inputs differ: the first model has " + std::to_string(before.numParameters()) +
           " and the second " + std::to_string(after.numParameters());
  for (unsigned index = 0; index < before.numParameters(); ++index) {
    Type left = before.parameter(index)->type().withoutRefKey();
    Type right = after.parameter(index)->type().withoutRefKey();
    if (left.isKnown() && right.isKnown() && !left.holdsFunction() && left != right)
      return "the inputs differ: input " + std::to_string(index) + " is " + left.str() +
             " in the first model and " + right.str() + " in the second";
  }
  return std::nullopt;
}

std::vector<const Term *> Interface::makeArguments(Terms &terms) const {
  std::vector<const Term *> args;
  for (const Parameter *before : Modules[Before]->main().parameters()) {
    const Parameter *after = Modules[After]->main().parameter(before->index());
    Type type = before->type().isKnown() ? before->type() : after->type();
    if (isMonad(before) || isMonad(after)) {
      bool isIO = type.kind() == Type::Kind::IOMonad;
      args.push_back(terms.constant(isIO ? Literal::ioMonad() : Literal::uMonad()));
      continue;
    }
    args.push_back(
        terms.get({.kind = Term::Kind::Input, .number = before->index(), .origin = {before, after}},
                  terms.save(type)));
  }
  return args;
}

bool Interface::overlookData() {
  bool anyDiffered = false;
  for (WeightPair &pair : Pairs)
    anyDiffered |= !std::exchange(pair.hasSameData, true);
  return anyDiffered;
}

const Term *Interface::initialValue(Side side, const Weight &weight, bool freezes,
                                    Terms &terms) const {
  size_t index = PairOf[side].lookup(&weight);
  const Term *term = nullptr;
  if (freezes && !Pairs[index].isWritten)
    if (Expected<Tensor> data = weight.data(); !llvm::errorToBool(data.takeError()))
      term = terms.constant(Literal::tensor(*data));
  if (!term) {
    auto number = static_cast<int64_t>(2 * index + (Pairs[index].hasSameData ? Before : side));
    term = terms.get({.kind = Term::Kind::Weight, .number = number});
    if (!term->recordedType)
      term->recordedType = terms.save(weight.type());
  }
  term->origin[side] = &weight;
  return term;
}

} // namespace anf::eval
