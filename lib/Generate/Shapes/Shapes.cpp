// The shapes of large dumps. Each stresses one way for a pass to turn quadratic or to recurse.
//
// All but the last two compute on i32 scalars, which wrap around. Every operator depends on the
// result before it, so that nothing folds by accident.
#include "anf/Generate/Shapes.h"

#include "ExportBuilder.h"
#include "anf/Support/Escape.h"

namespace anf {

using generate::ExportBuilder;

namespace {

/// A main graph of two scalar inputs, and the pieces that the shapes are made of.
class ScalarProgram {
public:
  ScalarProgram(ExportBuilder &builder, bool floats)
      : Number(Type::tensor(floats ? DType::F32 : DType::I32, {})),
        Mix(floats ? "Maximum" : "BitwiseXor"), Build(builder), Main(builder.graph()),
        X(builder.addParameter(Main, "x", Number)), Y(builder.addParameter(Main, "y", Number)) {}

  void closures(size_t links) { chainOfClosures(links, /*shared=*/false); }
  void sharedCallee(size_t calls) { chainOfClosures(calls, /*shared=*/true); }
  void chain(size_t operators);
  void nestedCalls(size_t depth);
  void ifChain(size_t branches);
  void nestedIfs(size_t depth);
  void sharedValue(size_t pairs);
  void captures(size_t graphs);
  void redundant(size_t groups);
  void loops(size_t count);

private:
  Value *op(StringRef name, Value *left, Value *right) {
    return Build.compute(name, {left, right}, Number);
  }
  Constant *one();
  /// Appends a graph of scalars, and moves there.
  Graph &open(StringRef stem, ArrayRef<StringRef> parameters);
  Graph &link();
  void chainOfClosures(size_t links, bool shared);
  Graph &arm(StringRef stem, StringRef opName);
  Value *branch(Value *x, Value *y, Graph &whenTrue, Graph &whenFalse);
  Graph &loop(const Type &pair);

