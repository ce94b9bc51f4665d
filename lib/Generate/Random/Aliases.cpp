// The ways in which two values of a random program come to be one storage.
#include "Generator.h"

namespace anf::generate {

static Type floatsOf(const Shape &shape) { return Type::tensor(DType::F32, shape); }

Value *Generator::view(StringRef name, ArrayRef<Value *> args, const Type &type) {
  Value *result = memoryOp(name, args, type);
  Current->tokens.memory = Build.updateState(Current->tokens.memory, result);
  return result;
}

/// Goes through shapes that no sort has, so most of these are views of views.
Term Generator::viewOf(const Term &buffer) {
  Value *source = buffer.value;
  Shape shape = buffer.sort.shape();
  auto select = [&](Value *from, int axis, int index, unsigned rank) {
    Sort sort{Sort::Buffer, rank};
    return Term{view("SelectExtView", {from, integer(axis), integer(index)}, sort.type()), sort};
  };
  unsigned rank = buffer.sort.rank;
  unsigned hasAxis = rank > 0 ? 1 : 0;
  unsigned isMatrix = rank == 2 ? 1 : 0;
  enum { Expanded, Selected, Narrowed, Sliced, Chunk, Column, TransposedTwice };
  size_t form = Roll.weighted({2, 4 * hasAxis, hasAxis, hasAxis, hasAxis, isMatrix, isMatrix});
  if (form == Expanded) {
    shape.insert(shape.begin(), 1);
    return select(view("ExpandDimsView", {source, integer(0)}, floatsOf(shape)), 0, 0, rank);
  }
  int length = static_cast<int>(shape.front());
  int index = Roll.between(0, length - 1);
  shape.front() = 1;
  Value *first = integer(0);
  switch (form) {
  case Selected:
    return select(source, 0, index, rank - 1);
  case Narrowed:
    source = view("NarrowView", {source, first, integer(index), integer(1)}, floatsOf(shape));
    break;
  case Sliced:
    source = view("SliceExtView", {source, first, integer(index), integer(index + 1), integer(1)},
                  floatsOf(shape));
    break;
  case Chunk: {
    Type chunks = Type::tuple(std::vector<Type>(length, floatsOf(shape)));
    source = Build.getItem(view("ChunkView", {source, integer(length), first}, chunks), index);
    break;
  }
  default: {
    Value *order = Build.constant(Literal::integers({1, 0}));
    source = view("TransposeView", {source, order}, floatsOf({3, 2}));
    if (form == Column)
      return select(source, 1, index, 1);
    return {view("TransposeExtView", {source, first, integer(1)}, buffer.sort.type()), buffer.sort};
  }
  }
  return select(source, 0, 0, rank - 1);
}

void Generator::viewStatement() {
  if (!Current->tokens.memory)
    return;
  Term source = someBuffer();
  // MindSpore refuses most writes through a view, so there it is only read.
  if (!Options.runnable && source.sort.rank == 2 && Roll.percent(20)) {
    Value *start = integer(Roll.between(0, 1));
    writeScalar(
        view("NarrowView", {source.value, integer(1), start, integer(2)}, floatsOf({2, 2})));
    read(source);
    return;
  }
  Term alias = viewOf(source);
  if (!Options.runnable) {
    remember(alias);
    if (Roll.percent(50))
      std::swap(source, alias);
  }
  if (Roll.percent(30))
    read(alias);
  write(source);
  read(alias);
}

/// Calls a new graph on `data` and the memory token, at times through a Partial.
Term Generator::callWithMemory(StringRef name, ArrayRef<Term> data, Prologue prologue) {
  std::vector<Sort> parameters;
  for (const Term &term : data)
    parameters.push_back(term.sort);
  parameters.push_back({Sort::Memory});
  Term callee = declare(name, Sort::function(parameters, numericSort()));
  define(callee, /*nested=*/false, {}, [&](ArrayRef<Term> given) {
    prologue(given);
    return randomBody(callee.sort.result());
  });
  if (Roll.percent(70))
    return call(callee, data);
  size_t count = 1 + Roll.below(data.size());
  return call(bind(callee, count, data, {}), data.drop_front(count));
}

/// The callee cannot tell that its write to one parameter changes the other.
void Generator::aliasedCallStatement() {
  if (!Current->tokens.memory)
    return;
  Term buffer = someBuffer();
  std::vector<Term> data{buffer, Options.runnable || Roll.percent(50) ? buffer : viewOf(buffer)};
  std::swap(data[0], data[Roll.below(2)]);
  remember(callWithMemory("aliased", data, [&](ArrayRef<Term> given) {
    if (Roll.percent(50))
      read(given[1]);
    write(given[0]);
    read(given[1]);
  }));
}

/// No token waits for the read. It comes before the write only as an argument of the call.
void Generator::readBeforeCallStatement() {
  if (!Current->tokens.memory)
    return;
  bool isFresh = Roll.percent(50);
  Term buffer = isFresh ? freshBuffer(bufferSort()) : someBuffer();
  Term current = buffer;
  if (!isFresh)
    current.value = Build.depend(buffer.value, Current->tokens.memory);
  Term reader = squash(readDirectly(current), ArgumentBound);
  reader.repeatable = false;
  remember(
      callWithMemory("writer", {buffer, reader}, [&](ArrayRef<Term> given) { write(given[0]); }));
  remember(reader);
  if (isFresh)
    remember(buffer);
}

/// Whether a write to the result reaches the argument depends on the arm.
void Generator::maybeAliasStatement() {
  // MindSpore may copy what an arm returns.
  if (!Current->tokens.memory || Options.runnable)
    return;
  Term buffer = someBuffer();
  auto makeCallee = [&](const Sort &signature, Tokens) {
    Term same = declare("same", signature);
    define(same, /*nested=*/false, {}, [](ArrayRef<Term> given) { return given[0]; });
    if (Roll.percent(25))
      return same;
    Term fresh = declare("fresh", signature);
    define(fresh, wantsCapture(), {}, [&](ArrayRef<Term>) { return freshBuffer(buffer.sort); });
    if (Roll.percent(50))
      std::swap(same, fresh);
    return Term{Build.switchOf(condition(), same.value, fresh.value), signature};
  };
  Term result = remember(callNew(buffer.sort, buffer, {}, /*lend=*/false, makeCallee));
  if (Roll.percent(30))
    std::swap(result, buffer);
  write(result);
  read(buffer);
}

} // namespace anf::generate
