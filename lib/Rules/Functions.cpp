// Each function is described in docs/rules.md.
#include "Functions.h"

#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Kernel.h"
#include "anf/Ops/Options.h"
#include "anf/Ops/Shapes.h"

#include <cmath>
#include <numeric>

namespace anf::rules {

using Computed = Expected<Literal>;

static Error unknownSize() { return makeError("a size is not known"); }

//===--- Arithmetic -------------------------------------------------------------------------===//

/// `sign` is one of `+-*/`, or `<` and `>` for the lesser and the greater. Tuples go element by
/// element, and a number goes with every element.
static Computed calculate(char sign, const Literal &left, const Literal &right) {
  if (left.isSequence() || right.isSequence()) {
    size_t length = (left.isSequence() ? left : right).elements().size();
    if (right.isSequence() && right.elements().size() != length)
      return makeError("two tuples differ in length");
    std::vector<Literal> results;
    for (size_t index = 0; index < length; ++index) {
      ANF_TRY(result, calculate(sign, left.isSequence() ? left.elements()[index] : left,
                                right.isSequence() ? right.elements()[index] : right));
      results.push_back(result);
    }
    return Literal::tuple(std::move(results));
  }
  if (isSymbol(left) || isSymbol(right))
    return unknownSize();
  std::optional<double> a = numberIn(left), b = numberIn(right);
  if (!a || !b)
    return makeError("arithmetic takes numbers and tuples; tensors need operators, such as Add");
  if (sign == '<' || sign == '>')
    return (*a < *b) == (sign == '<') ? left : right;
  if (!left.asInteger() || !right.asInteger())
    return Literal::real(sign == '+'   ? *a + *b
                         : sign == '-' ? *a - *b
                         : sign == '*' ? *a * *b
                                       : *a / *b,
                         DType::F64);

  int64_t x = *left.asInteger(), y = *right.asInteger(), result = 0;
  bool fails = sign == '+'   ? llvm::AddOverflow(x, y, result)
               : sign == '-' ? llvm::SubOverflow(x, y, result)
               : sign == '*' ? llvm::MulOverflow(x, y, result)
                             : y == 0 || (x == INT64_MIN && y == -1);
  if (fails)
    return makeError("an integer overflows, or is divided by zero");
  return Literal::integer(sign == '/' ? x / y - (x % y != 0 && (x < 0) != (y < 0)) : result);
}

template <char Sign> static Computed arithmetic(const Arguments &args) {
  ANF_TRY(left, args.literal(0));
  ANF_TRY(right, args.literal(1));
  return calculate(Sign, left, right);
}

template <bool WantsEqual> static Computed equality(const Arguments &args) {
  ANF_TRY(left, args.literal(0));
  ANF_TRY(right, args.literal(1));
  std::optional<bool> same = areEqual(left, right);
  return same ? Computed(Literal::boolean(*same == WantsEqual)) : unknownSize();
}

template <typename Order> static Computed ordering(const Arguments &args) {
  ANF_TRY(left, args.literal(0));
  ANF_TRY(right, args.literal(1));
  if (!numberIn(left) || !numberIn(right))
    return isSymbol(left) || isSymbol(right) ? unknownSize()
                                             : makeError("only numbers have an order");
  return Literal::boolean(Order()(*numberIn(left), *numberIn(right)));
}

static Computed negation(const Arguments &args) {
  ANF_TRY(holds, args.flag(0));
  return Literal::boolean(!holds);
}

//===--- Tuples -----------------------------------------------------------------------------===//

static Computed pick(ArrayRef<Literal> elements, int64_t index) {
  if (std::optional<size_t> position = pickedBy(index, elements.size()))
    return elements[*position];
  return makeError("the index " + Twine(index) + " is out of range");
}

static Computed element(const Arguments &args) {
  ANF_TRY(elements, args.elements(0));
  ANF_TRY(index, args.integer(1));
  return pick(elements, index);
}

static Computed gather(const Arguments &args) {
  ANF_TRY(elements, args.elements(0));
  ANF_TRY(indices, args.integers(1));
  std::vector<Literal> picked;
  for (int64_t index : indices) {
    ANF_TRY(each, pick(elements, index));
    picked.push_back(each);
  }
  return Literal::tuple(std::move(picked));
}

static Computed length(const Arguments &args) {
  if (args.terms[0].run)
    return Literal::of(args.terms[0].run->size());
  ANF_TRY(elements, args.elements(0));
  return Literal::of(elements.size());
}

template <bool Takes> static Computed cut(const Arguments &args) {
  ANF_TRY(elements, args.elements(0));
  ANF_TRY(count, args.integer(1));
  if (count < -std::ssize(elements) || count > std::ssize(elements))
    return makeError("a tuple is too short");
  auto place = count < 0 ? elements.end() + count : elements.begin() + count;
  return Takes == (count >= 0) ? Literal::tuple({elements.begin(), place})
                               : Literal::tuple({place, elements.end()});
}

static Computed join(const Arguments &args) {
  std::vector<Literal> all;
  for (size_t index = 0; index < args.terms.size(); ++index) {
    ANF_TRY(part, args.literal(index));
    llvm::append_range(all, part.isSequence() ? part.elements() : ArrayRef<Literal>(part));
  }
  return Literal::tuple(std::move(all));
}

static Computed range(const Arguments &args) {
  constexpr int64_t longest = 4096;
  ANF_TRY(count, args.integer(0));
  if (count < 0 || count > longest)
    return makeError("a range has from 0 to " + Twine(longest) + " elements");
  Shape numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return Literal::integers(numbers);
}

static Computed keep(const Arguments &args) {
  ANF_TRY(elements, args.elements(0));
  ANF_TRY(flags, args.integers(1));
  if (flags.size() != elements.size())
    return makeError("two tuples differ in length");
  std::vector<Literal> kept;
  for (auto [each, flag] : llvm::zip(elements, flags))
    if (flag != 0)
      kept.push_back(each);
  return Literal::tuple(std::move(kept));
}

static Computed product(const Arguments &args) {
  ANF_TRY(elements, args.elements(0));
  Literal total = Literal::integer(1);
  for (const Literal &each : elements)
    ANF_CHECK(calculate('*', total, each).moveInto(total));
  return total;
}

static Computed isSorted(const Arguments &args) {
  ANF_TRY(numbers, args.integers(0));
  return Literal::boolean(llvm::is_sorted(numbers));
}

static Computed axes(const Arguments &args) {
  ANF_TRY(given, args.literal(0));
  ANF_TRY(numbers, args.integers(0));
  ANF_TRY(rank, args.integer(1));
  ANF_TRY(resolved, ops::resolveAxes(numbers, std::clamp<int64_t>(rank, 0, OpCall::RankLimit)));
  return given.isSequence() ? Literal::integers(resolved) : Literal::integer(resolved.front());
}

static Computed inverse(const Arguments &args) {
  ANF_TRY(given, args.integers(0));
  ANF_TRY(order, ops::resolveAxes(given, given.size()));
  Shape undone(order.size());
  for (size_t axis = 0; axis < order.size(); ++axis)
    undone[order[axis]] = static_cast<int64_t>(axis);
  return Literal::integers(undone);
}

//===--- Types ------------------------------------------------------------------------------===//

static Computed dtypeOf(const Arguments &args) {
  ANF_TRY(dtype, args.dtype(0));
  return Literal::elementType(dtype);
}

template <bool (*Test)(DType)> static Computed hasKind(const Arguments &args) {
  ANF_TRY(dtype, args.dtype(0));
  return Literal::boolean(Test(dtype));
}

static Computed holdsAll(const Arguments &args) {
  ANF_TRY(wide, args.dtype(0));
  ANF_TRY(narrow, args.dtype(1));
  auto digits = [](DType dtype) -> unsigned {
    if (isFloat(dtype))
      return dtype == DType::BF16 ? 8 : dtype == DType::F16 ? 11 : dtype == DType::F32 ? 24 : 53;
    return dtype == DType::Bool ? 1 : 8 * dtypeSize(dtype) - !isUnsigned(dtype);
  };
  auto hasSign = [](DType dtype) { return dtype != DType::Bool && !isUnsigned(dtype); };
  bool hasRange = isFloat(narrow) ? isFloat(wide) && dtypeSize(wide) > dtypeSize(narrow)
                                  : hasSign(wide) || !hasSign(narrow);
  return Literal::boolean(wide == narrow || (isNumeric(wide) && isNumeric(narrow) && hasRange &&
                                             digits(wide) >= digits(narrow)));
}

static Computed rankOf(const Arguments &args) {
  ANF_TRY(shape, args.shape(0));
  return Literal::of(shape.size());
}

static Computed shapeOf(const Arguments &args) {
  ANF_TRY(shape, args.shape(0));
  std::vector<Literal> sizes;
  for (unsigned axis = 0; axis < shape.size(); ++axis)
    sizes.push_back(shape[axis] >= 0 ? Literal::integer(shape[axis])
                                     : args.sizes.of(args.terms[0].value, axis));
  return Literal::tuple(std::move(sizes));
}

static Computed target(const Arguments &args) {
  ANF_TRY(sizes, args.elements(0));
  auto isZero = [](const Literal &size) { return size.asInteger() == 0; };
  if (llvm::count_if(sizes, isSymbol) > (llvm::any_of(sizes, isZero) ? 0 : 1))
    return unknownSize();
  std::replace_if(sizes.begin(), sizes.end(), isSymbol, Literal::integer(-1));
  return Literal::tuple(std::move(sizes));
}

//===--- Constants and nodes ----------------------------------------------------------------===//

/// Reads an element at a time, since the first of a large tensor mostly decides.
static Computed allElements(const Arguments &args, function_ref<bool(const Literal &)> test) {
  ANF_TRY(value, args.literal(0));
  SmallVector<Literal> pending = {value};
  while (!pending.empty()) {
    Term term{.literal = pending.pop_back_val()};
    llvm::append_range(pending, term.literal->elements());
    if (term.literal->isSequence())
      continue;
    if (isSymbol(*term.literal))
      return unknownSize();
    ANF_TRY(tensor, Arguments{term, args.sizes, args.dialect}.tensor(0));
    for (int64_t index = 0, count = tensor.numElements(); index < count; ++index)
      if (!test(scalarAt(tensor, index)))
        return Literal::boolean(false);
  }
  return Literal::boolean(true);
}

static Computed isAll(const Arguments &args) {
  ANF_TRY(wanted, args.literal(1));
  if (isSymbol(wanted))
    return unknownSize();
  return allElements(args, [&](const Literal &each) { return *areEqual(each, wanted); });
}

static Computed isNormal(const Arguments &args) {
  ANF_TRY(tensor, args.tensor(0));
  double least = tensor.dtype() == DType::F16 ? 0x1p-14 : std::numeric_limits<float>::min();
  return allElements(args, [&](const Literal &each) {
    double size = std::abs(each.asFloat().value_or(0));
    return std::isfinite(size) && size >= least;
  });
}

static Computed isFinite(const Arguments &args) {
  return allElements(args, [](const Literal &each) { return std::isfinite(*numberIn(each)); });
}

static Computed makeTensor(const Arguments &args) {
  ANF_TRY(value, args.literal(0));
  ANF_TRY(dtype, args.dtype(1));
  if (!isNumeric(dtype))
    return makeError("no tensor of " + dtypeName(dtype) + " can be made");
  if (value.isSequence()) {
    ANF_TRY(numbers, args.integers(0));
    return Literal::tensor(tensorOfIntegers(dtype, std::ssize(numbers), numbers));
  }
  ANF_TRY(tensor, args.tensor(0));
  return Literal::tensor(castTensor(tensor, dtype));
}

static Computed isConstant(const Arguments &args) {
  return Literal::boolean(!llvm::errorToBool(args.literal(0).takeError()));
}

static Computed hasOneUse(const Arguments &args) {
  return Literal::boolean(!args.terms[0].value || args.terms[0].value->hasOneUse());
}

static Computed dialect(const Arguments &args) {
  return Literal::integer(args.dialect.mindIRVersion.value_or(0));
}

/// One field of the span that a StridedSlice takes from each axis. An axis of unknown size has a
/// span only if all of it is taken, in order.
template <int64_t ops::Span::*Field> static Computed spans(const Arguments &args) {
  constexpr int64_t vast = int64_t(1) << 62;
  ANF_TRY(node, args.node(0, "StridedSlice"));
  OptionReader options(*node);
  ANF_TRY(slice, ops::readStridedSlice(options));
  Term input{.value = node->arg(0)};
  ANF_TRY(shape, Arguments{input, args.sizes, args.dialect}.shape(0));
  Shape probe = shape;
  std::replace(probe.begin(), probe.end(), UnknownDim, vast);
  SmallVector<ops::Span> taken;
  ANF_CHECK(ops::stridedSliceShape(probe, slice, taken).takeError());
  std::vector<Literal> fields;
  for (unsigned axis = 0; axis < taken.size(); ++axis) {
    const ops::Span &span = taken[axis];
    if (shape[axis] == UnknownDim && (span.count != vast || span.step != 1))
      return unknownSize();
    fields.push_back(span.*Field == vast && shape[axis] == UnknownDim
                         ? args.sizes.of(input.value, axis)
                         : Literal::integer(span.*Field));
  }
  return Literal::tuple(std::move(fields));
}

static Computed padding(const Arguments &args) {
  ANF_TRY(node, args.node(0, "Conv2D"));
  OptionReader options(*node);
  ANF_TRY(mode, options.option("pad_mode"));
  ANF_TRY(amounts, options.integers("pad"));
  if (mode.text() != "pad" || amounts.size() == 1)
    amounts.assign(4, mode.text() == "pad" ? int64_t(amounts[0]) : 0);
  if (mode.text() != "same")
    return Literal::integers(amounts);

  ANF_TRY(format, options.option("data_format"));
  ANF_TRY(strides, options.integers("stride"));
  ANF_TRY(dilations, options.integers("dilation"));
  Type image = node->arg(0)->type(), filter = node->arg(1)->type();
  for (size_t axis = 0, first = format.text() == "NCHW" ? 2 : 1; axis < 2; ++axis) {
    if (image.shape().size() != 4 || filter.shape().size() != 4 ||
        std::min(image.shape()[first + axis], filter.shape()[first + axis]) < 0)
      return unknownSize();
    ops::Window window{filter.shape()[first + axis], strides[axis], dilations[axis], 0, 0, true};
    ANF_CHECK(ops::windowedDim(image.shape()[first + axis], window).takeError());
    amounts[2 * axis] = window.padBefore;
    amounts[2 * axis + 1] = window.padAfter;
  }
  return Literal::integers(amounts);
}

static constexpr Function Functions[] = {
    {"and", 2, nullptr},
    {"or", 2, nullptr},
    {"not", 1, negation},
    {"==", 2, equality<true>},
    {"!=", 2, equality<false>},
    {"<", 2, ordering<std::less<>>},
    {"<=", 2, ordering<std::less_equal<>>},
    {">", 2, ordering<std::greater<>>},
    {">=", 2, ordering<std::greater_equal<>>},
    {"+", 2, arithmetic<'+'>},
    {"-", 2, arithmetic<'-'>},
    {"*", 2, arithmetic<'*'>},
    {"/", 2, arithmetic<'/'>},
    {"[]", 2, element},
    {"min", 2, arithmetic<'<'>},
    {"max", 2, arithmetic<'>'>},
    {"len", 1, length},
    {"range", 1, range},
    {"join", Function::AnyArity, join},
    {"take", 2, cut<true>},
    {"drop", 2, cut<false>},
    {"gather", 2, gather},
    {"keep", 2, keep},
    {"product", 1, product},
    {"is_sorted", 1, isSorted},
    {"axes", 2, axes},
    {"inverse", 1, inverse},
    {"dtype", 1, dtypeOf},
    {"is_float", 1, hasKind<isFloat>},
    {"is_integer", 1, hasKind<isInteger>},
    {"holds", 2, holdsAll},
    {"rank", 1, rankOf},
    {"shape", 1, shapeOf},
    {"target", 1, target},
    {"is_all", 2, isAll},
    {"is_finite", 1, isFinite},
    {"is_normal", 1, isNormal},
    {"to_tensor", 2, makeTensor},
    {"is_constant", 1, isConstant},
    {"one_use", 1, hasOneUse},
    {"dialect", 0, dialect},
    {"starts", 1, spans<&ops::Span::start>},
    {"counts", 1, spans<&ops::Span::count>},
    {"steps", 1, spans<&ops::Span::step>},
    {"padding", 1, padding},
};

const Function *findFunction(StringRef name) {
  const auto *found =
      llvm::find_if(Functions, [&](const Function &each) { return each.name == name; });
  return found == std::end(Functions) ? nullptr : found;
}

SmallVector<StringRef> functionNames() {
  return llvm::to_vector(
      llvm::map_range(Functions, [](const Function &each) { return each.name; }));
}

} // namespace anf::rules
