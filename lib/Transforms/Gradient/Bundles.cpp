#include "Bundles.h"

#include "anf/IR/Dominators.h"
#include "anf/Ops/Formula.h"
#include "anf/Rewrite/Cloner.h"
#include "anf/Rewrite/DeadCode.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

#include <cmath>

namespace anf::gradient {

/// Stops counting at the budget.
static bool isCheapToLift(const Module &module, uint64_t budget) {
  uint64_t numUses = 0, numAdded = 0;
  SmallVector<std::pair<Graph *, Value *>> pending;
  for (Graph &graph : module.graphs())
    graph.forEachUse([&](Use &use) {
      ++numUses;
      if (use.isCapture())
        pending.emplace_back(&graph, use.get());
    });
  bool isDefault = budget == 0;
  if (isDefault)
    budget = limits::LiftedCaptures.most + 2 * numUses;
  llvm::DenseSet<std::pair<Graph *, Value *>> lifted;
  while (!pending.empty() && numAdded <= budget) {
    auto [graph, value] = pending.pop_back_val();
    if (graph == value->graph() || !lifted.insert({graph, value}).second)
      continue;
    for (Use &mention : graph->uses()) {
      pending.emplace_back(&mention.graph(), value);
      ++numAdded;
    }
  }
  if (isDefault && numAdded > budget)
    limits::LiftedCaptures.reach();
  return numAdded <= budget;
}

/// Arranges the uses that capture from one graph in a tree of bundles. Uses that are neighbours in
/// the dominator tree go together, so a graph passes on only a few bundles of each size.
class Bundles::Packer {
public:
  Packer(Bundles &bundles, const Dominators &nesting, Graph &owner)
      : Made(bundles), Nesting(nesting), Owner(owner) {}

  /// The uses are in the preorder of their graphs.
  void pack(ArrayRef<Use *> uses) {
    // MindSpore refuses tuples more than six deep, and a backward graph returns bundles in one.
    constexpr double deepest = 5;
    while (std::pow(Width, deepest) < static_cast<double>(uses.size()))
      ++Width;
    distribute(uses, nullptr);
  }

private:
  struct Open {
    Bundle &bundle;
    Value *handle;
    SmallVector<Value *> packed = {};
  };

  /// What stands for `value` once it has travelled in `outer`, if there is one.
  Value *send(Value *value, Open *outer) {
    if (!outer)
      return value;
    CNode *&element = Unpacked[{outer->bundle.graph, value}];
    if (!element) {
      Builder builder(Owner.module());
      builder.insertAtStart(*outer->bundle.graph);
      element = builder.getItem(outer->handle, std::ssize(outer->packed));
      nameLocally(*element, *value);
      element->copyTypeFrom(*value);
      outer->packed.push_back(value);
      outer->bundle.elements.push_back({element, Made.find(value->type())});
    }
    return element;
  }

  void distribute(ArrayRef<Use *> uses, Open *outer) {
    if (uses.size() == 1)
      return uses[0]->set(send(uses[0]->get(), outer));
    Graph *graph = Nesting.common(&uses.front()->graph(), &uses.back()->graph());
    if (graph == (outer ? outer->bundle.graph : &Owner))
      return distributeParts(uses, outer);

    Bundle &bundle = Made.Storage.emplace_back();
    // No type in a file starts with a zero byte.
    std::string name = '\0' + std::to_string(Made.Storage.size());
    Made.ByType[name] = &bundle;
    bundle.graph = graph;
    bundle.packed = Builder(Owner).makeTuple({});
    bundle.packed->setType(Type::opaque(name));
    Open open{bundle, send(bundle.packed, outer)};
    distributeParts(uses, &open);
    bundle.packed->setOperands(bundle.packed->callee(), open.packed);
    Made.Order.push_back(&bundle);
  }

  void distributeParts(ArrayRef<Use *> uses, Open *outer) {
    size_t size = (uses.size() + Width - 1) / Width;
    for (size_t first = 0; first < uses.size(); first += size)
      distribute(uses.drop_front(first).take_front(size), outer);
  }

  Bundles &Made;
  const Dominators &Nesting;
  Graph &Owner;
  size_t Width = 4;
  llvm::DenseMap<std::pair<Graph *, Value *>, CNode *> Unpacked;
};

Bundles::Bundles(Rewriter &rewriter, uint64_t budget) : TheModule(rewriter.module()) {
  removeDeadCode(rewriter);
  if (isCheapToLift(TheModule, budget))
    return;
  Dominators nesting(TheModule);
  llvm::MapVector<Graph *, std::vector<Use *>> byOwner;
  for (Graph *graph : nesting.preorder())
    graph->forEachUse([&](Use &use) {
      if (use.isCapture() && (use.get()->type().isTensor() || use.get()->type().isScalar()))
        byOwner[use.get()->graph()].push_back(&use);
    });
  for (auto &[owner, uses] : byOwner) {
    Packer(*this, nesting, *owner).pack(uses);
    rewriter.markUnsorted(*owner);
  }
  rewriter.sortMarkedGraphs();
}

Bundle *Bundles::find(const Type &type) const {
  return type.kind() == Type::Kind::Opaque ? ByType.lookup(type.opaqueBytes()) : nullptr;
}

void Bundles::createArithmetic() {
  for (Bundle *bundle : Order) {
    Graph &zero = *(bundle->zero = TheModule.createGraph("zero_bundle"));
    Graph &sum = *(bundle->sum = TheModule.createGraph("add_bundles"));
    Value *values = zero.addParameter({}, "values");
    Value *first = sum.addParameter({}, "first"), *second = sum.addParameter({}, "second");
    Builder inZero(zero), inSum(sum);
    FormulaBuilder zeroFormulas(inZero), sumFormulas(inSum);
    SmallVector<Value *> zeros, sums;
    for (unsigned position : bundle->active) {
      auto [element, inner] = bundle->elements[position];
      CNode *value = inZero.getItem(values, position);
      value->copyTypeFrom(*element);
      CNode *a = inSum.getItem(first, std::ssize(sums));
      CNode *b = inSum.getItem(second, std::ssize(sums));
      if (inner) {
        zeros.push_back(inZero.apply(inner->zero, {value}));
        sums.push_back(inSum.apply(inner->sum, {a, b}));
        continue;
      }
      zeros.push_back(zeroFormulas.of(value).filled(0).value());
      for (CNode *term : {a, b})
        term->setType(Type::tensor(element->type().dtype(), element->type().shape()));
      sums.push_back((sumFormulas.of(a) + sumFormulas.of(b)).value());
    }
    zero.setOutput(inZero.makeTuple(zeros));
    sum.setOutput(inSum.makeTuple(sums));
  }
}

void Bundles::forgetTypes() {
  auto forget = [&](Value &value) {
    if (find(value.type()))
      value.setType({});
  };
  for (Graph &graph : TheModule.graphs()) {
    llvm::for_each(llvm::make_pointee_range(graph.parameters()), forget);
    llvm::for_each(graph.nodes(), forget);
  }
}

} // namespace anf::gradient
