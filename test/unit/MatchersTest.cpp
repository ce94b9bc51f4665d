// Matchers see the same program in every dialect.
#include "anf/Rewrite/Matchers.h"
#include "anf/Ops/Elements.h"
#include "anf/Rewrite/Pattern.h"

#include <gtest/gtest.h>

using namespace anf;

namespace {

struct Matchers : testing::Test {
  Module module;
  Graph &main = *module.createGraph("main");
  Builder builder{main};
  Type matrix = Type::tensor(DType::F32, {2, 2});
  Value *x = main.addParameter(matrix, "x");
  Value *y = main.addParameter(matrix, "y");
  Value *first = nullptr, *second = nullptr;

  Value *filled(DType dtype, ArrayRef<double> values) {
    auto size = static_cast<int64_t>(values.size());
    return builder.constant(Literal::tensor(tensorOfDoubles(dtype, size, values)));
  }
};

TEST_F(Matchers, BindNestedOperands) {
  using namespace match;
  CNode *difference = builder.op("Sub", {x, y});
  CNode *root = builder.op("ReLU", {difference});
  CNode *inner = nullptr;
  auto shape = op("ReLU", op("Sub", any(first), any(second)).oneUse().bind(inner));
  ASSERT_TRUE(shape.matches(root));
  EXPECT_EQ(std::tuple(first, second, inner), std::tuple(x, y, difference));
  EXPECT_FALSE(shape.matches(difference));
  EXPECT_FALSE(shape.matches(x));
  EXPECT_FALSE(op("Sub", any(inner), any()).matches(difference));
  builder.op("Neg", {difference});
  EXPECT_FALSE(shape.matches(root));
}

TEST_F(Matchers, SeeOptionsInEitherDialect) {
  using namespace match;
  Literal yes = Literal::boolean(true);
  for (int64_t version : {1, 3}) {
    module.editInfo().mindIRVersion = version;
    CNode *product = cantFail(buildOp(builder, "MatMul", {x, y}, {{"transpose_b", yes}}));
    ASSERT_EQ(product->numArgs(), version == 1 ? 2U : 4U);
    EXPECT_TRUE(op("MatMul", any(), any()).with("transpose_b", yes).matches(product));
    EXPECT_FALSE(op("MatMul", any(), any()).with("transpose_a", yes).matches(product));
    EXPECT_FALSE(op("MatMul", any()).matches(product));
    EXPECT_FALSE(op("MatMul", any(), any(), any(), any()).matches(product));
  }
}

TEST_F(Matchers, AcceptEverySpelling) {
  for (const char *spelling : {"Add", "TensorAdd", "S-Prim-Add"}) {
    CNode *sum = builder.op(spelling, {x, y});
    EXPECT_TRUE(match::op("Add").matches(sum)) << spelling;
    EXPECT_TRUE(Root("Add").matches(*sum)) << spelling;
    EXPECT_FALSE(match::op("Sub").matches(sum)) << spelling;
  }
  EXPECT_TRUE(match::op("MakeTuple").matches(builder.op("make_tuple", {x})));
}

TEST_F(Matchers, SwapOnlyCommutativeInputs) {
  using namespace match;
  Value *two = filled(DType::F32, {2});
  ASSERT_TRUE(op("Mul", any(first), number(2)).matches(builder.op("Mul", {two, x})));
  EXPECT_EQ(first, x);
  EXPECT_FALSE(op("Sub", any(), number(2)).matches(builder.op("Sub", {two, x})));
}

TEST_F(Matchers, CompareNumbersAtTheirWidth) {
  using match::number;
  EXPECT_TRUE(number(0.1).matches(filled(DType::F16, {0.1, 0.1})));
  EXPECT_TRUE(number(3).matches(builder.constant(Literal::integer(3))));
  EXPECT_FALSE(number(1).matches(filled(DType::F32, {1, 2})));
  EXPECT_FALSE(number(0.5).matches(filled(DType::I32, {0})));
  EXPECT_FALSE(number(0).matches(filled(DType::F32, {})));
  EXPECT_FALSE(number(0).matches(builder.constant(Literal::none())));
}

TEST_F(Matchers, LeaveAnOperatorWithAToken) {
  using namespace match;
  CNode *custom = builder.op("Custom", {x, builder.constant(Literal::uMonad())});
  EXPECT_FALSE(op("Custom", any()).matches(custom));
  EXPECT_FALSE(op("Custom", any(), any()).matches(custom));
  EXPECT_TRUE(op("Custom", any(), any()).matches(builder.op("Custom", {x, y})));
}

TEST_F(Matchers, LeaveAnOperatorWithAnOperandTooMany) {
  using namespace match;
  EXPECT_TRUE(op("Conv2D", any(), any()).matches(builder.op("Conv2D", {x, y})));
  EXPECT_FALSE(op("Conv2D", any(), any()).matches(builder.op("Conv2D", {x, y, y})));
}

TEST_F(Matchers, RepeatChooseAndIndex) {
  using namespace match;
  auto square = either(op("Square", any(first)), op("Mul", any(first), same(first)));
  EXPECT_TRUE(square.matches(builder.op("Mul", {y, y})));
  EXPECT_TRUE(square.matches(builder.op("Square", {y})));
  EXPECT_FALSE(square.matches(builder.op("Mul", {x, y})));

  for (const Type &type : {Type(), Type::tuple({matrix, matrix})}) {
    Value *pair = builder.op("Pair", {x}, type);
    EXPECT_TRUE(item(op("Pair"), 1).matches(builder.getItem(pair, 1)));
    EXPECT_FALSE(item(op("Pair"), 0).matches(builder.getItem(pair, 1)));
    EXPECT_EQ(item(op("Pair"), 1).matches(builder.getItem(pair, -1)), type.isKnown());
  }
}

} // namespace
