#include "Audit.h"

#include "IR/Problems.h"
#include "Ops/OptionForms.h"
#include "anf/IR/Verify.h"
#include "anf/Ops/Options.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace anf {

static void forEachOperator(const Module &module,
                            function_ref<void(CNode &, const OpInfo &)> visit) {
  ValueMap<std::optional<const OpInfo *>> infos(module);
  for (Graph &graph : module.graphs()) {
    for (CNode &node : graph.nodes()) {
      std::optional<const OpInfo *> &info = infos[node.callee()];
      if (!info)
        info = findOp(node);
      if (*info)
        visit(node, **info);
    }
  }
}

Audit::Audit(const Module &module) : FirstNewId(module.idLimit()) {
  forEachOperator(module, [&](CNode &node, const OpInfo &info) {
    if (llvm::errorToBool(ops::checkOperandCount(info, countDataArgs(node))))
      OddCounts.insert({&info, countDataArgs(node)});
  });
}

Error Audit::check(Rewriter &rewriter) const {
  Module &module = rewriter.module();
  rewriter.sortMarkedGraphs();
  if (Error error = verify(module)) {
    // To the verifier, a cycle looks like any node that comes before its operand.
    for (Graph &graph : module.graphs()) {
      if (CNode *node = graph.sortNodes()) {
        llvm::consumeError(std::move(error));
        return makeError(describe(*node) + ": it is on a cycle of operands");
      }
    }
    return error;
  }
  for (Primitive *primitive : module.primitives())
    if (primitive->id() >= FirstNewId && primitive->hasUses() && !findOp(primitive->opName()))
      for (const OpInfo *known : allOps())
        if (primitive->opName().equals_insensitive(known->name))
          rewriter.reachedLimit("made the unknown operator '" + primitive->opName() +
                                "'; did you mean '" + known->name + "'?");
  Problems problems;
  llvm::SmallPtrSet<const OpInfo *, 4> warned;
  forEachOperator(module, [&](CNode &node, const OpInfo &info) {
    if (!node.hasUses() || OddCounts.contains({&info, countDataArgs(node)}))
      return;
    if (Error error = ops::checkOperandCount(info, countDataArgs(node)))
      return problems.add(node, "it " + toString(std::move(error)));
    if (node.id() >= FirstNewId && !warned.contains(&info))
      if (Error error = inferType(node).takeError(); error && warned.insert(&info).second)
        rewriter.reachedLimit("made " + describe(node) +
                              ", which cannot run: " + toString(std::move(error)));
  });
  return problems.take();
}

} // namespace anf
