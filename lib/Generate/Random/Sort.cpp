// Questions about sorts, and the MindIR type of each.
#include "Sort.h"

namespace anf::generate {

std::string weightKey(int index) { return "w" + std::to_string(index); }

Sort Sort::function(std::vector<Sort> parameters, const Sort &result) {
  parameters.push_back(result);
  return {.kind = Function, .parts = std::move(parameters)};
}

Sort Sort::afterBinding(size_t count) const {
  return function(parameters().drop_front(count).vec(), result());
}

bool Sort::holds(Kind wanted) const {
  return kind == wanted || (isSequence() && llvm::any_of(parts, [&](const Sort &part) {
                              return part.holds(wanted);
                            }));
}

bool Sort::takes(Kind wanted) const {
  return llvm::any_of(parameters(), [&](const Sort &sort) { return sort.holds(wanted); });
}

bool Sort::fits(const Sort &wanted) const {
  if (wanted.kind == Reference && wanted.weight == AnyWeight)
    return kind == Reference && rank == wanted.rank;
  return *this == wanted;
}

bool Sort::operator==(const Sort &other) const = default;

DType Sort::dtype() const {
  return kind == Int || kind == Counter ? DType::I32 : kind == Bool ? DType::Bool : DType::F32;
}

Shape Sort::shape() const { return rank == 0 ? Shape{} : rank == 1 ? Shape{3} : Shape{2, 3}; }

Type Sort::type() const {
  switch (kind) {
  case Reference:
    // MindSpore binds a parameter to the weight that its type names.
    if (weight != AnyWeight)
      return Type::reference(dtype(), shape(), weightKey(weight));
    [[fallthrough]];
  case Float:
  case Int:
  case Bool:
  case Buffer:
  case Counter:
    return Type::tensor(dtype(), shape());
  case Scalar:
    return Type::scalar(DType::I64);
  case Tuple:
  case List: {
    std::vector<Type> elements;
    elements.reserve(parts.size());
    for (const Sort &part : parts)
      elements.push_back(part.type());
    return kind == Tuple ? Type::tuple(std::move(elements)) : Type::list(std::move(elements));
  }
  case Function:
    return Type::function();
  case Memory:
    return Type::uMonad();
  case IO:
    return Type::ioMonad();
  }
  llvm_unreachable("unknown kind of sort");
}

} // namespace anf::generate
