#include "Convert.h"

#include "anf/Formats/Text/Printer.h"
#include "anf/Ops/Elements.h"

#include "Handles.h"
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace anf::python {

using namespace nb::literals;

static constexpr unsigned DeepestValue = 16;

nb::str toPython(StringRef text) {
  PyObject *decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
  if (!decoded)
    throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

static std::string nameOfType(nb::handle value) { return nb::inst_name(value).c_str(); }

std::string toText(nb::handle text) {
  if (!nb::isinstance<nb::str>(text))
    throw Failure(Failure::Type, "expected a str, not " + nameOfType(text));
  auto bytes =
      nb::steal<nb::bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
  if (!bytes)
    throw nb::python_error();
  return {bytes.c_str(), bytes.size()};
}

/// Imported when first needed, which `import anf` does not wait for.
static nb::module_ numpy() { return nb::module_::import_("numpy"); }

/// In the order of DType.
static constexpr std::array<const char *, 17> DTypeNames = {
    "bool",    "int8",      "int16",      "int32",   "int64",    "uint8",
    "uint16",  "uint32",    "uint64",     "float16", "bfloat16", "float32",
    "float64", "complex64", "complex128", "qint4x2", "string"};

static bool isInNumPy(DType dtype) {
  return dtype != DType::BF16 && dtypeSize(dtype) != 0 && dtype <= DType::C128;
}

nb::object toPython(DType dtype) {
  nb::str name(DTypeNames[static_cast<size_t>(dtype)]);
  return isInNumPy(dtype) ? numpy().attr("dtype")(name) : nb::object(name);
}

std::optional<DType> dtypeNamed(StringRef name) {
  const auto *found = llvm::find(DTypeNames, name);
  return found == DTypeNames.end() ? std::nullopt
                                   : std::optional(DType(found - DTypeNames.begin()));
}

DType toDType(nb::handle dtype) {
  if (nb::isinstance<nb::str>(dtype))
    if (std::optional<DType> named = dtypeNamed(toText(dtype)))
      return *named;
  if (dtype.is_none())
    throw Failure(Failure::Type, "expected an element type, not None");
  std::string name = toText(numpy().attr("dtype")(dtype).attr("name"));
  if (std::optional<DType> named = dtypeNamed(name))
    return *named;
  throw Failure(Failure::Type, "MindIR has no elements of type " + name);
}

nb::object toPython(const Tensor &tensor) {
  check(tensor.checkSize());
  if (tensor.dtype() == DType::BF16)
    return toPython(castTensor(tensor, DType::F32));
  if (!isInNumPy(tensor.dtype()))
    throw Failure(Failure::Type, "NumPy has no elements of type " + dtypeName(tensor.dtype()));
  auto *held = new Tensor(tensor);
  nb::capsule owner(held, [](void *held) noexcept { delete static_cast<Tensor *>(held); });
  StringRef data = held->bytes().empty() ? "" : held->bytes();
  nb::ndarray<nb::numpy, const uint8_t> bytes(data.bytes_begin(), {data.size()}, owner);
  nb::tuple shape = tupleOf(tensor.shape(), [](int64_t dim) { return dim; });
  return bytes.cast(nb::rv_policy::reference)
      .attr("view")(toPython(tensor.dtype()))
      .attr("reshape")(shape);
}

Tensor toTensor(nb::handle array) {
  nb::object given = numpy().attr("asarray")(array);
  DType dtype = toDType(given.attr("dtype"));
  nb::object native =
      given.attr("astype")(given.attr("dtype").attr("newbyteorder")("="), "copy"_a = false);
  nb::bytes data(native.attr("tobytes")());
  Tensor tensor = Tensor::fromBytes(dtype, nb::cast<std::vector<int64_t>>(native.attr("shape")),
                                    std::string(data.c_str(), data.size()));
  check(tensor.checkSize(), Failure::Value);
  return tensor;
}

nb::object toPython(const Literal &literal) {
  auto convert = [](const Literal &element) { return toPython(element); };
  switch (literal.kind()) {
  case Literal::Kind::None:
    return nb::none();
  case Literal::Kind::Bool:
    return nb::bool_(literal.isSet());
  case Literal::Kind::Integer:
    return literal.dtype() == DType::U64 ? nb::int_(uint64_t(*literal.asInteger()))
                                         : nb::int_(*literal.asInteger());
  case Literal::Kind::Float:
    return nb::float_(*literal.asFloat());
  case Literal::Kind::String:
    return toPython(literal.text());
  case Literal::Kind::Tuple:
    return tupleOf(literal.elements(), convert);
  case Literal::Kind::List:
    return nb::list(tupleOf(literal.elements(), convert));
  case Literal::Kind::Dict: {
    nb::dict entries;
    for (auto [key, value] : llvm::zip(literal.keys(), literal.elements()))
      entries[toPython(key)] = toPython(value);
    return entries;
  }
  case Literal::Kind::Tensor:
    if (isInNumPy(literal.dtype()) || literal.dtype() == DType::BF16)
      return toPython(*literal.asTensor());
    break;
  case Literal::Kind::DType:
  case Literal::Kind::TensorDType:
    return toPython(literal.dtype());
  default:
    break;
  }
  return nb::cast(literal, nb::rv_policy::copy);
}

static Literal toLiteral(nb::handle value, unsigned depth);

static std::vector<Literal> toLiterals(nb::handle items, unsigned depth) {
  if (depth == DeepestValue)
    throw Failure(Failure::Value, "a value may nest " + Twine(DeepestValue) + " deep at most");
  std::vector<Literal> literals;
  // A copy, since converting an item may change the list.
  for (nb::handle item : nb::tuple(items))
    literals.push_back(toLiteral(item, depth + 1));
  return literals;
}

static Literal toLiteral(nb::handle value, unsigned depth) {
  if (value.is_none())
    return Literal::none();
  if (nb::isinstance<nb::bool_>(value))
    return Literal::boolean(value.is(Py_True));
  if (nb::isinstance<nb::int_>(value)) {
    int64_t integer = PyLong_AsLongLong(value.ptr());
    if (PyErr_Occurred())
      throw nb::python_error();
    return Literal::integer(integer);
  }
  if (PyFloat_CheckExact(value.ptr()))
    return Literal::real(PyFloat_AsDouble(value.ptr()));
  if (nb::isinstance<ValueHandle>(value))
    throw Failure(Failure::Type,
                  "a value of the model cannot be part of a constant; join values with MakeTuple");
  if (nb::isinstance<nb::str>(value))
    return Literal::string(toText(value));
  if (nb::isinstance<nb::tuple>(value))
    return Literal::tuple(toLiterals(value, depth));
  if (nb::isinstance<nb::list>(value))
    return Literal::list(toLiterals(value, depth));
  if (nb::isinstance<nb::dict>(value)) {
    nb::list values;
    std::vector<std::string> keys;
    for (auto [key, item] : nb::borrow<nb::dict>(value)) {
      keys.push_back(toText(key));
      values.append(item);
    }
    return Literal::dict(std::move(keys), toLiterals(values, depth));
  }
  if (nb::isinstance<Literal>(value))
    return nb::cast<Literal>(value);
  nb::module_ np = numpy();
  if (PyType_Check(value.ptr()) || nb::isinstance(value, np.attr("dtype")))
    return Literal::elementType(toDType(value));
  if (!nb::hasattr(value, "__array__"))
    throw Failure(Failure::Type, "MindIR has no value like a " + nameOfType(value));
  Tensor tensor = toTensor(value);
  bool isNumber = nb::isinstance(value, np.attr("generic")) && isNumeric(tensor.dtype());
  return isNumber ? scalarAt(tensor, 0) : Literal::tensor(std::move(tensor));
}

Literal toLiteral(nb::handle value) { return toLiteral(value, 0); }

Tensor convertTensor(const Tensor &tensor, DType dtype) {
  if (tensor.dtype() == dtype)
    return tensor;
  Tensor result = castTensor(tensor, dtype);
  if (!isFloat(dtype) && readDoubles(result) != readDoubles(tensor))
    throw Failure(Failure::Value, "a value does not fit " + dtypeName(dtype));
  return result;
}

static bool isModest(const Type &type, unsigned depth, int64_t &fuel) {
  return --fuel > 0 && depth <= DeepestValue &&
         llvm::all_of(type.elements(),
                      [&](const Type &element) { return isModest(element, depth + 1, fuel); });
}

bool isModest(const Type &type) {
  int64_t fuel = 100'000;
  return isModest(type, 0, fuel);
}

Any dtypeOf(const Type &type) {
  return nb::borrow<Any>(type.isTensor() || type.isScalar() ? toPython(type.dtype()) : nb::none());
}

ShapeOrNone shapeOf(const Type &type) {
  if (!type.rank())
    return std::nullopt;
  return tupleOf(type.shape(),
                 [](int64_t dim) { return dim < 0 ? std::nullopt : std::optional(dim); });
}

static Type tensorType(nb::handle dtype,
                       const std::optional<std::vector<std::optional<int64_t>>> &shape) {
  if (!shape)
    return Type::tensor(toDType(dtype), {UnknownRank});
  Shape dims;
  for (std::optional<int64_t> dim : *shape) {
    if (dim.value_or(0) < 0)
      throw Failure(Failure::Value, "a dimension is a size, or None if it is unknown");
    dims.push_back(dim.value_or(UnknownDim));
  }
  return Type::tensor(toDType(dtype), dims);
}

static const char *kindOf(const Type &type) {
  constexpr std::array names = {"unknown", "tensor", "scalar", "tuple",    "list",  "token",
                                "token",   "none",   "string", "function", "opaque"};
  return names[static_cast<size_t>(type.kind())];
}

void bindTypes(nb::module_ &module) {
  nb::class_<Literal>(
      module, "Opaque", nb::is_final(),
      "A constant that Python has no value for, such as a token. It can be passed on.")
      .def("__repr__",
           [](const Literal &self) { return toPython("<Opaque " + toString(self) + ">"); })
      .def(
          "__eq__",
          [](const Literal &self, nb::handle other) {
            return nb::isinstance<Literal>(other) && self == nb::cast<Literal>(other);
          },
          "other"_a.none())
      .def("__hash__", [](const Literal &self) { return int64_t(self.hash() >> 1); });

  nb::class_<Type>(module, "Type", nb::is_final(),
                   "The type of a value. It is immutable, and compared by content.")
      .def_static("tensor", tensorType, "dtype"_a, "shape"_a.none(),
                  "A tensor. None stands for an unknown dimension, or for an unknown rank.")
      .def_static(
          "scalar", [](nb::handle dtype) { return Type::scalar(toDType(dtype)); }, "dtype"_a,
          "A number that is no tensor.")
      .def_static(
          "sequence",
          [](const std::vector<Type> &elements) {
            Type type = Type::tuple(elements);
            if (!isModest(type))
              throw Failure(Failure::Value, "the type is nested too deeply, or is too large");
            return type;
          },
          "elements"_a, "A tuple with elements of these types.")
      .def_prop_ro("kind", kindOf,
                   "'tensor', 'scalar', 'tuple', 'list', 'token', 'function', 'string', 'none', "
                   "'opaque' or 'unknown'.")
      .def_prop_ro(
          "dtype", dtypeOf,
          "NumPy's dtype of a tensor or a scalar, or a name such as 'bfloat16'; else None.")
      .def_prop_ro("shape", shapeOf,
                   "Of a tensor of known rank; else None. An unknown dimension is None.")
      .def_prop_ro(
          "elements", [](const Type &self) { return self.elements().vec(); },
          "The types in a tuple or a list.")
      .def("__str__", [](const Type &self) { return toPython(self.str()); })
      .def("__repr__", [](const Type &self) { return toPython("<Type " + self.str() + ">"); })
      .def(
          "__eq__",
          [](const Type &self, nb::handle other) {
            return nb::isinstance<Type>(other) && self == nb::cast<Type>(other);
          },
          "other"_a.none())
      .def("__hash__", [](const Type &self) { return int64_t(self.hash() >> 1); });
}

} // namespace anf::python
