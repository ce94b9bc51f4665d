#include "anf/Ops/Fact.h"

#include "anf/Ops/Shapes.h"

#include "anf/Ops/Elements.h"
#include "anf/Ops/Kernel.h"

#include "llvm/ADT/Hashing.h"

namespace anf {

struct Fact::Detail {
  std::optional<Literal> value = {};
  std::vector<Fact> elements = {};
  std::vector<FunctionId> functions = {};
  bool holdsFunctions = false;
  unsigned depth = 0;
  /// The number of elements at all depths.
  size_t size = 0;
  size_t hash = 0;
};

Fact::Fact(Type type, Detail &&detail) : TheType(std::move(type)) {
  if (!detail.value && detail.elements.empty() && detail.functions.empty() && detail.depth == 0)
    return;
  llvm::sort(detail.functions);
  detail.functions.erase(std::unique(detail.functions.begin(), detail.functions.end()),
                         detail.functions.end());
  detail.holdsFunctions = !detail.functions.empty();
  detail.hash = llvm::hash_combine(detail.value ? detail.value->hash() : 0,
                                   ArrayRef<FunctionId>(detail.functions));
  for (const Fact &element : detail.elements) {
    detail.holdsFunctions |= element.holdsFunctions();
    detail.hash = llvm::hash_combine(detail.hash, element.hash());
  }
  Details = std::make_shared<const Detail>(std::move(detail));
}

Fact::Fact(const Type &type) : TheType(type) {
  if (type.isFunction())
    *this = function({UnknownFunction});
  else if (type.kind() == Type::Kind::None)
    *this = of(Literal::none());
  else if (type.hasDynamicLength())
    *this = dynamicSequence(type.kind(), type.dynamicItem());
  else if (type.isSequence())
    *this = sequence(type.kind(), {type.elements().begin(), type.elements().end()});
}

Fact Fact::of(const Literal &value) {
  std::vector<Fact> elements;
  if (value.isSequence()) {
    for (const Literal &element : value.elements())
      elements.push_back(of(element));
    return sequence(value.kind() == Literal::Kind::List ? Type::Kind::List : Type::Kind::Tuple,
                    std::move(elements));
  }
  if (const Tensor *data = value.asTensor()) {
    // Only integers can go into a shape.
    if (isInteger(data->dtype()) && data->numElements() > MostElements)
      limits::FactElements.reach();
    if (data->numElements() > MostElements || llvm::errorToBool(toTensor(value).takeError()))
      return value.type();
    if (isInteger(data->dtype()) && data->shape().size() == 1)
      for (int64_t index = 0; index < data->numElements(); ++index)
        elements.push_back(of(scalarAt(*data, index)));
  }
  if (value.isMonad())
    return value.type();
  return {value.type(), {.value = value, .elements = std::move(elements)}};
}

Fact Fact::tensor(DType dtype, ArrayRef<int64_t> shape) {
  if (shape.size() > OpCall::RankLimit)
    return Type::tensor(dtype, UnknownRank);
  return Type::tensor(dtype, shape);
}

Fact Fact::vector(DType dtype, std::vector<Fact> elements) {
  auto length = static_cast<int64_t>(elements.size());
  std::vector<int64_t> known;
  for (const Fact &element : elements)
    if (std::optional<int64_t> integer = element.asInteger())
      known.push_back(*integer);
  if (known.size() == elements.size())
    return of(Literal::tensor(tensorOfIntegers(dtype, length, known)));
  if (known.empty() || !limits::FactElements.allows(length))
    return tensor(dtype, length);
  return {Type::tensor(dtype, length), {.elements = std::move(elements)}};
}

Fact Fact::anythingAmong(ArrayRef<Fact> facts) {
  Detail detail;
  for (const Fact &fact : facts)
    fact.collectFunctions(detail.functions);
  return {Type(), std::move(detail)};
}

Fact Fact::sequence(Type::Kind kind, std::vector<Fact> elements) {
  Detail detail{.depth = 1, .size = elements.size()};
  size_t largest = 0;
  std::vector<Type> types;
  std::vector<Literal> values;
  for (const Fact &element : elements) {
    types.push_back(element.type());
    if (const Literal *value = element.value())
      values.push_back(*value);
    if (element.Details) {
      detail.depth = std::max(detail.depth, element.Details->depth + 1);
      detail.size += element.Details->size;
      largest = std::max(largest, element.Details->size);
    }
  }
  // A chain of pairs, each of the one before, would double the size of its type at every link.
  if (!limits::FactDepth.allows(detail.depth) ||
      (detail.size - largest > 64 * elements.size() &&
       !limits::FactSize.allows(detail.size - largest - 64 * elements.size())))
    return anythingAmong(elements);
  bool isList = kind == Type::Kind::List;
  if (values.size() == elements.size())
    detail.value = isList ? Literal::list(std::move(values)) : Literal::tuple(std::move(values));
  detail.elements = std::move(elements);
  return {isList ? Type::list(std::move(types)) : Type::tuple(std::move(types)), std::move(detail)};
}

Fact Fact::dynamicSequence(Type::Kind kind, const Fact &item) {
  Detail detail{.depth = item.Details ? item.Details->depth + 1 : 1,
                .size = item.Details ? item.Details->size : 0};
  if (!limits::FactDepth.allows(detail.depth))
    return anythingAmong(item);
  item.collectFunctions(detail.functions);
  // The functions can be told apart only as a whole, so the item's structure is given up.
  Type type = item.holdsFunctions() ? Type() : item.type();
  return {Type::dynamicSequence(kind, {}, type), std::move(detail)};
}

Fact Fact::function(std::vector<FunctionId> functions) {
  static const Type type = Type::function();
  return {type, {.functions = std::move(functions)}};
}

const Literal *Fact::value() const {
  return Details && Details->value ? &*Details->value : nullptr;
}

std::optional<int64_t> Fact::asInteger() const {
  const Literal *known = value();
  if (!known)
    return std::nullopt;
  // Kernels take an option of one integer in this form too.
  if (hasLength())
    return elements().size() == 1 ? elements()[0].asInteger() : std::nullopt;
  if (std::optional<bool> truth = known->asBool())
    return *truth;
  const Tensor *data = known->asTensor();
  if (data && data->numElements() == 1 && !isFloat(data->dtype()))
    return readIntegers(*data).front();
  return known->asInteger();
}

ArrayRef<Fact> Fact::elements() const {
  return Details ? ArrayRef<Fact>(Details->elements) : ArrayRef<Fact>();
}

Fact Fact::item() const {
  if (TheType.dynamicItem().isKnown())
    return TheType.dynamicItem();
  if (!hasLength() || elements().empty())
    return anythingAmong(*this);
  // Joining functions one at a time would copy their growing list for each.
  if (llvm::all_of(elements(), [](const Fact &element) { return element.type().isFunction(); }))
    return function(anythingAmong(*this).functions().vec());
  Fact joined = elements().front();
  for (const Fact &element : elements().drop_front())
    joined = joined.join(element);
  return joined;
}

ArrayRef<Fact::FunctionId> Fact::functions() const {
  return Details ? ArrayRef<FunctionId>(Details->functions) : ArrayRef<FunctionId>();
}

bool Fact::holdsFunctions() const { return Details && Details->holdsFunctions; }

void Fact::collectFunctions(std::vector<FunctionId> &found) const {
  if (!holdsFunctions())
    return;
  llvm::append_range(found, functions());
  for (const Fact &element : elements())
    element.collectFunctions(found);
}

static Type joinTensorTypes(const Type &a, const Type &b) {
  Shape shape = {UnknownRank};
  if (ops::hasRank(a.shape()) && ops::hasRank(b.shape()) && a.shape().size() == b.shape().size()) {
    shape.clear();
    for (auto [x, y] : llvm::zip(a.shape(), b.shape()))
      shape.push_back(x == y ? x : UnknownDim);
  }
  std::optional<StringRef> key = a.refKey();
  return key && key == b.refKey() ? Type::reference(a.dtype(), shape, *key)
                                  : Type::tensor(a.dtype(), shape);
}

Fact Fact::join(const Fact &other) const {
  if (*this == other)
    return *this;
  const Type &a = TheType, &b = other.TheType;
  if (a.kind() != b.kind() || ((a.isTensor() || a.isScalar()) && a.dtype() != b.dtype()))
    return anythingAmong({*this, other});

  if (!elements().empty() && elements().size() == other.elements().size()) {
    std::vector<Fact> joined;
    for (auto [x, y] : llvm::zip(elements(), other.elements()))
      joined.push_back(x.join(y));
    return a.isTensor() ? vector(a.dtype(), std::move(joined))
                        : sequence(a.kind(), std::move(joined));
  }
  if (a.isTensor())
    return joinTensorTypes(a, b);
  if (a.isSequence()) {
    auto isEmpty = [](const Fact &fact) { return fact.hasLength() && fact.elements().empty(); };
    return dynamicSequence(a.kind(), isEmpty(*this)   ? other.item()
                                     : isEmpty(other) ? item()
                                                      : item().join(other.item()));
  }
  Fact both = anythingAmong({*this, other});
  if (a == b)
    both.TheType = a;
  return both;
}

Fact Fact::narrowedTo(const Type &type) const {
  if (!TheType.isKnown())
    return Details ? *this : Fact(type);
  if (value() || TheType.kind() != type.kind() || TheType == type)
    return *this;
  if (type.isTensor() && type.dtype() == TheType.dtype() && !TheType.hasStaticShape()) {
    Expected<Shape> shape = ops::mergeShapes(TheType.shape(), type.shape());
    if (!llvm::errorToBool(shape.takeError()) && ops::Dims(*shape) != TheType.shape())
      return tensor(type.dtype(), *shape);
  } else if (hasLength() && !type.hasDynamicLength() &&
             elements().size() == type.elements().size()) {
    std::vector<Fact> narrowed;
    for (auto [element, elementType] : llvm::zip(elements(), type.elements()))
      narrowed.push_back(element.narrowedTo(elementType));
    return sequence(type.kind(), std::move(narrowed));
  } else if (TheType.hasDynamicLength() && !holdsFunctions() && fitsType(type, TheType)) {
    return type;
  }
  return *this;
}

Fact Fact::mapLeaves(function_ref<Fact(const Fact &)> change) const {
  if (!hasLength())
    return change(*this);
  std::vector<Fact> changed;
  for (const Fact &element : elements())
    changed.push_back(element.mapLeaves(change));
  return elements().equals(changed) ? *this : sequence(TheType.kind(), std::move(changed));
}

bool Fact::operator==(const Fact &other) const {
  if (hash() != other.hash() || TheType != other.TheType)
    return false;
  if (Details == other.Details || !Details || !other.Details)
    return Details == other.Details;
  return functions() == other.functions() && elements() == other.elements() &&
         (hasLength() || Details->value == other.Details->value);
}

size_t Fact::hash() const { return TheType.hash() + (Details ? Details->hash : 0); }

bool fitsType(const Type &narrow, const Type &wide) {
  if (!wide.isKnown() || narrow == wide)
    return true;
  if (narrow.kind() != wide.kind())
    return false;
  if (wide.isTensor())
    return narrow.dtype() == wide.dtype() && joinTensorTypes(narrow, wide).shape() == wide.shape();
  if (wide.hasDynamicLength()) {
    auto fitsItem = [&](const Type &element) { return fitsType(element, wide.dynamicItem()); };
    return narrow.hasDynamicLength() ? fitsItem(narrow.dynamicItem())
                                     : llvm::all_of(narrow.elements(), fitsItem);
  }
  if (wide.isSequence())
    return !narrow.hasDynamicLength() &&
           std::equal(narrow.elements().begin(), narrow.elements().end(), wide.elements().begin(),
                      wide.elements().end(), fitsType);
  return wide.isFunction();
}

} // namespace anf
