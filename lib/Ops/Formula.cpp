#include "anf/Ops/Formula.h"

#include "anf/Ops/Shapes.h"

#include "anf/Ops/Elements.h"
#include "anf/Ops/Fact.h"

namespace anf {

DType Formula::dtype() const {
  Type known = type();
  if (known.isTensor() || known.isScalar())
    return known.dtype();
  Owner->fail("the element type of a value is not known");
  return DType::F32;
}

Shape Formula::shape() const {
  Type known = type();
  if ((known.isTensor() || known.isScalar()) && ops::hasRank(known.shape()))
    return ops::shapeOf(known.shape());
  Owner->fail("the rank of a value is not known");
  return {};
}

Formula Formula::apply(StringRef opName, ArrayRef<Attribute> options) const {
  return Owner->op(opName, {*this}, options);
}

Formula Formula::number(double value) const {
  return Owner->constant(Literal::tensor(tensorOfDoubles(dtype(), {}, value)));
}

Formula Formula::mask(StringRef comparison, Formula other) const {
  return Owner->op(comparison, {*this, other}).castTo(dtype());
}

Formula Formula::castTo(DType wanted) const {
  Attribute option("dtype", Literal::elementType(wanted));
  if (!type().isScalar())
    return dtype() == wanted ? *this : apply("Cast", option);
  if (const Literal *literal = literalOf(Held))
    return Owner->constant(Literal::tensor(castTensor(llvm::cantFail(toTensor(*literal)), wanted)));
  return apply("ScalarToTensor", option);
}

Formula Formula::sum(ArrayRef<int64_t> axes, bool keepDims) const {
  if (axes.empty())
    return *this;
  return apply("ReduceSum", {{"axis", Literal::integers(axes)}, {"keep_dims", keepDims}});
}

Formula Formula::reshape(ArrayRef<int64_t> wanted) const {
  if (type().shape() == wanted)
    return *this;
  return apply("Reshape", {{"shape", Literal::integers(wanted)}});
}

Formula Formula::reshapeLike(Formula model) const {
  Type wanted = model.type();
  // Beside a dimension of 0, an unknown one cannot be worked out.
  int64_t mostUnknown = llvm::is_contained(wanted.shape(), 0) ? 0 : 1;
  if (ops::hasRank(wanted.shape()) && llvm::count(wanted.shape(), UnknownDim) <= mostUnknown)
    return reshape(model.shape());
  Formula result = Owner->op("Reshape", {*this}, {}, {model.apply("Shape")});
  if (result.Held != Held)
    result.Held->setType(Type::tensor(dtype(), wanted.shape()));
  return result;
}

Formula Formula::broadcastLike(Formula model) const {
  Type wanted = model.type();
  if (!wanted.hasStaticShape() && !wanted.isScalar())
    return *this * model.apply("OnesLike").castTo(dtype());
  if (type().shape() == wanted.shape())
    return *this;
  return apply("BroadcastTo", {{"shape", Literal::integers(wanted.shape())}});
}

Formula Formula::filled(double value) const {
  Type known = type();
  if (!known.hasStaticShape() && !known.isScalar())
    return value == 0 ? apply("ZerosLike") : value == 1 ? apply("OnesLike") : filled(1) * value;
  int64_t count = *countElements(known.shape());
  if (count > Fact::MostElements)
    return number(value).broadcastLike(*this);
  std::vector<double> elements(count, value);
  return Owner->constant(Literal::tensor(tensorOfDoubles(dtype(), known.shape(), elements)));
}

Formula Formula::item(int64_t index) const {
  if (auto sequence = SequenceView::match(Held))
    return Owner->of(sequence->elements()[index]);
  return Owner->of(Owner->nodes().getItem(Held, index));
}

Formula Formula::dim(int64_t axis) const {
  Shape known = shape();
  if (axis < std::ssize(known) && known[axis] != UnknownDim)
    return Owner->constant(Literal::integer(known[axis]));
  return apply("Shape").item(axis);
}

Formula operator+(Formula a, Formula b) { return a.builder().op("Add", {a, b}); }
Formula operator-(Formula a, Formula b) { return a.builder().op("Sub", {a, b}); }
Formula operator*(Formula a, Formula b) { return a.builder().op("Mul", {a, b}); }
Formula operator/(Formula a, Formula b) { return a.builder().op("RealDiv", {a, b}); }

static SmallVector<Value *> valuesOfFormulas(ArrayRef<Formula> formulas) {
  SmallVector<Value *> values;
  for (Formula formula : formulas)
    values.push_back(formula.value());
  return values;
}

Formula FormulaBuilder::tuple(ArrayRef<Formula> elements) {
  return of(Nodes.makeTuple(valuesOfFormulas(elements)));
}

Formula FormulaBuilder::withInferredType(CNode &node) {
  if (node.typeRecord())
    return of(&node);
  if (Expected<Type> type = inferType(node))
    node.setType(*type);
  else
    fail(toString(type.takeError()));
  return of(&node);
}

Formula FormulaBuilder::op(StringRef opName, ArrayRef<Formula> inputs, ArrayRef<Attribute> options,
                           ArrayRef<Formula> computed) {
  Expected<CNode *> node =
      buildOp(Nodes, opName, valuesOfFormulas(inputs), options, {}, valuesOfFormulas(computed));
  if (!node)
    fail(toString(node.takeError()));
  if (Failure)
    return inputs.empty() ? constant(Literal::none()) : inputs.front();
  return withInferredType(**node);
}

Formula FormulaBuilder::repeat(const CNode &node, ArrayRef<Formula> inputs) {
  SmallVector<Value *> args = valuesOfFormulas(inputs);
  llvm::append_range(args, node.args().drop_front(inputs.size()));
  CNode *copy = Nodes.apply(node.callee(), args);
  copy->setNotes(node.notes());
  return withInferredType(*copy);
}

void FormulaBuilder::fail(const Twine &reason) {
  if (!Failure)
    Failure = reason.str();
}

Error FormulaBuilder::takeError() {
  std::optional<std::string> failure = std::exchange(Failure, std::nullopt);
  return failure ? makeError(*failure) : Error::success();
}

} // namespace anf
