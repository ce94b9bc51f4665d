#include "anf/Analysis/EqualGraphs.h"

#include "anf/Analysis/EqualLeaves.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/Support/Allocator.h"

namespace anf {

namespace {

/// Splits blocks of graphs until the members of each name the same blocks in the same places. As
/// in Hopcroft's minimisation of automata, the largest piece of a split is not looked at again.
class GraphPartition {
public:
  explicit GraphPartition(const Module &module) : Members(module) {}

  unsigned addBlock() {
    Blocks.emplace_back();
    Splitters.push_back(Blocks.size() - 1);
    return Blocks.size() - 1;
  }
  void insert(Graph *graph, unsigned block) {
    Members[graph].block = block;
    Members[graph].position = Blocks[block].size();
    Blocks[block].push_back(graph);
  }
  void addMention(Graph *named, Graph *by, uint32_t place) {
    Members[named].mentions.emplace_back(by, place);
  }
  void refine();
  unsigned blockOf(const Graph *graph) const { return Members.lookup(graph).block; }
  size_t sizeOf(unsigned block) const { return Blocks[block].size(); }

private:
  struct Member {
    unsigned block = 0;
    unsigned position = 0;
    SmallVector<std::pair<Graph *, uint32_t>, 1> mentions;
  };
  using Places = SmallVector<uint32_t, 2>;
  using Pieces = std::map<Places, SmallVector<Graph *, 2>>;
  void split(unsigned block, const Pieces &pieces);
  void moveToNewBlock(ArrayRef<Graph *> graphs);

  GraphMap<Member> Members;
  std::vector<SmallVector<Graph *, 1>> Blocks;
  std::vector<unsigned> Splitters;
};

/// Spells a graph's body as numbers, in an order that depends only on its operands.
class GraphEncoder {
public:
  GraphEncoder(const Module &module, EqualLeaves &leaves, GraphPartition &partition)
      : Leaves(leaves), Partition(partition), Serials(module) {}
  /// Returns false if another graph captures one of the values.
  bool encode(Graph &graph, std::vector<uint32_t> &key);

private:
  EqualLeaves &Leaves;
  GraphPartition &Partition;
  /// One more than a value's place in the order of its graph.
  ValueMap<uint32_t> Serials;
};

} // namespace

void GraphPartition::moveToNewBlock(ArrayRef<Graph *> graphs) {
  unsigned block = addBlock();
  for (Graph *graph : graphs) {
    auto &old = Blocks[Members[graph].block];
    unsigned position = Members[graph].position;
    Members[old.back()].position = position;
    old[position] = old.back();
    old.pop_back();
    insert(graph, block);
  }
}

/// The members that are in none of `pieces` make one more.
void GraphPartition::split(unsigned block, const Pieces &pieces) {
  auto members = llvm::make_second_range(pieces);
  const auto &largest = *std::max_element(members.begin(), members.end(),
                                          [](auto &a, auto &b) { return a.size() < b.size(); });
  for (const auto &piece : members)
    if (&piece != &largest)
      moveToNewBlock(piece);
  if (Blocks[block].size() >= 2 * largest.size())
    return moveToNewBlock(largest);
  llvm::SmallPtrSet<Graph *, 4> staying(largest.begin(), largest.end());
  SmallVector<Graph *> rest(llvm::make_filter_range(
      Blocks[block], [&](Graph *graph) { return !staying.contains(graph); }));
  if (!rest.empty())
    moveToNewBlock(rest);
}

void GraphPartition::refine() {
  while (!Splitters.empty()) {
    unsigned splitter = Splitters.back();
    Splitters.pop_back();
    llvm::MapVector<Graph *, Places> placesIn;
    for (Graph *named : Blocks[splitter])
      for (auto [by, place] : Members[named].mentions)
        if (sizeOf(blockOf(by)) > 1)
          placesIn[by].push_back(place);
    std::map<unsigned, Pieces> piecesOf;
    for (auto &[graph, places] : placesIn) {
      llvm::sort(places);
      piecesOf[blockOf(graph)][places].push_back(graph);
    }
    for (const auto &[block, pieces] : piecesOf)
      split(block, pieces);
  }
}

bool GraphEncoder::encode(Graph &graph, std::vector<uint32_t> &key) {
  enum Tag : uint32_t { Local, Outside, NamedGraph };
  SmallVector<Value *> order(graph.parameters().begin(), graph.parameters().end());
  for (Parameter *parameter : graph.parameters())
    Serials[parameter] = parameter->index() + 1;
  auto spell = [&](Value *value) {
    if (auto *named = dyn_cast<Graph>(value)) {
      Partition.addMention(named, &graph, key.size());
      key.push_back(NamedGraph);
    } else if (value->graph() != &graph) {
      key.insert(key.end(), {Outside, Leaves.numberOf(value)});
    } else {
      if (Serials[value] == 0) {
        order.push_back(value);
        Serials[value] = order.size();
      }
      key.insert(key.end(), {Local, Serials[value]});
    }
  };

  key.insert(key.end(), {graph.numParameters(), Leaves.numberOf(graph.attributes())});
  spell(graph.output());
  for (size_t next = 0; next < order.size(); ++next) {
    Value *value = order[next];
    if (llvm::any_of(value->uses(), [](Use &use) { return use.isCapture(); }))
      return false;
    key.push_back(Leaves.numberOf(value->typeRecord()));
    if (auto *node = dyn_cast<CNode>(value)) {
      key.insert(key.end(), {node->numOperands(), Leaves.numberOfOwnAttributes(*node)});
      llvm::for_each(node->operands(), spell);
    }
  }
  // A node that the output does not reach directly is there for a graph that captures it.
  return order.size() == graph.numParameters() + graph.numNodes();
}

std::vector<SmallVector<Graph *, 2>> findEqualGraphs(AnalysisCache &analyses,
                                                     GraphDistinction distinguish) {
  Module &module = analyses.module();
  // Most graphs differ in size from all others, and need not be read.
  llvm::DenseMap<std::pair<size_t, unsigned>, unsigned> numOfSize;
  auto sizeOf = [](Graph &graph) { return std::pair(graph.numNodes(), graph.numParameters()); };
  for (Graph &graph : llvm::drop_begin(module.graphs()))
    ++numOfSize[sizeOf(graph)];

  GraphPartition partition(module);
  GraphEncoder encoder(module, analyses.get<EqualLeaves>(), partition);
  llvm::BumpPtrAllocator keys;
  llvm::DenseMap<ArrayRef<uint32_t>, unsigned> blocks;
  std::vector<uint32_t> key;
  for (Graph &graph : module.graphs()) {
    key.clear();
    if (graph.isMain() || numOfSize[sizeOf(graph)] == 1 || !encoder.encode(graph, key) ||
        !distinguish(graph, key)) {
      partition.insert(&graph, partition.addBlock());
      continue;
    }
    auto known = blocks.find(key);
    if (known == blocks.end())
      known = blocks.try_emplace(ArrayRef<uint32_t>(key).copy(keys), partition.addBlock()).first;
    partition.insert(&graph, known->second);
  }
  partition.refine();

  llvm::MapVector<unsigned, SmallVector<Graph *, 2>> byBlock;
  for (Graph &graph : module.graphs())
    if (partition.sizeOf(partition.blockOf(&graph)) > 1)
      byBlock[partition.blockOf(&graph)].push_back(&graph);
  auto sets = llvm::make_second_range(byBlock);
  return {sets.begin(), sets.end()};
}

} // namespace anf
