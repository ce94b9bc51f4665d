// The buffers of a random program: tensors that it writes in place.
//
// A buffer is never an ordinary operand, so all that touches it is here, and follows the memory
// token. No write scales a buffer up or adds more than ArgumentBound, so none grows exponentially.
#include "Generator.h"

namespace anf::generate {

Sort Generator::bufferSort() {
  return {Sort::Buffer, Roll.percent(60) ? UsualSort.rank : Roll.oneOf({0U, 1U, 2U, 2U})};
}

Value *Generator::ownConstant(const Term &shared) {
  return TheModule.createConstant(*TheModule.record(*literalOf(shared.value)));
}

Term Generator::freshBuffer(const Sort &sort) {
  Sort content{Sort::Float, sort.rank};
  // MindSpore never resets a constant, and may merge two equal operators.
  unsigned risky = Options.runnable ? 0 : 1;
  enum { Computed, Copied, Twin, Constant, Foldable };
  size_t form = Roll.weighted({40, 15 * risky, 20 * risky, 20 * risky, 5 * risky});
  if (form == Constant)
    return {ownConstant(constant(content)), sort};
  Term source = form == Foldable ? constant(content) : obtain(content, ArgumentBound);
  if (form == Copied)
    return {op("TensorMove", {source.value}, content).value, sort};
  // Adding zero, or multiplying by one, must still give a tensor of its own.
  Value *other = constant(content).value;
  StringRef name = Roll.oneOf({"Add", "Sub", "Mul"});
  if (form == Twin)
    remember(op(name, {source.value, other}, content, ResultBound));
  return {op(name, {source.value, other}, content).value, sort};
}

Term Generator::obtainBuffer(const Sort &sort) {
  if (Roll.percent(80))
    if (std::optional<Term> known = recall([&](const Term &term) { return term.sort == sort; }))
      return {known->value, sort};
  return remember(freshBuffer(sort), /*used=*/true);
}

Term Generator::someBuffer() {
  if (Roll.percent(80))
    if (std::optional<Term> known =
            recall([](const Term &term) { return term.sort.kind == Sort::Buffer; }))
      return {known->value, known->sort};
  return obtainBuffer(bufferSort());
}

Value *Generator::memoryOp(StringRef name, ArrayRef<Value *> args, const Type &type) {
  SmallVector<Value *> operands(args.begin(), args.end());
  operands.push_back(Current->tokens.memory);
  return Build.op(name, operands, type, {{"side_effect_mem", true}});
}

Value *Generator::store(StringRef name, Value *target, ArrayRef<Value *> operands) {
  settleReads();
  // MindSpore would read the target ahead of the token.
  if (Options.runnable && startsWith(name, "Inplace") && name != "InplaceCopy")
    target = Build.depend(target, Current->tokens.memory);
  SmallVector<Value *> args{target};
  llvm::append_range(args, operands);
  Value *written = memoryOp(name, args, target->type());
  advance(Sort::Memory, written);
  return written;
}

Value *Generator::writeScalar(Value *target) {
  switch (Roll.below(Options.runnable ? 2 : 4)) {
  case 0:
    return store("InplaceMuls", target, Build.constant(Literal::real(Roll.oneOf({0.5, -1.0}))));
  case 1:
    return store("InplaceAddsExt", target, {integer(Roll.between(1, 3)), integer(1)});
  case 2:
    return store("InplaceFillScalar", target, Build.constant(Literal::real(Roll.between(-2, 2))));
  default:
    return store(Roll.oneOf({"InplaceReLU", "InplaceReLU", "InplaceZero"}), target, {});
  }
}

Value *Generator::writeTensor(const Term &buffer) {
  Sort content{Sort::Float, buffer.sort.rank};
  Value *target = buffer.value;
  enum { Add, Multiply, Copy, Assign, Average };
  size_t form = Roll.weighted({40, 15, 15, 20, Options.runnable ? 0U : 10U});
  if (form == Average) {
    // The two may be one tensor.
    Value *sum = store("InplaceAddExt", target, {obtainBuffer(buffer.sort).value, integer(1)});
    return store("InplaceMuls", sum, Build.constant(Literal::real(0.5)));
  }
  Value *value = obtain(content, ArgumentBound).value;
  switch (form) {
  case Add:
    return store(Roll.oneOf({"InplaceAddExt", "InplaceSubExt"}), target, {value, integer(1)});
  case Multiply:
    return store("InplaceMul", target, op("Sin", {value}, content).value);
  case Copy:
    return store("InplaceCopy", target, {value, Build.constant(Literal::boolean(false))});
  default:
    store(Roll.oneOf({"Assign", "AssignAdd", "AssignSub"}), target, value);
    return target;
  }
}

void Generator::write(const Term &buffer) {
  Value *written = Roll.percent(30) ? writeScalar(buffer.value) : writeTensor(buffer);
  // After `a.add_(y)` the program goes on naming `a`, and after `a += y` it names the result.
  if (written == buffer.value || Roll.percent(50))
    return;
  for (Term &term : MutableArrayRef<Term>(Current->terms).take_back(RecallWindow))
    if (term.value == buffer.value)
      term = {.value = written, .sort = term.sort, .used = term.used};
  if (Roll.percent(25))
    Current->readers.push_back(remember(readDirectly({written, buffer.sort})).value);
}

Term Generator::readDirectly(const Term &buffer) {
  Term content{buffer.value, {Sort::Float, buffer.sort.rank}, ResultBound};
  Term reader = Roll.percent(50) ? unary(content) : binary(content, obtain(content.sort));
  reader.repeatable = false;
  return reader;
}

void Generator::read(const Term &buffer) {
  if (Roll.percent(80)) {
    readThroughLoad(buffer.value, buffer.sort.rank, ResultBound);
    return;
  }
  Term current{Build.depend(buffer.value, Current->tokens.memory), buffer.sort};
  Current->readers.push_back(remember(readDirectly(current)).value);
}

void Generator::writeStatement() {
  if (Current->tokens.memory)
    write(someBuffer());
}

void Generator::readStatement() {
  if (Current->tokens.memory)
    read(someBuffer());
}

} // namespace anf::generate
