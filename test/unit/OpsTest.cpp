// The table of operators: effects, options in each dialect, plugins' entries, and shape rules on
// unknown dimensions. The kernels' values are tested in test/mindspore/test_kernels.py.
#include "anf/Ops/Shapes.h"

#include "anf/Ops/Elements.h"
#include "anf/Ops/Kernel.h"
#include "anf/Ops/Options.h"

#include <gtest/gtest.h>

#include <cmath>

using namespace anf;
using llvm::cantFail;

namespace {

constexpr Effects Memory = Effects::Reads | Effects::Writes;

struct Ops : testing::Test {
  Module module;
  Graph &main = *module.createGraph("main");
  Builder builder{main};
  Type matrix = Type::tensor(DType::F32, {2, 2});
  Value *x = main.addParameter(matrix, "x");
  Value *u = builder.constant(Literal::uMonad());
  Value *io = builder.constant(Literal::ioMonad());
  Literal yes = Literal::boolean(true);
  Literal no = Literal::boolean(false);

  Effects effects(StringRef name, ArrayRef<Value *> args = {},
                  ArrayRef<Attribute> attributes = {}) {
    return operatorEffects(*builder.op(name, args, {}, attributes));
  }
  CNode &build(StringRef name, ArrayRef<Value *> inputs, ArrayRef<Attribute> options = {}) {
    return *cantFail(buildOp(builder, name, inputs, options, matrix));
  }
};

TEST_F(Ops, EffectsByName) {
  const std::pair<Effects, std::vector<StringRef>> expected[] = {
      {{}, {"Add", "S-Prim-Add", "S_Prim_MatMul", "Conv3D", "TensorScatterAdd", "ScatterNd"}},
      {{}, {"DropoutDoMask", "ApplyRotaryPosEmb", "Depend", "UpdateState", "Partial", "Switch"}},
      {Effects::Reads, {"Load", "TensorMove"}},
      {Memory, {"Assign", "ScatterMax", "ApplyFtrl", "InplaceTanh", "Generator", "NextView"}},
      {Effects::Reads, {"ChunkView", "RealView", "TransposeView"}},
      {Effects::Checks, {"CheckNumerics"}},
      {Effects::IO, {"Print", "ScalarSummary", "PyExecute"}},
      {Effects::Random, {"Dropout", "DropoutExt", "RandInt", "LogUniformCandidateSampler"}},
      {Memory | Effects::Random, {"InplaceNormal"}},
      {Effects::Communicates, {"AllReduce", "Broadcast", "NeighborExchangeV2", "Send"}},
      {Effects::Unknown, {"MyOp", "OpaquePredicate", "J", "S-Prim-hyper_map[zeros_like_leaf]", ""}},
  };
  for (const auto &[wanted, names] : expected)
    for (StringRef name : names)
      EXPECT_EQ(effects(name), wanted) << name.str();

  Primitive *python = module.createPrimitive({"Add", {}, Primitive::Placement::Python});
  EXPECT_EQ(primitiveEffects(*python), Effects::Unknown);
  EXPECT_EQ(findOp(*builder.apply(python, {x, x})), nullptr);
}

TEST_F(Ops, EffectsByAttribute) {
  Literal one = Literal::integer(1);
  EXPECT_EQ(effects("Add", {}, {{"side_effect_mem", one}}), Memory);
  EXPECT_EQ(effects("Add", {}, {{"side_effect_mem", no}}), Effects());
  EXPECT_EQ(effects("Add", {}, {{"side_effect_backprop", yes}}), Effects());
  EXPECT_EQ(effects("Add", {}, {{"_random_effect", yes}}), Effects::Random);
  EXPECT_EQ(effects("Add", {}, {{"seed", Literal::integer(0)}}), Effects::Random);
  EXPECT_EQ(effects("MyOp", {}, {{"side_effect_io", yes}}), Effects::IO | Effects::Unknown);
  EXPECT_EQ(effects("Add", {}, {{"group", Literal::string("world")}}), Effects::Communicates);
  EXPECT_EQ(effects("Conv2D", {}, {{"group", one}}), Effects());

  CNode *node = builder.op("Add", {x, x});
  node->setNotes(
      module.save(NodeNotes{.attributes = module.attributes({{"side_effect_hidden", yes}})}));
  EXPECT_EQ(operatorEffects(*node), Effects::Random);
}

TEST_F(Ops, EffectsByToken) {
  EXPECT_EQ(effects("Add", {x, x, u}), Memory);
  EXPECT_EQ(effects("Add", {x, x, u, io}), Memory | Effects::IO);
  EXPECT_EQ(effects("Load", {x, u}), Effects::Reads);
  EXPECT_EQ(effects("Depend", {x, u}), Effects());
  EXPECT_EQ(effects("Partial", {&main, io}), Effects());
  Value *untyped = builder.op("UpdateState", {io, x});
  EXPECT_EQ(effects("Print", {x, untyped}), Effects::IO);
  EXPECT_EQ(effects("Add", {x, x, untyped}), Memory | Effects::IO);
}

TEST_F(Ops, BatchNormWritesOnlyInTraining) {
  for (int64_t version : {1, 3}) {
    module.editInfo().mindIRVersion = version;
    EXPECT_EQ(operatorEffects(build("BatchNorm", {x, x, x, x, x})), Effects());
    EXPECT_EQ(operatorEffects(build("BatchNorm", {x, x, x, x, x}, {{"is_training", yes}})), Memory);
  }
  EXPECT_EQ(effects("BatchNorm", {x, x, x, x, x, main.addParameter()}), Memory);
}

TEST_F(Ops, Speculation) {
  Type integers = Type::tensor(DType::I32, {2});
  Value *n = main.addParameter(integers);
  Value *dynamic = main.addParameter(Type::tensor(DType::F32, {UnknownDim}));
  EXPECT_TRUE(canSpeculate(build("FloorDiv", {x, x})));
  EXPECT_FALSE(canSpeculate(*builder.op("FloorDiv", {n, n}, integers)));
  EXPECT_FALSE(canSpeculate(build("Add", {x, dynamic})));
  EXPECT_FALSE(canSpeculate(build("Gather", {x, n}, {{"axis", Literal::integer(0)}})));
  EXPECT_TRUE(canSpeculate(build("Reshape", {x}, {{"shape", Literal::integers({2, 2})}})));
  EXPECT_FALSE(canSpeculate(*builder.op("Reshape", {x, n}, matrix)));
  EXPECT_FALSE(canSpeculate(build("Dropout", {x})));
  EXPECT_FALSE(canSpeculate(build("TensorMove", {x})));
}

TEST_F(Ops, OptionsAsOperands) {
  CNode &pool =
      build("AvgPool", {x, u},
            {{"kernel_size", Literal::integer(3)}, {"pad_mode", Literal::string("SAME")}});
  ASSERT_EQ(pool.numArgs(), 6U);
  EXPECT_EQ(*literalOf(pool.arg(1)), Literal::integers({3, 3}));
  EXPECT_EQ(*literalOf(pool.arg(3)), Literal::integer(1));
  EXPECT_EQ(pool.arg(5), u);
  EXPECT_EQ(readOption(pool, "pad_mode"), Literal::string("same"));
  cantFail(setOption(pool, "format", Literal::string("NHWC")));
  EXPECT_EQ(*literalOf(pool.arg(4)), Literal::integer(1));
  EXPECT_TRUE(pool.primitive()->attributes().empty());

  CNode &cast = build("Cast", {x}, {{"dtype", Literal::elementType(DType::F16)}});
  EXPECT_EQ(*literalOf(cast.arg(1)), Literal::integer(42));
  EXPECT_EQ(readOption(cast, "dtype"), Literal::elementType(DType::F16));
  cast.setArg(1, x);
  EXPECT_EQ(readOption(cast, "dtype"), std::nullopt);

  // An old attribute can linger.
  CNode &both = *builder.op("MatMul", {x, x, builder.constant(no)}, {},
                            {{"transpose_a", yes}, {"transpose_b", yes}});
  EXPECT_EQ(readOption(both, "transpose_a"), no);
  EXPECT_EQ(readOption(both, "transpose_b"), yes);
}

TEST_F(Ops, OptionsAsAttributes) {
  module.editInfo().mindIRVersion = 1;
  CNode &pool = build("AvgPool", {x}, {{"kernel_size", Literal::integers({3, 2})}});
  CNode &other = build("AvgPool", {x}, {{"kernel_size", Literal::integers({3, 2})}});
  EXPECT_EQ(pool.numArgs(), 1U);
  EXPECT_EQ(*pool.attribute("kernel_size"), Literal::integers({3, 2}));
  pool.setAttribute("strides", Literal::integers({1, 1, 2, 3}));
  EXPECT_EQ(readOption(pool, "strides"), Literal::integers({2, 3}));
  cantFail(setOption(pool, "strides", Literal::integer(4)));
  EXPECT_EQ(*pool.attribute("strides"), Literal::integers({1, 1, 4, 4}));
  EXPECT_EQ(*build("MaxPool", {x}).attribute("strides"), Literal::integers({1, 1, 1, 1}));
  cantFail(setOption(pool, "data_format", Literal::string("NHWC")));
  EXPECT_EQ(*pool.attribute("format"), Literal::string("NHWC"));
  EXPECT_EQ(readOption(other, "data_format"), Literal::string("NCHW"));

  Literal half = Literal::elementType(DType::F16);
  EXPECT_EQ(*literalOf(build("Cast", {x}, {{"dtype", half}}).arg(1)), half);
  module.editInfo().mindIRVersion = 2;
  EXPECT_EQ(build("Squeeze", {x}).numArgs(), 1U);
  module.editInfo().mindIRVersion = 3;
  EXPECT_EQ(build("Squeeze", {x}).numArgs(), 2U);
}

TEST_F(Ops, RefusesBadOptions) {
  EXPECT_EQ(toString(buildOp(builder, "Cast", {x}).takeError()), "Cast needs the option 'dtype'");
  EXPECT_EQ(toString(buildOp(builder, "MatMul", {x}).takeError()), "MatMul takes 2 inputs, not 1");
  EXPECT_EQ(module.numNodes(), 0U);
  EXPECT_EQ(toString(setOption(build("BiasAdd", {x, x}), "data_format", Literal::string("CHWN"))),
            "'data_format' must be NCHW or NHWC");
}

Expected<Literal> scaleKernel(OpCall &call) {
  Expected<double> factor = call.real("factor");
  if (!factor)
    return factor.takeError();
  return Literal::real(*factor * call.operand(0).asFloat().value_or(0));
}

TEST_F(Ops, CustomOperators) {
  OpInfo scale = {
      .name = "TestScale", .numInputs = 1, .options = {{"factor"}}, .kernel = scaleKernel};
  cantFail(registerOp(scale));
  EXPECT_EQ(effects("TestScale"), Effects());
  Literal two = Literal::real(2);
  OpCall call(build("TestScale", {x}, {{"factor", Literal::real(1.5)}}), two);
  EXPECT_EQ(cantFail(runKernel(call)), Literal::real(3));

  EXPECT_EQ(toString(registerOp(scale)),
            "operator 'TestScale' is already registered, with a kernel");
  EXPECT_EQ(toString(registerOp({.name = "Switch"})), "operator 'Switch' is already registered");
  EXPECT_EQ(toString(registerOp({.name = "TestOther", .spellings = {"TensorAdd"}})),
            "operator 'TensorAdd' is already registered");
  EXPECT_EQ(findOp("TestOther"), nullptr);
  EXPECT_EQ(toString(registerOp({.name = "TestOther", .writtenOperands = {0}})),
            "operator 'TestOther' writes operands, but its effects do not say so");

  // Of this one, only the name was known.
  EXPECT_EQ(findOp("Dilation2D")->numInputs, OpInfo::AnyNumber);
  cantFail(registerOp({.name = "Dilation2D", .numInputs = 2}));
  EXPECT_EQ(findOp("Dilation2D")->numInputs, 2U);
  EXPECT_EQ(llvm::count_if(allOps(), [](const OpInfo *op) { return op->name == "Dilation2D"; }), 1);
}

TEST_F(Ops, KeepsToTheElementLimit) {
  std::vector<Literal> operands = {Literal::integers({4, 4})};
  OpCall call(*builder.op("Ones", {}), operands);
  call.setElementLimit(16);
  EXPECT_EQ(cantFail(runKernel(call)).type(), Type::tensor(DType::F32, {4, 4}));
  call.setElementLimit(15);
  EXPECT_EQ(toString(runKernel(call).takeError()),
            "Ones: a value of shape [4,4] is over the limit of 15 elements");
}

TEST(Elements, RoundsToNearestEven) {
  auto rounded = [](DType dtype, double value) {
    return readDoubles(tensorOfDoubles(dtype, {}, value))[0];
  };
  EXPECT_EQ(rounded(DType::F16, 2049), 2048);
  EXPECT_EQ(rounded(DType::F16, 2051), 2052);
  EXPECT_EQ(rounded(DType::F16, 65520), HUGE_VAL);
  EXPECT_EQ(rounded(DType::F16, 0x1p-24), 0x1p-24);
  EXPECT_EQ(rounded(DType::BF16, 257), 256);
  EXPECT_EQ(rounded(DType::BF16, 259), 260);
  EXPECT_EQ(rounded(DType::U64, 0x1p63), 0x1p63);
  // By way of a double, this would round twice, and down.
  Tensor large = tensorOfIntegers(DType::I64, {}, (int64_t(1) << 60) + (int64_t(1) << 36) + 1);
  EXPECT_EQ(readDoubles(castTensor(large, DType::F32))[0], 0x1p60 + 0x1p37);
}

std::string show(Expected<Shape> shape) {
  return shape ? shapeToString(*shape) : toString(shape.takeError());
}

TEST(Shapes, TakeUnknownDimensions) {
  using namespace ops;
  constexpr int64_t any = UnknownDim;
  const Shape unranked = {UnknownRank};
  EXPECT_EQ(show(mergeShapes({any, 2}, {3, any})), "[3,2]");
  EXPECT_EQ(show(broadcastShapes({any, any, 1, 0}, {1, 3, any, any})), "[?,3,?,0]");
  EXPECT_EQ(show(broadcastShapes({any, 2}, {3})), "shapes [?,2] and [3] do not broadcast");
  EXPECT_EQ(show(broadcastShapes(unranked, {3})), "[*]");
  EXPECT_EQ(show(broadcastToShape({any, any}, {2, -1, 3})), "[2,?,3]");
  EXPECT_EQ(show(reducedShape({any, any, 3}, {-2}, true)), "[?,1,3]");
  EXPECT_EQ(show(reducedShape(unranked, {}, false)), "[]");
  EXPECT_EQ(show(reshapedShape({any, 6}, {-1, 3})), "[?,3]");
  EXPECT_EQ(show(reshapedShape(unranked, {2, 3})), "[2,3]");
  EXPECT_EQ(show(flattenedShape({any, 2, 3}, 1, -1)), "[?,6]");
  EXPECT_EQ(show(flattenedShape({any, 2, 3}, 0, 1)), "[?,3]");
  EXPECT_EQ(show(squeezedShape({any, 1}, {1})), "[?]");
  EXPECT_EQ(show(squeezedShape({any, 1}, {})), "[*]");
  EXPECT_EQ(show(insertDim({any}, -1, 1)), "[?,1]");
  EXPECT_EQ(show(transposedShape(unranked, {1, 0})), "[?,?]");
  EXPECT_EQ(show(concatenatedShape({{2, any}, {3, 4}}, 0)), "[5,4]");
  EXPECT_EQ(show(concatenatedShape({unranked, {3, 4}}, 0)), "[?,4]");
  EXPECT_EQ(show(tiledShape({any, any}, {3, 2, 0})), "[3,?,0]");
  EXPECT_EQ(show(paddedShape({any, 2}, {1, 1, 0, 3})), "[?,5]");
  EXPECT_EQ(show(gatheredShape({any, 5, 3}, {2, any}, 1, 1)), "[2,?,3]");
  EXPECT_EQ(show(gatheredNdShape({4, 5}, {any, 1})), "[?,5]");
  EXPECT_EQ(show(gatheredNdShape({4, 5}, {2, any})), "[*]");
  EXPECT_EQ(show(matMulShape({any, 2, any}, {4, 3}, false, true)), "[?,2,4]");

  SmallVector<Span> spans;
  StridedSlice slice = {{0, 0, 1}, {2, 1, 9}, {1, 1, 2}};
  slice.shrinkAxisMask = 2;
  EXPECT_EQ(show(stridedSliceShape({any, any, 6}, slice, spans)), "[?,3]");
  Window windows[] = {{.stride = 2}, {}};
  EXPECT_EQ(show(convolvedShape({any, any, 9, any}, {8, 3, 3, 3}, 1, windows)), "[?,8,4,?]");
  EXPECT_EQ(show(pooledShape(unranked, windows)), "[?,?,?,?]");
}

} // namespace