  const Type Number;
  /// An operator that no algebra sees through.
  const StringRef Mix;
  const Type Boolean = Type::tensor(DType::Bool, {});
  ExportBuilder &Build;
  Graph &Main;
  Value *X;
  Value *Y;
};

} // namespace

Graph &ScalarProgram::open(StringRef stem, ArrayRef<StringRef> parameters) {
  Graph &graph = Build.createGraph(stem, Number);
  for (StringRef name : parameters)
    Build.addParameter(graph, name, Number);
  Build.insertAtEnd(graph);
  return graph;
}

/// Eight operators, of which two are dead.
Graph &ScalarProgram::link() {
  Graph &graph = open("link", {"a", "b", "x"});
  Value *a = graph.parameter(0);
  Value *b = graph.parameter(1);
  Value *x = graph.parameter(2);
  Value *sum = op("Add", x, a);
  Value *product = op("Mul", sum, b);
  Value *mixed = op(Mix, product, x);
  Value *dead = op("Sub", mixed, b);
  Value *shifted = op("Add", mixed, b);
  op("Mul", dead, shifted);
  Value *scaled = op("Mul", shifted, product);
  graph.setOutput(op("Sub", scaled, sum));
  return graph;
}

void ScalarProgram::chainOfClosures(size_t links, bool shared) {
  Value *earlier = Y;
  Value *last = X;
  Graph *callee = nullptr;
  for (size_t index = 0; index < links; ++index) {
    Build.setCell("Default/" + Twine(index) + "-Link");
    if (!callee || !shared)
      callee = &link();
    Build.insertAtEnd(Main);
    Value *closure = Build.partial(callee, {earlier, Y});
    earlier = std::exchange(last, Build.apply(closure, {last}, Number));
  }
  Build.finish(last);
}

void ScalarProgram::chain(size_t operators) {
  const StringRef names[] = {"Mul", "Add", Mix, "Sub"};
  Value *recent[] = {X, Y, X};
  for (size_t index = 0; index < operators; ++index) {
    recent[2] = op(names[index % std::size(names)], recent[0], recent[index == 0 ? 1 : 2]);
    std::rotate(recent, recent + 2, recent + 3);
  }
  Build.finish(recent[0]);
}

void ScalarProgram::nestedCalls(size_t depth) {
  Graph *callee = &open("level", {"x", "y"});
  Build.insertAtEnd(Main);
  Value *result = Build.apply(callee, {X, Y});
  for (size_t level = 1; level < depth; ++level) {
    Graph &graph = *std::exchange(callee, &open("level", {"x", "y"}));
    Build.insertAtEnd(graph);
    Value *sum = op("Add", graph.parameter(0), graph.parameter(1));
    graph.setOutput(op(Mix, Build.apply(callee, {sum, graph.parameter(0)}), sum));
  }
  Build.insertAtEnd(*callee);
  Value *sum = op("Add", callee->parameter(0), callee->parameter(1));
  callee->setOutput(op("Mul", sum, callee->parameter(0)));
  Build.finish(result);
}

Graph &ScalarProgram::arm(StringRef stem, StringRef opName) {
  Graph &graph = open(stem, {"x", "y"});
  Value *mixed = op(opName, graph.parameter(0), graph.parameter(1));
  graph.setOutput(op(Mix, mixed, graph.parameter(1)));
  return graph;
}

/// `if x != y`, in the five nodes that an export has for it.
Value *ScalarProgram::branch(Value *x, Value *y, Graph &whenTrue, Graph &whenFalse) {
  Value *condition = Build.compute("NotEqual", {x, y}, Boolean);
  Value *first = Build.partial(&whenTrue, {x, y});
  Value *second = Build.partial(&whenFalse, {x, y});
  return Build.apply(Build.switchOf(condition, first, second), {}, Number);
}

void ScalarProgram::ifChain(size_t branches) {
  Value *earlier = Y;
  Value *last = X;
  for (size_t index = 0; index < branches; ++index) {
    Graph &whenTrue = arm("✓if", "Add");
    Graph &whenFalse = arm("✗if", "Mul");
    Build.insertAtEnd(Main);
    earlier = std::exchange(last, branch(last, earlier, whenTrue, whenFalse));
  }
  Build.finish(last);
}

void ScalarProgram::nestedIfs(size_t depth) {
  Graph *graph = &Main;
  for (size_t level = 1; level <= depth; ++level) {
    Graph &whenTrue = level < depth ? open("✓if", {"x", "y"}) : arm("✓if", "Add");
    Graph &whenFalse = arm("✗if", "Mul");
    Build.insertAtEnd(*graph);
    Value *sum = op("Add", graph->parameter(0), graph->parameter(1));
    Value *inner = branch(sum, graph->parameter(0), whenTrue, whenFalse);
    graph->setOutput(op(Mix, inner, sum));
    graph = &whenTrue;
  }
  Build.finish(Main.output());
}

void ScalarProgram::sharedValue(size_t pairs) {
  Value *shared = op("Add", X, Y);
  Value *last = X;
  for (size_t index = 0; index < pairs; ++index)
    last = op("Add", op(Mix, last, shared), shared);
  Build.finish(last);
}

void ScalarProgram::captures(size_t graphs) {
  Value *shared = op("Add", X, Y);
  Value *last = X;
  for (size_t index = 0; index < graphs; ++index) {
    Graph &graph = open("inner", {"x"});
    Value *mixed = op(Mix, graph.parameter(0), shared);
    graph.setOutput(op("Add", op("Mul", mixed, graph.parameter(0)), shared));
    Build.insertAtEnd(Main);
    last = Build.apply(&graph, {last});
  }
  Build.finish(last);
}

void ScalarProgram::redundant(size_t groups) {
  Value *last = X;
  for (size_t index = 0; index < groups; ++index) {
    Value *sum = op("Add", last, Y);
    Value *twin = op("Add", last, Y);
    Value *product = op("Mul", sum, X);
    op("Sub", product, last);
    last = op(Mix, product, twin);
  }
  Build.finish(last);
}

Constant *ScalarProgram::one() {
  return Build.constant(Literal::tensor(Number.dtype() == DType::F32
                                            ? Tensor::fromElements<float>(DType::F32, {}, {1})
                                            : Tensor::fromElements<int32_t>(DType::I32, {}, {1})));
}

/// `while n > floor: a, b, n = mix(a + b, a), a, n - step`, in twelve nodes. Returns its head.
Graph &ScalarProgram::loop(const Type &pair) {
  enum : uint8_t { State, Count, Step, Floor, Unused };
  auto create = [&](StringRef stem, ArrayRef<StringRef> scalars) -> Graph & {
    Graph &graph = Build.createGraph(stem, pair);
    Build.addParameter(graph, "state", pair);
    for (StringRef name : scalars)
      Build.addParameter(graph, name, Number);
    return graph;
  };
  Graph &head = create("⤾while", {"n", "step", "floor", "unused"});
  Graph &body = create("⥁while", {"n", "step", "floor", "unused"});
  Graph &after = create("↓while", {});
  after.setOutput(after.parameter(State));

  Build.insertAtEnd(head);
  SmallVector<Value *> carried(head.parameters().begin(), head.parameters().end());
  Value *goesOn = Build.compute("Greater", {carried[Count], carried[Floor]}, Boolean);
  Value *again = Build.partial(&body, carried);
  Value *done = Build.partial(&after, {carried[State]});
  head.setOutput(Build.apply(Build.switchOf(goesOn, again, done), {}, pair));

  Build.insertAtEnd(body);
  carried.assign(body.parameters().begin(), body.parameters().end());
  Value *first = Build.getItem(carried[State], 0);
  Value *sum = op("Add", first, Build.getItem(carried[State], 1));
  carried[State] = Build.makeTuple({op(Mix, sum, first), first});
  carried[Count] = op("Sub", carried[Count], carried[Step]);
  body.setOutput(Build.apply(&head, carried, pair));
  return head;
}

void ScalarProgram::loops(size_t count) {
  Type pair = Type::tuple({Number, Number});
  Value *earlier = Y;
  Value *last = X;
  for (size_t index = 0; index < count; ++index) {
    Graph &head = loop(pair);
    Build.insertAtEnd(Main);
    Value *state = Build.makeTuple({last, earlier});
    Value *zero = op("Sub", one(), one());
    Value *result = Build.apply(&head, {state, Y, one(), zero, Build.getItem(state, 1)}, pair);
    last = Build.getItem(result, 0);
    earlier = Build.getItem(result, 1);
  }
  Build.finish(op("Add", last, earlier));
}

static constexpr int64_t ElementsPerMiB = (1 << 20) / sizeof(float);

static void buildWeights(ExportBuilder &builder, size_t count) {
  std::vector<float> elements(ElementsPerMiB);
  for (size_t index = 0; index < elements.size(); ++index)
    elements[index] = static_cast<float>(index % 251) / 256;
  // The weights share their data, but a file holds it once for each.
  Tensor data = Tensor::fromElements<float>(DType::F32, {ElementsPerMiB}, elements);
  Type type = Type::tensor(DType::F32, data.shape());
  Value *state = builder.constant(Literal::uMonad());
  Value *sum = builder.addParameter(builder.graph(), "x", type);
  SmallVector<Value *> loads;
  for (size_t index = 0; index < count; ++index) {
    loads.push_back(builder.load(builder.addWeight("bias" + Twine(index), data), state));
    sum = builder.compute("Add", {sum, loads.back()}, type);
  }
  builder.finish(builder.depend(sum, builder.updateState(state, builder.makeTuple(loads))));
}

namespace {

struct Recipe {
  DumpShape shape;
  void (*build)(ExportBuilder &builder, size_t steps, bool floats);
  /// Past this, the model cannot fit protobuf's 2 GiB.
  size_t maxNodes = 20'000'000;
};

template <void (ScalarProgram::*Shape)(size_t)>
void overScalars(ExportBuilder &builder, size_t steps, bool floats) {
  (ScalarProgram(builder, floats).*Shape)(steps);
}

template <void (*Shape)(ExportBuilder &, size_t)>
void overFloatTensors(ExportBuilder &builder, size_t steps, bool /*floats*/) {
  Shape(builder, steps);
}

} // namespace

static const Recipe Recipes[] = {
    {{"closures", "A chain of Partials and their calls, each over a graph of its own", 10},
     overScalars<&ScalarProgram::closures>},
    {{"chain", "One long chain of operators", 1}, overScalars<&ScalarProgram::chain>},
    {{"nested-calls", "Each graph calls the next, and then does more", 3},
     overScalars<&ScalarProgram::nestedCalls>},
    {{"if-chain", "One if/else after another", 9}, overScalars<&ScalarProgram::ifChain>},
    {{"nested-ifs", "Each if holds the next", 9}, overScalars<&ScalarProgram::nestedIfs>},
    {{"shared-value", "Every operator uses one value", 2},
     overScalars<&ScalarProgram::sharedValue>},
    {{"shared-callee", "Every Partial binds one graph", 2},
     overScalars<&ScalarProgram::sharedCallee>},
    {{"captures", "Many graphs capture one value", 4}, overScalars<&ScalarProgram::captures>},
    {{"redundant", "Of every five operators, one is dead and one repeats another", 5},
     overScalars<&ScalarProgram::redundant>},
    {{"loops", "One loop after another, over a tuple, two constants and an unused value", 18},
     overScalars<&ScalarProgram::loops>},
    {{"transformer", "An unrolled training step, with weights and tokens",
      generate::NodesPerTransformerLayer},
     overFloatTensors<generate::buildTransformer>},
    {{"weights", "A weight of 1 MiB for every two nodes", 2}, overFloatTensors<buildWeights>, 4096},
};

ArrayRef<DumpShape> dumpShapes() {
  static const SmallVector<DumpShape> shapes(llvm::map_range(
      ArrayRef<Recipe>(Recipes), [](const Recipe &recipe) { return recipe.shape; }));
  return shapes;
}

Expected<std::unique_ptr<Module>> generateShape(StringRef name, size_t nodes, bool floats) {
  const Recipe *recipe =
      llvm::find_if(Recipes, [&](const Recipe &known) { return known.shape.name == name; });
  if (recipe == std::end(Recipes))
    return makeError("no shape is called " + quote(name));
  if (nodes > recipe->maxNodes)
    return makeError("the shape " + quote(name) + " takes at most " + Twine(recipe->maxNodes) +
                     " nodes, since a file holds at most 2 GiB");
  auto module = std::make_unique<Module>();
  ExportBuilder builder(*module);
  recipe->build(builder, std::max<size_t>(1, nodes / recipe->shape.nodesPerStep), floats);
  return module;
}

} // namespace anf
