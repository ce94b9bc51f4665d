#include "Sweep.h"

#include "Calls.h"
#include "anf/Rewrite/Cloner.h"

#include "anf/Ops/Gradient.h"
#include "anf/Support/Escape.h"

namespace anf::gradient {

Type adjointType(const Part &leaf) {
  if (leaf.type.isTensor() || leaf.type.isScalar())
    return Type::tensor(leaf.type.dtype(), leaf.type.shape());
  return leaf.type.isFunction() ? Type::function() : Type();
}

Sweep::Sweep(Plan &plan, Graph &forward, Graph &backward)
    : Shared(plan), Active(plan.activity), Forward(forward), Nodes(backward) {
  llvm::append_range(ForwardNodes, llvm::make_pointer_range(forward.nodes()));
}

Value *Sweep::sum(FormulaBuilder &formulas, const Part &leaf, Value *a, Value *b) {
  if (leaf.type.isFunction())
    return closureSum(formulas.nodes(), a, b);
  if (const Bundle *bundle = Shared.bundles.find(leaf.type))
    return formulas.nodes().apply(bundle->sum, {a, b});
  return (formulas.of(a) + formulas.of(b)).value();
}

void Sweep::add(Part *leaf, Value *adjoint) {
  if (!leaf || !leaf->isActive())
    return;
  Value *&total = Adjoints[leaf];
  total = total ? sum(Formulas, *leaf, total, adjoint) : adjoint;
}

bool Sweep::hasAdjoint(Part *part) const {
  bool found = false;
  forEachLeaf(part, nullptr, [&](Part &leaf, Part *) { found |= adjointOf(&leaf) != nullptr; });
  return found;
}

Formula Sweep::select(const Part &shape, Value *whole) {
  Formula place = Formulas.of(whole);
  for (unsigned index : shape.path)
    place = place.item(index);
  return place;
}

Value *Sweep::adjointOr(Part *leaf, const Part &shape, Value *whole) {
  if (Value *adjoint = adjointOf(leaf))
    return adjoint;
  if (const Bundle *bundle = Shared.bundles.find(shape.type))
    return Nodes.apply(bundle->zero, {whole});
  return shape.type.isFunction() ? closureZero() : select(shape, whole).filled(0).value();
}

/// The backward sweep reads the operand later, when a store may have changed it.
void Sweep::snapshotOperand(CNode &node, unsigned index) {
  Value *operand = node.arg(index);
  if (Active.written().mayBeWritten(operand) && operand->type().isTensor()) {
    Builder builder(node);
    node.setArg(index, copyOf(builder, operand));
  }
}

Error Sweep::sweepOperator(CNode &node) {
  Part *result = Active.partOf(&node);
  const OpInfo *info = findOp(node);
  // A store can make a result active that its operator does not.
  if (!hasAdjoint(result) || !info || !info->gradient)
    return Error::success();
  SmallVector<Value *> adjoints;
  for (Part *part :
       result->isLeaf() ? ArrayRef<Part *>(result) : ArrayRef<Part *>(result->elements))
    adjoints.push_back(adjointOf(part));
  SmallVector<Part *> operands;
  SmallVector<bool> needed;
  bool writes = operatorEffects(node).has(Effects::Writes);
  for (unsigned index = 0; index < node.numArgs(); ++index) {
    operands.push_back(Active.partOf(node.arg(index)));
    needed.push_back(operands.back() && operands.back()->isActive());
    bool mustAlias = (index == 0 && info->has(OpInfo::MayAlias)) ||
                     (writes && llvm::is_contained(info->writtenOperands, index));
    if (!mustAlias && !info->has(OpInfo::Snapshot))
      snapshotOperand(node, index);
  }

  GradientCall call(Nodes, node, adjoints, needed);
  Error ofRule = info->gradient(call);
  // A formula that failed may be why the rule did.
  if (Error ofFormula = call.takeError()) {
    llvm::consumeError(std::move(ofRule));
    return ofFormula;
  }
  if (ofRule)
    return ofRule;
  for (auto [operand, element, adjoint] : call.contributions())
    add(element ? operands[operand]->elements[*element] : operands[operand], adjoint);
  return Error::success();
}

/// The candidate that was chosen gets the adjoint, and the others zeros.
void Sweep::sweepChoice(CNode &node) {
  Part *result = Active.partOf(&node);
  if (!hasAdjoint(result))
    return;
  ArrayRef<Part *> candidates = Active.candidatesOf(node);
  unsigned selectorIndex = GetItemView::match(&node) ? 1 : 0;
  snapshotOperand(node, selectorIndex);
  bool isSwitch = node.builtin() == Builtin::Switch;
  Formula selector = Formulas.of(node.arg(selectorIndex));
  if (!isSwitch) {
    selector = selector.castTo(DType::I32);
    selector = Formulas.op("FloorMod",
                           {selector, selector.number(static_cast<double>(candidates.size()))});
  }
  for (unsigned index = 0; index < candidates.size(); ++index) {
    Formula test = isSwitch ? selector : Formulas.op("Equal", {selector, selector.number(index)});
    forEachLeaf(result, candidates[index], [&](Part &leaf, Part *candidate) {
      if (!adjointOf(&leaf) || !candidate || !candidate->isActive())
        return;
      Value *whenTrue = adjointOf(&leaf);
      Value *whenFalse = adjointOr(nullptr, *candidate, candidate->root);
      if (isSwitch && index == 1)
        std::swap(whenTrue, whenFalse);
      CNode *share = Nodes.switchOf(test.value(), whenTrue, whenFalse);
      share->setType(adjointType(*candidate));
      add(candidate, share);
    });
  }
}

/// The node goes on standing for the call's value.
Value *Sweep::keepBackwardClosure(CNode &call) {
  Builder builder(call);
  CNode *pair = builder.apply(call.callee(), call.args().vector());
  pair->setType({});
  pair->setScope(call.scope());
  pair->setNotes(call.notes());
  call.setNotes(nullptr);
  call.setOperands(call.module().primitive(Builtin::TupleGetItem),
                   {pair, builder.constant(Literal::integer(0))});
  return builder.getItem(pair, 1);
}

Value *Sweep::callRecomputing(CNode &call, SmallVector<Value *> args) {
  SmallVector<Value *> graphs;
  for (Graph *graph : graphsCalledBy(call))
    graphs.push_back(Shared.recomputing.lookup(graph));
  auto choice = ChoiceView::match(call.callee());
  llvm::append_range(args, call.args());
  return Nodes.apply(choice ? Nodes.choiceLike(*choice, choice->selector(), graphs) : graphs[0],
                     args);
}

void Sweep::sweepCall(CNode &node) {
  const Interface &interface = Active.interfaceOf(&node);
  if (!Active.isDifferentiated(interface))
    return;
  Value *callee = node.callee();
  SmallVector<Value *> args = node.args().vector();
  bool recomputes = !interface.isOpen && Shared.recomputing.lookup(graphsCalledBy(node).front());
  Value *closure = recomputes ? nullptr : keepBackwardClosure(node);
  if (!hasAdjoint(Active.partOf(&node)))
    return;

  SmallVector<Value *> adjoints;
  forEachLeaf(interface.result, Active.partOf(&node), [&](Part &shape, Part *leaf) {
    if (interface.passes(shape))
      adjoints.push_back(adjointOr(leaf, shape, &node));
  });
  Value *results = recomputes ? callRecomputing(node, adjoints) : Nodes.apply(closure, adjoints);
  if (interface.isOpen)
    return popArguments(results, interface, callee, args);
  int64_t position = 0;
  for (auto [parameter, arg] : llvm::zip(interface.parameters, args))
    forEachLeaf(parameter, Active.partOf(arg), [&](Part &shape, Part *leaf) {
      if (!shape.isActive())
        return;
      CNode *adjoint = Nodes.getItem(results, position++);
      adjoint->setType(adjointType(leaf ? *leaf : shape));
      add(leaf, adjoint);
    });
}

void Sweep::sweepPacking(const Bundle &bundle) {
  Value *adjoints = adjointOf(Active.partOf(bundle.packed));
  for (unsigned index = 0; adjoints && index < bundle.active.size(); ++index) {
    Part *leaf = Active.partOf(bundle.packed->arg(bundle.active[index]));
    CNode *adjoint = Nodes.getItem(adjoints, index);
    adjoint->setType(adjointType(*leaf));
    add(leaf, adjoint);
  }
}

void Sweep::sweepUnpacking(const Bundle &bundle, Parameter &parameter) {
  auto isSwept = [&](unsigned position) {
    return hasAdjoint(Active.partOf(bundle.elements[position].unpacked));
  };
  if (llvm::none_of(bundle.active, isSwept))
    return;
  SmallVector<Value *> adjoints;
  for (unsigned position : bundle.active) {
    CNode *element = bundle.elements[position].unpacked;
    adjoints.push_back(adjointOr(Active.partOf(element), *Active.partOf(element), element));
  }
  add(Active.partOf(&parameter), Nodes.makeTuple(adjoints));
}

Error Sweep::run() {
  for (CNode *node : llvm::reverse(ForwardNodes)) {
    if (!node->primitive()) {
      sweepCall(*node);
    } else if (!Active.candidatesOf(*node).empty()) {
      sweepChoice(*node);
    } else if (auto partial = PartialView::match(node)) {
      if (Value *adjoint = adjointOf(Active.partOf(node)))
        popArguments(adjoint, Active.interfaceOf(node), partial->target(),
                     partial->boundArgs().vector());
    } else if (SequenceView::match(node)) {
      if (const Bundle *bundle = Shared.bundles.find(node->type()))
        sweepPacking(*bundle);
    } else if (node->builtin() == Builtin::None) {
      if (Error error = sweepOperator(*node))
        return cannotDifferentiate(*node, "in the rule for " + quote(node->opName()) + ", " +
                                              toString(std::move(error)));
    }
    if (Error error = Formulas.takeError())
      return cannotDifferentiate(*node, toString(std::move(error)));
  }
  for (Parameter *parameter : Forward.parameters())
    if (Bundle *bundle = Shared.bundles.find(parameter->type());
        bundle && bundle->graph == &Forward)
      sweepUnpacking(*bundle, *parameter);
  return Error::success();
}

Value *Sweep::parameterAdjoints() {
  const Interface &interface = Active.interfaceOf(&Forward);
  if (interface.isOpen) {
    Value *adjoint = closureZero();
    for (auto [shape, parameter] : llvm::zip(interface.parameters, Forward.parameters()))
      adjoint = pushParameter(adjoint, shape, *parameter);
    return adjoint;
  }
  SmallVector<Value *> adjoints;
  for (Parameter *parameter : Forward.parameters())
    forEachLeaf(interface.parameters[parameter->index()], Active.partOf(parameter),
                [&](Part &shape, Part *leaf) {
                  if (shape.isActive())
                    adjoints.push_back(adjointOr(leaf, shape, parameter));
                });
  return Nodes.makeTuple(adjoints);
}

} // namespace anf::gradient
