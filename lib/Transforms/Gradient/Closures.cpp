// The adjoint of a closure is that of the arguments bound in it. Only the Partial that bound them
// knows their types, yet others must make a zero of it, and add two. So it is a stack, with the
// last argument on top, in the form of a function:
//
//   (rest, sums...)  ->  (rest + the stack below the top, sums + the top's leaves...)
//
// Zero is then the identity, a sum is a composition, and to pop is to apply it to zeros. An
// escaping graph gives the stack of all its parameters, from which each call and Partial pops its
// own.
#include "Sweep.h"

namespace anf::gradient {

Value *Sweep::closureZero() {
  if (!Shared.identity) {
    Shared.identity = Nodes.module().createGraph("zero_adjoint");
    Shared.identity->setOutput(Shared.identity->addParameter({}, "sums"));
  }
  return Shared.identity;
}

Value *Sweep::closureSum(Builder &builder, Value *a, Value *b) {
  if (a == Shared.identity || b == Shared.identity)
    return a == Shared.identity ? b : a;
  if (!Shared.composition) {
    Graph &graph = *(Shared.composition = Nodes.module().createGraph("add_adjoints"));
    Value *first = graph.addParameter({}, "first"), *second = graph.addParameter({}, "second");
    Builder body(graph);
    graph.setOutput(body.apply(second, {body.apply(first, {graph.addParameter({}, "sums")})}));
  }
  return builder.partial(Shared.composition, {a, b});
}

Value *Sweep::pushParameter(Value *rest, Part *shape, Parameter &parameter) {
  Graph &graph = *Nodes.module().createGraph("bound_adjoint");
  Value *given = graph.addParameter({}, "sums");
  Builder body(graph);
  FormulaBuilder formulas(body);
  SmallVector<Value *> sums{closureSum(body, body.getItem(given, 0), rest)};
  forEachLeaf(shape, Active.partOf(&parameter), [&](Part &place, Part *leaf) {
    Value *total = body.getItem(given, std::ssize(sums));
    total->setType(adjointType(place));
    sums.push_back(adjointOf(leaf) ? sum(formulas, place, total, adjointOf(leaf)) : total);
  });
  graph.setOutput(body.makeTuple(sums));
  return &graph;
}

void Sweep::popArguments(Value *adjoint, const Interface &interface, Value *callee,
                         ArrayRef<Value *> args) {
  for (size_t index = args.size(); index-- > 0;) {
    SmallVector<Value *> zeros{closureZero()};
    forEachLeaf(interface.parameters[index], nullptr, [&](Part &shape, Part *) {
      zeros.push_back(adjointOr(nullptr, shape, args[index]));
    });
    Value *popped = Nodes.apply(adjoint, {Nodes.makeTuple(zeros)});
    adjoint = Nodes.getItem(popped, 0);
    int64_t position = 1;
    forEachLeaf(interface.parameters[index], Active.partOf(args[index]),
                [&](Part &shape, Part *leaf) {
                  CNode *top = Nodes.getItem(popped, position++);
                  top->setType(adjointType(shape));
                  add(leaf, top);
                });
  }
  add(Active.partOf(callee), adjoint);
}

} // namespace anf::gradient
