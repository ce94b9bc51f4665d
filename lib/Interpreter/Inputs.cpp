// The inputs of a model, and seeded random values for them.
#include "Inputs.h"

#include "anf/IR/Layout.h"
#include "anf/IR/Views.h"
#include "anf/Interpreter/Interpreter.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Kernel.h"

#include <cmath>

namespace anf {

static double randomNumber(DType dtype, eval::Random &random, double spread) {
  if (dtype == DType::Bool)
    return static_cast<double>(random.below(2));
  double number = random.fraction() * 4 * spread;
  if (isFloat(dtype))
    return number - 2 * spread;
  return std::floor(number) - (spread > 1 && !isUnsigned(dtype) ? 2 * spread : 0);
}

Expected<Literal> eval::randomValue(const Type &type, Random &random, double spread) {
  if (type.kind() == Type::Kind::None)
    return Literal::none();
  if (type.isSequence()) {
    std::vector<Literal> elements(type.elements().size());
    for (size_t index = 0; index < elements.size(); ++index)
      ANF_CHECK(randomValue(type.elements()[index], random, spread).moveInto(elements[index]));
    return type.kind() == Type::Kind::List ? Literal::list(std::move(elements))
                                           : Literal::tuple(std::move(elements));
  }
  if (!type.isKnown())
    return makeError("it has no type to make a value of");

  Shape shape(type.shape().begin(), type.shape().end());
  std::replace(shape.begin(), shape.end(), UnknownDim, int64_t(2));
  std::optional<int64_t> count = countElements(shape);
  if (!(type.isTensor() || type.isScalar()) || !isNumeric(type.dtype()) || !count ||
      *count > OpCall::DefaultElementLimit)
    return makeError("cannot make a random value of type " + type.str());
  if (type.isTensor() && type.dtype() == DType::F32) {
    // Large tensors are mostly these, and need no detour through doubles.
    std::string bytes(*count * sizeof(float), '\0');
    for (size_t offset = 0; offset < bytes.size(); offset += sizeof(float)) {
      auto value = static_cast<float>(randomNumber(DType::F32, random, spread));
      std::memcpy(&bytes[offset], &value, sizeof(value));
    }
    return Literal::tensor(Tensor::fromBytes(DType::F32, shape, std::move(bytes)));
  }
  std::vector<double> values(*count);
  for (double &value : values)
    value = randomNumber(type.dtype(), random, spread);
  Tensor tensor = tensorOfDoubles(type.dtype(), shape, values);
  return type.isScalar() ? scalarAt(tensor, 0) : Literal::tensor(std::move(tensor));
}

SmallVector<Parameter *> modelInputs(const Module &module) {
  SmallVector<Parameter *> inputs;
  for (Parameter *parameter : module.main().parameters())
    if (!isMonad(parameter))
      inputs.push_back(parameter);
  return inputs;
}

Expected<Literal> randomInput(const Parameter &parameter, uint64_t seed) {
  eval::Random random(seed, parameter.index());
  Expected<Literal> value = eval::randomValue(parameter.type(), random);
  if (!value)
    return withContext(describe(parameter), value.takeError());
  return value;
}

Expected<std::vector<Literal>> randomInputs(const Module &module, uint64_t seed) {
  std::vector<Literal> values;
  for (const Parameter *parameter : modelInputs(module))
    ANF_CHECK(randomInput(*parameter, seed).moveInto(values.emplace_back()));
  return values;
}

} // namespace anf
