#include "anf/Rewrite/Cloner.h"

#include "CopyHistory.h"
#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Captures.h"
#include "anf/Ops/Options.h"

namespace anf {

void nameLocally(Value &value, const Value &original) {
  // MindSpore's names are `graph:name` or `graph:name:serial`.
  auto [first, rest] = original.name().split(':');
  value.nameAfter(original, rest.empty() ? 0 : first.size() + 1,
                  rest.empty() ? first.size() : rest.find(':'));
}

Graph *createGraphLike(Rewriter &rewriter, Graph &original) {
  Graph *graph = rewriter.module().createGraph();
  graph->nameAfter(original);
  graph->setAttributes(original.attributes());
  graph->setNotes(original.notes());
  graph->setResultTypeRecord(original.resultTypeRecord());
  if (auto *calls = rewriter.analyses().getIfCached<CallGraph>())
    calls->inherit(graph, &original);
  const Graph *maker = rewriter.hasInsertionPoint() ? &rewriter.graph() : nullptr;
  rewriter.analyses().getLasting<CopyHistory>().add(*graph, original, maker);
  return graph;
}

Parameter *copyParameter(Graph &graph, const Parameter &original) {
  Parameter *parameter = graph.addParameter();
  nameLocally(*parameter, original);
  parameter->copyTypeFrom(original);
  return parameter;
}

CNode *copyNode(const CNode &original, Graph &graph, CNode *before) {
  CNode *node = graph.createNode(original.callee(), original.args().vector(), before);
  nameLocally(*node, original);
  node->copyTypeFrom(original);
  node->setScope(original.scope());
  node->setNotes(original.notes());
  return node;
}

/// A body that captures from its new graph may now use a node ahead of its definition.
static void markIfUnsorted(Rewriter &rewriter, Graph &source, Graph &destination) {
  bool unsorted = rewriter.isMarkedUnsorted(source);
  source.forEachUse([&](Use &use) { unsorted |= use.get()->graph() == &destination; });
  if (unsorted)
    rewriter.markUnsorted(destination);
}

static PlacedBody copyWithNested(Rewriter &rewriter, Graph &source, ArrayRef<Graph *> nested,
                                 ArrayRef<Value *> args, Graph *self) {
  assert(args.size() == source.numParameters() && "wrong number of arguments");
  Graph &destination = rewriter.graph();
  markIfUnsorted(rewriter, source, destination);
  llvm::SmallDenseMap<Value *, Value *, 32> copies;
  for (Parameter *parameter : source.parameters())
    copies[parameter] = args[parameter->index()];
  if (self)
    copies[&source] = self;

  // Captures may refer forwards, so the nodes are made first, with the old operands.
  SmallVector<CNode *, 16> nodes;
  auto copyNodes = [&](Graph &from, Graph &to, CNode *before) {
    // The source may be the destination, and must not be walked while it grows.
    SmallVector<CNode *, 16> originals(llvm::make_pointer_range(from.nodes()));
    for (CNode *original : originals) {
      CNode *node = copyNode(*original, to, before);
      copies[original] = node;
      nodes.push_back(node);
    }
  };
  copyNodes(source, destination, rewriter.insertionPoint());
  PlacedBody body{nullptr, nodes};
  for (Graph *original : nested) {
    Graph *graph = createGraphLike(rewriter, *original);
    copies[original] = graph;
    for (Parameter *parameter : original->parameters())
      copies[parameter] = copyParameter(*graph, *parameter);
    copyNodes(*original, *graph, nullptr);
    if (rewriter.isMarkedUnsorted(*original))
      rewriter.markUnsorted(*graph);
  }

  auto placed = [&](Value *value) {
    Value *copy = copies.lookup(value);
    return copy ? copy : value;
  };
  for (CNode *node : nodes) {
    for (Use &use : node->operandUses())
      use.set(placed(use.get()));
    rewriter.revisit(*node);
  }
  for (Graph *original : nested)
    cast<Graph>(copies[original])->setOutput(placed(original->output()));
  body.output = placed(source.output());
  return body;
}

PlacedBody copyBody(Rewriter &rewriter, Graph &source, ArrayRef<Value *> args, Graph *self) {
  return copyWithNested(rewriter, source, nestedGraphs(source), args, self);
}

/// Has the pattern driver look again at the nodes that capture from a body that has moved, and at
/// the calls of closures among them. To visit every nested graph would be quadratic on a deep nest.
static void revisitCapturers(Rewriter &rewriter, SmallVectorImpl<Use *> &pending) {
  llvm::SmallDenseSet<CNode *, 8> seen;
  while (!pending.empty()) {
    CNode *node = pending.pop_back_val()->user();
    if (!node || !seen.insert(node).second)
      continue;
    rewriter.revisit(*node);
    if (node->primitive() && mayHoldFunction(node))
      llvm::append_range(pending, llvm::make_pointer_range(node->uses()));
  }
}

PlacedBody moveBody(Rewriter &rewriter, Graph &source, ArrayRef<Value *> args) {
  assert(args.size() == source.numParameters() && "wrong number of arguments");
  Graph &destination = rewriter.graph();
  markIfUnsorted(rewriter, source, destination);
  SmallVector<Use *> captures;
  auto noteCaptures = [&](Value &value) {
    for (Use &use : value.uses())
      if (use.isCapture())
        captures.push_back(&use);
  };
  llvm::for_each(source.nodes(), noteCaptures);
  for (Parameter *parameter : source.parameters()) {
    noteCaptures(*parameter);
    parameter->replaceAllUsesWith(args[parameter->index()]);
  }

  PlacedBody body;
  while (CNode *node = source.firstNode()) {
    node->moveTo(destination, rewriter.insertionPoint());
    body.nodes.push_back(node);
    rewriter.revisit(*node);
  }
  body.output = source.output();
  // Analyses may run before the empty graph is erased, so it needs some output.
  source.setOutput(&source);
  revisitCapturers(rewriter, captures);
  return body;
}

static Graph *cloneWithNested(Rewriter &rewriter, Graph &source, ArrayRef<Graph *> nested) {
  Graph *clone = createGraphLike(rewriter, source);
  SmallVector<Value *> parameters;
  for (Parameter *original : source.parameters())
    parameters.push_back(copyParameter(*clone, *original));
  InsertionGuard guard(rewriter);
  rewriter.insertAtEnd(*clone);
  clone->setOutput(copyWithNested(rewriter, source, nested, parameters, clone).output);
  return clone;
}

Graph *cloneGraph(Rewriter &rewriter, Graph &source) {
  return cloneWithNested(rewriter, source, nestedGraphs(source));
}

Graph *cloneGraphAlone(Rewriter &rewriter, Graph &source) {
  return cloneWithNested(rewriter, source, {});
}

CNode *copyOf(Builder &builder, Value *tensor) {
  return cantFail(buildOp(builder, "TensorMove", {tensor}, {}, tensor->type().withoutRefKey()));
}

} // namespace anf
