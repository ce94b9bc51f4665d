#include "anf/MindSpore/GraphFlags.h"

#include "llvm/ADT/StringSwitch.h"

namespace anf {

static constexpr llvm::StringLiteral SealingFlags[] = {"graph_kernel", "kernel_packet_node"};

bool isSealed(const Graph &graph) {
  // Some flags hold a name or a number instead of `true`.
  return llvm::any_of(graph.attributes(), [](const Attribute &flag) {
    return llvm::is_contained(SealingFlags, flag.name) && flag.value.asBool() != false;
  });
}

InlinePolicy inlinePolicy(const Graph &graph) {
  if (isSealed(graph))
    return InlinePolicy::Sealed;
  InlinePolicy policy = InlinePolicy::Free;
  for (const Attribute &flag : graph.attributes()) {
    if (flag.value.asBool() == false)
      continue;
    policy = std::max(policy, llvm::StringSwitch<InlinePolicy>(flag.name)
                                  .Cases("force_inline", "core", InlinePolicy::Always)
                                  .Cases("no_inline", "cell_reuse", "lazy_inline_order",
                                         "output_no_recompute", "recompute_k_graph",
                                         "not_recompute_k_graph", InlinePolicy::KeepCalls)
                                  .Default(InlinePolicy::Free));
  }
  return policy;
}

void unseal(Graph &graph) {
  if (isSealed(graph))
    for (StringRef flag : SealingFlags)
      graph.setAttributes(graph.module().attributes(graph.attributes().without(flag)));
}

} // namespace anf
