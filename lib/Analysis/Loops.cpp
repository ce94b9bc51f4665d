#include "anf/Analysis/Loops.h"
#include "anf/Analysis/Callees.h"
#include "anf/IR/Views.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/SetVector.h"

namespace anf {

namespace {

struct JumpVertex {
  Graph *graph = nullptr;
  SmallVector<JumpVertex *, 2> successors;
};

struct JumpTraits {
  using NodeRef = JumpVertex *;
  using ChildIteratorType = JumpVertex **;

  static NodeRef getEntryNode(JumpVertex *root) { return root; }
  static ChildIteratorType child_begin(NodeRef vertex) { return vertex->successors.begin(); }
  static ChildIteratorType child_end(NodeRef vertex) { return vertex->successors.end(); }
};

} // namespace

/// The tuple that `value` takes apart and puts together again, or else `value`.
static Value *behindRepacking(Value *value) {
  auto tuple = SequenceView::match(value);
  Value *whole = nullptr;
  for (size_t index = 0; tuple && index < tuple->elements().size(); ++index) {
    size_t length = tuple->elements().size();
    auto item = GetItemView::match(behindDepends(tuple->elements()[index]));
    if (!item || item->position(length) != index ||
        item->sequence()->type().elements().size() != length ||
        (whole && whole != behindDepends(item->sequence())))
      return value;
    whole = behindDepends(item->sequence());
  }
  return whole ? whole : value;
}

static CNode *findTailCall(Graph &graph) {
  auto *call = dyn_cast<CNode>(behindRepacking(behindDepends(graph.output())));
  if (!call || call->graph() != &graph || !calledValue(*call))
    return nullptr;
  llvm::SmallSetVector<CNode *, 4> later;
  later.insert(call);
  for (size_t next = 0; next < later.size(); ++next) {
    for (Use &use : later[next]->uses()) {
      CNode *user = use.user();
      if (use.isCapture() || (user && (user->builtin() == Builtin::None || calledValue(*user))))
        return nullptr;
      if (user)
        later.insert(user);
    }
  }
  return call;
}

Loops::Loops(const Module &module) : Blocks(module) {
  std::vector<Graph *> graphs;
  for (Graph &graph : module.graphs()) {
    graphs.push_back(&graph);
    CNode *call = findTailCall(graph);
    SmallVector<Value *> callees;
    if (!call || !possibleCallees(calledValue(*call), callees))
      continue;
    Blocks[&graph].tailCall = call;
    for (Value *callee : callees)
      if (auto *successor = dyn_cast<Graph>(callee))
        Blocks[&graph].successors.push_back(successor);
  }

  std::vector<Group> pending;
  pushComponents(graphs, nullptr, pending);
  for (unsigned rank = 0; !pending.empty();) {
    Group group = std::move(pending.back());
    pending.pop_back();
    if (group.isCycle) {
      pushComponents(group.graphs, &addLoop(group), pending);
    } else {
      Blocks[group.graphs.front()].loop = group.parent;
      Blocks[group.graphs.front()].rank = rank++;
    }
  }

  for (Graph *graph : graphs)
    for (Graph *successor : successorsOf(graph))
      if (const Loop *loop = loopHeadedBy(successor); !loop || !contains(*loop, graph))
        ++Blocks[successor].numEntries;
}

/// Leaves the first of them at the back.
void Loops::pushComponents(ArrayRef<Graph *> graphs, const Loop *parent,
                           std::vector<Group> &pending) {
  std::vector<JumpVertex> vertices(graphs.size());
  llvm::DenseMap<Graph *, JumpVertex *> vertexOf;
  JumpVertex root;
  for (auto [graph, vertex] : llvm::zip(graphs, vertices)) {
    vertex.graph = graph;
    vertexOf[graph] = &vertex;
    root.successors.push_back(&vertex);
  }
  for (JumpVertex &vertex : vertices)
    for (Graph *successor : successorsOf(vertex.graph))
      if (JumpVertex *target = vertexOf.lookup(successor); target && !Blocks[successor].isHeader)
        vertex.successors.push_back(target);

  auto component = llvm::scc_iterator<JumpVertex *, JumpTraits>::begin(&root);
  for (; (*component).front() != &root; ++component) {
    pending.push_back({{}, parent, component.hasCycle()});
    for (JumpVertex *vertex : *component)
      pending.back().graphs.push_back(vertex->graph);
  }
}

const Loops::Loop &Loops::addLoop(const Group &cycle) {
  llvm::DenseSet<std::pair<Graph *, Graph *>> jumps;
  for (Graph *graph : cycle.graphs)
    for (Graph *successor : successorsOf(graph))
      jumps.insert({graph, successor});

  Found.push_back({cycle.parent, {}});
  Loop &loop = Found.back();
  for (Graph *graph : cycle.graphs) {
    auto enters = [&](Use &use) { return !jumps.contains({&use.graph(), graph}); };
    if (graph->isMain() || llvm::any_of(graph->uses(), enters))
      loop.headers.push_back(graph);
  }
  // Nothing reaches it.
  if (loop.headers.empty())
    loop.headers.push_back(cycle.graphs.front());
  for (Graph *header : loop.headers)
    Blocks[header].isHeader = true;
  return loop;
}

bool Loops::contains(const Loop &loop, const Graph *graph) const {
  for (const Loop *around = loopOf(graph); around; around = around->parent)
    if (around == &loop)
      return true;
  return false;
}

} // namespace anf
