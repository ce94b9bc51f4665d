// count-flops: report the arithmetic in matrix products and convolutions.
#include "anf/Pass/Plugin.h"
#include "anf/Rewrite/Matchers.h"

#include <map>

using namespace anf;

/// The products that go into one element of the result, where the types show it.
static std::optional<int64_t> productsPerElement(CNode &node) {
  Type second = node.arg(1)->type();
  if (!second.hasStaticShape() || second.shape().size() < 2)
    return std::nullopt;
  if (match::appliesOp(node, "Conv2D"))
    return countElements(second.shape().drop_front());
  bool isTransposed = readOption(node, "transpose_b").value_or(Literal()).isSet();
  return second.shape().take_back(2)[isTransposed ? 1 : 0];
}

/// An analysis is any class that can be made from a module. This one counts each node once, however
/// often its graph runs.
struct Flops {
  explicit Flops(Module &module) {
    for (Graph &graph : module.graphs())
      for (CNode &node : graph.nodes())
        for (StringRef name : {"Conv2D", "MatMul", "BatchMatMul"})
          if (match::op(name, match::any(), match::any()).matches(&node))
            count(name, node);
  }
  void count(StringRef name, CNode &node) {
    std::optional<int64_t> products = productsPerElement(node);
    if (products && node.type().hasStaticShape())
      byOperator[name] += 2 * *products * *countElements(node.type().shape());
    else
      ++unknown;
  }

  std::map<StringRef, uint64_t> byOperator;
  uint64_t unknown = 0;
};

struct CountFlops : Pass {
  Option<uint64_t> limit{*this, "limit", 0, "Fail above this many; 0 allows any number"};

  Error run(PassContext &context) override {
    const Flops &flops = context.analysis<Flops>();
    uint64_t total = 0;
    for (auto [name, count] : flops.byOperator) {
      context.report() << name << ": " << count << "\n";
      total += count;
    }
    context.report() << "total: " << total << " FLOPs; " << flops.unknown << " unknown shapes\n";
    if (*limit != 0 && total > *limit)
      return makeError("the model is over the limit of " + Twine(*limit));
    return Error::success();
  }
};

ANF_PLUGIN(registry) { registry.add<CountFlops>("count-flops", "Report FLOPs by operator"); }
