// Types and closes the graphs, finds what needs an adjoint, and gives each graph that does a
// backward graph.
#include "anf/Transforms/Gradient.h"

#include "Calls.h"
#include "Silencer.h"
#include "Sweep.h"
#include "anf/Analysis/CallGraph.h"
#include "anf/Analysis/LookThrough.h"
#include "anf/IR/Describe.h"
#include "anf/MindSpore/GraphFlags.h"
#include "anf/Rewrite/Cloner.h"
#include "anf/Rewrite/DeadCode.h"
#include "anf/Transforms/Types.h"

namespace anf {

bool holdsFloats(const Type &type) {
  if (type.isTensor() || type.isScalar())
    return isFloat(type.dtype());
  return llvm::any_of(type.elements(), holdsFloats);
}

namespace gradient {

static bool onlyReads(Effects effects) { return (effects | Effects::Reads) == Effects::Reads; }

static Graph *createBackwardGraph(Graph &forward) {
  // A fused kernel cannot return a function, so it becomes an ordinary graph.
  unseal(forward);
  return forward.module().createGraph((forward.name() + "_backward").str());
}

static bool isBranch(const CNode &node) {
  return !node.primitive() && ChoiceView::match(node.callee());
}

static GraphMap<bool> findGraphsUnderBranches(const Module &module, const CallGraph &calls) {
  GraphMap<bool> isUnder(module);
  for (Graph *graph : calls.topDown())
    for (CNode &node : graph->nodes())
      for (Graph *callee : graphsCalledBy(node))
        isUnder[callee] = isUnder[callee] || isUnder[graph] || isBranch(node);
  return isUnder;
}

/// The arms of each branch that holds another or lies in another, if they are cheap to run again.
static GraphMap<bool> findNestedArms(const Module &module, const CallGraph &calls,
                                     Silencer &silencer) {
  // The most on any path of calls. A call whose value is used is run again by each caller above.
  GraphMap<unsigned> numRuns(module);
  GraphMap<bool> isUnderBranch = findGraphsUnderBranches(module, calls);
  GraphMap<bool> holdsBranch(module), isNestedArm(module);
  auto isCheap = [&](Graph *arm) {
    return silencer.mayRunAgain(*arm) && limits::Recomputation.allows(numRuns[arm]);
  };
  for (Graph *graph : llvm::reverse(calls.topDown())) {
    Value *result = behindDepends(graph->output());
    for (CNode &node : graph->nodes()) {
      SmallVector<Graph *, 2> callees = graphsCalledBy(node);
      bool leadsToBranch = llvm::any_of(callees, [&](Graph *arm) { return holdsBranch[arm]; });
      bool isChosen = isBranch(node) && (leadsToBranch || isUnderBranch[graph]) &&
                      llvm::all_of(callees, isCheap);
      holdsBranch[graph] = holdsBranch[graph] || leadsToBranch || isBranch(node);
      for (Graph *callee : callees) {
        numRuns[graph] = std::max(numRuns[graph], numRuns[callee] + (&node != result));
        if (isChosen)
          isNestedArm[callee] = true;
      }
    }
  }
  return isNestedArm;
}

/// MindSpore cannot run a recursion that returns closures, and often fails on a closure from one
/// branch that holds that from another. The backward sweep does not need the value of a tail call,
/// so computing a loop or a series of branches again costs one more run.
static void planRecomputing(Plan &plan, Module &module, Silencer &silencer) {
  if (plan.activity.differentiatesClosures() || plan.activity.written().any())
    return;
  CallGraph calls(module);
  GraphMap<bool> isNestedArm = findNestedArms(module, calls, silencer), isInside(module);
  for (Graph *graph : calls.topDown()) {
    bool isPureLoop = calls.isRecursive(graph) && silencer.mayRunAgain(*graph);
    if (!isInside[graph] && !isPureLoop && !isNestedArm[graph])
      continue;
    graph->forEachUse([&](Use &use) {
      if (auto *named = dyn_cast<Graph>(use.get()))
        isInside[named] = true;
    });
    if (plan.activity.isDifferentiated(plan.activity.interfaceOf(graph)))
      plan.recomputing[graph] = createBackwardGraph(*graph);
  }
}

/// Puts a copy of `forward` ahead of the sweep in `backward`, in place of the captures.
static void recomputeAtStart(Graph &forward, Graph &backward) {
  llvm::DenseMap<Value *, Value *> copies;
  for (Parameter *parameter : forward.parameters())
    copies[parameter] = copyParameter(backward, *parameter);
  CNode *first = backward.firstNode();
  for (CNode &node : forward.nodes())
    copies[&node] = copyNode(node, backward, first);
  backward.forEachUse([&](Use &use) {
    if (Value *copy = copies.lookup(use.get()))
      use.set(copy);
  });
}

static Error differentiateGraph(Rewriter &rewriter, Plan &plan, Graph &graph) {
  const Interface &interface = plan.activity.interfaceOf(&graph);
  Graph *recomputing = plan.recomputing.lookup(&graph);
  // Even a graph with no adjoint may call one that now returns a pair.
  if (!plan.activity.isDifferentiated(interface))
    return Sweep(plan, graph, graph).run();

  Graph &backward = recomputing ? *recomputing : *createBackwardGraph(graph);
  Sweep sweep(plan, graph, backward);
  forEachLeaf(interface.result, plan.activity.partOf(graph.output()), [&](Part &shape, Part *leaf) {
    if (interface.passes(shape))
      sweep.add(leaf, backward.addParameter(adjointType(leaf ? *leaf : shape), "adjoint"));
  });
  ANF_CHECK(sweep.run());
  backward.setOutput(sweep.parameterAdjoints());
  if (recomputing) {
    recomputeAtStart(graph, backward);
    rewriter.count("graphs recomputed");
  } else {
    graph.setOutput(Builder(graph).makeTuple({graph.output(), &backward}));
    graph.output()->setType({});
    graph.setResultType({});
  }
  rewriter.count("graphs differentiated");
  return Error::success();
}

static Value *gradientOf(Sweep &sweep, Builder &builder, Part &part, Value *variable) {
  if (part.isLeaf())
    return sweep.adjointOr(&part, part, variable);
  SmallVector<Value *> elements;
  for (Part *element : part.elements)
    if (element)
      elements.push_back(gradientOf(sweep, builder, *element, variable));
  return builder.makeTuple(elements);
}

static Error differentiateMain(Plan &plan, Graph &main, const GradientOptions &options,
                               bool hasEffects) {
  Value *value = main.output();
  Sweep sweep(plan, main, main);
  forEachLeaf(plan.activity.interfaceOf(&main).result, plan.activity.partOf(value),
              [&](Part &shape, Part *leaf) {
                if (!holdsFloats(shape.type))
                  return;
                sweep.add(leaf, options.takesSensitivity
                                    ? main.addParameter(adjointType(shape), "sensitivity")
                                    : sweep.select(shape, value).filled(1).value());
              });
  ANF_CHECK(sweep.run());
  SmallVector<Parameter *> parameters(main.parameters().begin(), main.parameters().end());
  std::stable_partition(parameters.begin(), parameters.end(),
                        [](Parameter *parameter) { return !isMonad(parameter); });
  main.setParameters(parameters);

  Builder builder(main);
  SmallVector<Value *> gradients;
  for (Value *variable : options.variables)
    gradients.push_back(gradientOf(sweep, builder, *plan.activity.partOf(variable), variable));
  Value *output = builder.makeTuple(gradients);
  if (options.returnsValue)
    output = builder.makeTuple({value, output});
  else if (hasEffects)
    output = builder.depend(output, value);
  main.setOutput(output);
  main.setResultType(output->type());
  return Error::success();
}

static void warnOfClosureLoops(Rewriter &rewriter, const Plan &plan, ArrayRef<Graph *> loops) {
  const auto *loop = llvm::find_if(loops, [&](Graph *graph) {
    return !plan.recomputing.lookup(graph) &&
           plan.activity.isDifferentiated(plan.activity.interfaceOf(graph));
  });
  if (loop != loops.end())
    rewriter.reachedLimit("cannot run the loop through " + describe(**loop) +
                          " again, and so keeps a closure for each trip; anf-run takes that, but "
                          "MindSpore hangs on it");
}

/// Formulas type what they build, so inference would have nothing to add to such a model.
static bool isOneStaticGraph(const Module &module) {
  auto isStatic = [](const Type &type) { return type.hasStaticShape() || type.isMonad(); };
  return module.numGraphs() == 1 && llvm::all_of(module.main().nodes(), [&](const CNode &node) {
           if (!node.typeRecord())
             return false;
           const Type &type = node.typeRecord()->get();
           return isStatic(type) || (type.isSequence() && !type.hasDynamicLength() &&
                                     llvm::all_of(type.elements(), isStatic));
         });
}

static void closeGraphs(Rewriter &rewriter) {
  liftCaptures(rewriter, [](Graph &) { return true; });
}

static Error transform(Rewriter &rewriter, Rewriter &counters, const GradientOptions &options) {
  Module &module = rewriter.module();
  Graph &main = module.main();
  if (main.hasUses())
    main.replaceAllUsesWith(cloneGraph(rewriter, main));
  removeDeadCode(rewriter);
  ANF_CHECK(inferShapes(rewriter));
  splitWideChoices(module);
  Bundles bundles(rewriter, options.liftingBudget);
  closeGraphs(rewriter);
  std::vector<Graph *> escaping = normalizeCalls(rewriter);

  Activity activity(module, bundles, escaping, options.variables);
  ANF_CHECK(activity.check());
  if (Type type = main.resultType(); !holdsFloats(type))
    return makeError("the model's output holds no floats: its type is " +
                     (type.isKnown() ? type.str() : "not known"));

  AnalysisCache analyses(module);
  EffectAnalysis &effects = analyses.get<EffectAnalysis>();
  bool hasEffects = !onlyReads(effects.ofGraph(main));
  std::vector<Graph *> graphs;
  llvm::append_range(graphs, llvm::make_pointer_range(module.graphs()));
  CallGraph calls(module);
  std::vector<Graph *> loops;
  llvm::copy_if(graphs, std::back_inserter(loops),
                [&](Graph *graph) { return calls.isRecursive(graph); });
  bundles.createArithmetic();
  Plan plan{activity, bundles, GraphMap<Graph *>(module)};
  Silencer silencer(rewriter, effects);
  if (options.recomputesLoops)
    planRecomputing(plan, module, silencer);
  for (Graph *graph : graphs)
    ANF_CHECK(graph->isMain() ? differentiateMain(plan, main, options, hasEffects)
                              : differentiateGraph(counters, plan, *graph));
  for (Graph *graph : graphs)
    if (Graph *backward = plan.recomputing.lookup(graph))
      silencer.silence(*backward);
  if (options.recomputesLoops)
    warnOfClosureLoops(counters, plan, loops);
  closeGraphs(rewriter);
  // Inference would write out the elements of a bundle wherever it passes.
  if (!bundles.empty()) {
    bundles.forgetTypes();
    return Error::success();
  }
  // Inference cannot tell the adjoints of different closures apart, and would see mismatches.
  return activity.differentiatesClosures() || isOneStaticGraph(module) ? Error::success()
                                                                       : inferShapes(rewriter);
}

} // namespace gradient

Error differentiate(Rewriter &rewriter, const GradientOptions &options) {
  if (!rewriter.mayRewrite())
    return Error::success();
  // The steps make sense only together, so none of them may be skipped by a bisection.
  AnalysisCache analyses(rewriter.module());
  Rewriter steps(analyses);
  ANF_CHECK(gradient::transform(steps, rewriter, options));
  rewriter.applied(rewriter.module().main(), "models differentiated");
  return Error::success();
}

} // namespace anf
