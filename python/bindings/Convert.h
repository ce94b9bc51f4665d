// Text, tensors, literals and types, to and from Python's objects. Any of these may run Python
// code, which may edit a model: convert first, and check handles afterwards.
#ifndef ANF_PYTHON_BINDINGS_CONVERT_H
#define ANF_PYTHON_BINDINGS_CONVERT_H

#include "Errors.h"
#include "anf/IR/Literal.h"
#include <nanobind/stl/optional.h>
#include <nanobind/typing.h>

namespace anf::python {

// These say in the stubs what an object holds.
using Any = nb::any;
template <typename T> using TupleOf = nb::typed<nb::tuple, T, nb::ellipsis>;
using ShapeOrNone = std::optional<TupleOf<std::optional<int64_t>>>;

template <typename Range, typename Convert> nb::tuple tupleOf(const Range &items, Convert convert) {
  nb::list list;
  for (const auto &item : items)
    list.append(convert(item));
  return nb::tuple(list);
}

/// Bytes that are not UTF-8 survive both ways, as in Python's file names.
nb::str toPython(StringRef text);
std::string toText(nb::handle text);

/// A NumPy dtype, or a name such as "bfloat16" where NumPy has none.
nb::object toPython(DType dtype);
DType toDType(nb::handle dtype);
std::optional<DType> dtypeNamed(StringRef name);

/// A view that cannot be written, and keeps its data alive. bf16 is widened, and so copied.
nb::object toPython(const Tensor &tensor);
/// Copies whatever `numpy.asarray` takes.
Tensor toTensor(nb::handle array);

nb::object toPython(const Literal &literal);
Literal toLiteral(nb::handle value);
/// Like `castTensor`, but an integer that does not fit is a ValueError.
Tensor convertTensor(const Tensor &tensor, DType dtype);

/// None unless it is a tensor or a scalar.
Any dtypeOf(const Type &type);
ShapeOrNone shapeOf(const Type &type);

/// Whether the type is shallow and small enough for the library to recurse over.
bool isModest(const Type &type);

void bindTypes(nb::module_ &module);

} // namespace anf::python

#endif // ANF_PYTHON_BINDINGS_CONVERT_H
