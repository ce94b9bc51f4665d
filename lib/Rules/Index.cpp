#include "Index.h"
#include "Terms.h"

#include "anf/IR/Views.h"
#include "anf/Ops/Options.h"

namespace anf::rules {

static uint64_t keyOf(const OpInfo *info, Builtin builtin) {
  return info ? reinterpret_cast<uintptr_t>(info) : static_cast<uint64_t>(builtin);
}

static uint64_t keyOf(Value *value) {
  if (auto *node = dyn_cast<CNode>(value))
    return keyOf(findOp(*node), node->builtin());
  return literalOf(value) ? hashByValue(*literalOf(value)) : 0;
}

unsigned Index::follow(unsigned state, const Place &place, uint64_t key) {
  std::vector<Test> &tests = States[state].tests;
  auto test = llvm::find_if(tests, [&](const Test &each) { return each.place == place; });
  if (test == tests.end())
    test = tests.insert(test, {place, {}});
  unsigned next = test->next.try_emplace(key, States.size()).first->second;
  if (next == States.size())
    States.emplace_back();
  return next;
}

/// Each choice of operators, and each order of a commutative one's inputs, is a path of its own.
/// What would make too many of those is left to the matcher.
void Index::insert(unsigned state, Pending pending, size_t numVariants, unsigned rule) {
  constexpr size_t mostVariants = 64;
  if (pending.empty())
    return States[state].rules.push_back(rule);
  auto [place, expr] = pending.pop_back_val();
  if (expr->kind == Expr::Fixed && (!place.option.empty() || numberIn(expr->literal)))
    return insert(follow(state, place, hashByValue(expr->literal)), pending, numVariants, rule);
  if (expr->kind == Expr::Known && place.option.empty())
    return insert(follow(state, {place.path, {}, true}, 1), pending, numVariants, rule);
  size_t numOps = std::max<size_t>(expr->ops.size(), 1);
  if (expr->kind != Expr::Operator || !place.option.empty() ||
      (state != 0 && numVariants * numOps > mostVariants))
    return insert(state, pending, numVariants, rule);

  bool hasRun =
      llvm::any_of(expr->operands, [](const Expr &each) { return each.kind == Expr::Run; });
  for (size_t choice = 0; choice < numOps; ++choice) {
    const OpInfo *info = expr->ops.empty() ? nullptr : expr->ops[choice];
    unsigned next = follow(state, place, keyOf(info, expr->builtin));
    unsigned numOrders = info && info->has(OpInfo::Commutative) ? 2 : 1;
    for (unsigned swaps = 0; swaps < numOrders; ++swaps) {
      Pending rest = pending;
      for (const OptionExpr &option : llvm::reverse(expr->options))
        rest.push_back({{place.path, option.name}, &option.value});
      for (unsigned input = hasRun ? 0 : expr->operands.size(); input-- > 0;) {
        rest.push_back({place, &expr->operands[input < 2 ? input ^ swaps : input]});
        rest.back().first.path.push_back(input);
      }
      insert(next, std::move(rest), numVariants * numOps * numOrders, rule);
    }
  }
}

void Index::add(const Expr &pattern, unsigned rule) { insert(0, {{{}, &pattern}}, 1, rule); }

bool Index::hasRoot(const CNode &node) const {
  return !States[0].tests.empty() &&
         States[0].tests[0].next.count(keyOf(findOp(node), node.builtin()));
}

SmallVector<unsigned> Index::find(CNode &node) const {
  auto keyAt = [&](const Place &place) -> uint64_t {
    Value *value = &node;
    for (unsigned input : place.path) {
      auto *user = dyn_cast<CNode>(value);
      if (!user || input >= user->numArgs())
        return 0;
      value = seenThrough(user->arg(input));
    }
    // A weight is none, but deserves a remark.
    if (place.asksKind)
      return isa<Constant, Weight>(value) || asBuiltin(value, Builtin::MakeTuple);
    if (place.option.empty() || !isa<CNode>(value))
      return keyOf(value);
    std::optional<Literal> option = readOption(*cast<CNode>(value), place.option);
    return option ? hashByValue(*option) : 0;
  };
  SmallVector<unsigned> found, pending = {0};
  while (!pending.empty()) {
    const State &state = States[pending.pop_back_val()];
    llvm::append_range(found, state.rules);
    for (const Test &test : state.tests)
      if (auto next = test.next.find(keyAt(test.place)); next != test.next.end())
        pending.push_back(next->second);
  }
  llvm::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

} // namespace anf::rules
