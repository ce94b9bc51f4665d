#include "Wiring.h"
#include "Ops/Indexing.h"

#include "anf/Ops/Elements.h"

#include "llvm/ADT/StringExtras.h"

namespace anf::onnx {

/// Larger constants are never read, so that they need not be in memory.
static constexpr int64_t MostFoldedElements = 4096;

static bool isSmall(const Wire *wire) {
  return wire->isConstant() && wire->data->numElements() <= MostFoldedElements;
}

/// An input that is left out counts.
static bool isFixed(const Wire *wire) {
  return !wire || wire->data || (wire->producer && wire->producer->isFixed);
}

std::optional<Shape> Wiring::integersIn(const Wire *wire) {
  if (!isSmall(wire) || isFloat(wire->dtype))
    return std::nullopt;
  std::vector<int64_t> values = readIntegers(*wire->data);
  return Shape(values.begin(), values.end());
}

void Wiring::needOpset(int64_t least) const {
  require(opset() >= least, "it needs --onnx-opset=" + Twine(least));
}

Wire *Wiring::wire(DType dtype, Dims shape) {
  require(isNumeric(dtype), "elements of type " + dtypeName(dtype) + " are not supported");
  Net.wires.push_back({dtype, ops::shapeOf(shape)});
  return &Net.wires.back();
}

Wire *Wiring::constant(const Tensor &tensor) {
  require(tensor.extra().empty(), "a tensor is quantised, or has other fields that we do not know");
  if (Error error = tensor.checkSize())
    refuse(toString(std::move(error)));
  Wire *made = nullptr;
  Wire *&result =
      tensor.numElements() <= MostFoldedElements ? Constants[Literal::tensor(tensor)] : made;
  if (!result) {
    result = wire(tensor.dtype(), tensor.shape());
    result->data = tensor;
  }
  return result;
}

Wire *Wiring::integers(Dims values) {
  return constant(tensorOfIntegers(DType::I64, std::ssize(values), values));
}

Wire *Wiring::integer(int64_t value) { return constant(tensorOfIntegers(DType::I64, {}, value)); }

Wire *Wiring::number(double value, const Wire *like) {
  return constant(tensorOfDoubles(like->dtype, {}, value));
}

Step &Wiring::newStep(StringRef type, ArrayRef<Wire *> inputs) {
  Net.steps.push_back({.type = type.str(),
                       .inputs = {inputs.begin(), inputs.end()},
                       .scope = Scope,
                       .home = Where,
                       .isFixed = type == "Shape" || llvm::all_of(inputs, isFixed)});
  Where->steps.push_back(&Net.steps.back());
  return Net.steps.back();
}

Wire *Wiring::addOutput(Step &step, DType dtype, Dims shape) {
  step.outputs.push_back(wire(dtype, shape));
  step.outputs.back()->producer = &step;
  return step.outputs.back();
}

static std::string keyOf(StringRef type, ArrayRef<Wire *> inputs, ArrayRef<Setting> settings,
                         size_t numOutputs) {
  std::string key = (type + " " + Twine(inputs.size()) + " " + Twine(numOutputs) + " ").str();
  auto append = [&](const auto *values, size_t count) {
    key += std::to_string(count) + ":";
    key.append(reinterpret_cast<const char *>(values), count * sizeof(*values));
  };
  append(inputs.data(), inputs.size());
  for (const Setting &setting : settings) {
    key += setting.name;
    std::visit(
        [&](const auto &value) {
          if constexpr (requires { value.data(); })
            append(value.data(), value.size());
          else
            append(&value, 1);
        },
        setting.value);
  }
  return key;
}

Step &Wiring::step(StringRef type, ArrayRef<Wire *> inputs, ArrayRef<Setting> settings,
                   ArrayRef<DType> outputs) {
  std::string key = keyOf(type, inputs, settings, outputs.size());
  for (Block *block = Where; block && !startsWith(type, "Random"); block = block->parent)
    if (Step *known = block->known.lookup(key))
      return *known;
  Step &made = newStep(type, inputs);
  made.settings = settings.vec();
  for (DType dtype : outputs)
    addOutput(made, dtype);
  Where->known[key] = &made;
  return made;
}

/// `names` has a space before and after each.
static bool isAmong(StringRef type, StringRef names) {
  return names.contains((" " + type + " ").str());
}

/// ONNX allows more types than onnxruntime has kernels for, so narrow ones are widened.
DType Wiring::workingType(StringRef type, DType dtype) {
  bool isSingleOnly = isAmong(
      type, " Acos Acosh Asin Asinh Atan Atanh AveragePool Celu Conv ConvTranspose Cos Cosh Elu"
            " Erf Gelu GlobalAveragePool GridSample HardSigmoid HardSwish LeakyRelu LSTM Mish PRelu"
            " Resize Selu Sinh Softplus Softsign Tan ");
  if (isSingleOnly && dtype == DType::F64)
    warn(type + " is computed in f32, since onnxruntime has no kernel for f64");
  if (isSingleOnly ||
      isAmong(type, " BatchNormalization Exp Gemm IsInf IsNaN LayerNormalization Log"
                    " LogSoftmax MaxPool Reciprocal Sigmoid Sin Softmax Sqrt Tanh ")) {
    if (dtype == DType::F16 && type != "Celu" && type != "IsInf")
      return dtype;
    return dtype == DType::F64 && !isSingleOnly ? dtype : DType::F32;
  }
  if (dtype == DType::BF16 && type != "Cast" && type != "Reshape" && type != "Identity")
    return DType::F32;
  if (dtype == DType::F16)
    return isAmong(type, " Range ScatterElements Unique ") ? DType::F32 : dtype;
  if (isFloat(dtype) ||
      !isAmong(type, " Abs Add ArgMax ArgMin Clip CumSum Div Equal Greater GreaterOrEqual Less"
                     " LessOrEqual MatMul Max Min Mod Mul Neg Pad Pow Range ReduceMax ReduceMean"
                     " ReduceMin ReduceProd ReduceSum Sign Sub TopK Trilu Unique Where "))
    return dtype;
  // Those give the same bits for either sign.
  require(dtype != DType::U64 || isAmong(type, " Add Equal Mul Neg Pad Sub Trilu Where "),
          "onnxruntime cannot compute it for u64");
  return dtypeSize(dtype) == 8 || dtype == DType::U32 ||
                 isAmong(type, " Pow ReduceProd ReduceSum Trilu Unique ")
             ? DType::I64
             : DType::I32;
}

SmallVector<Wire *> Wiring::several(StringRef type, ArrayRef<Wire *> inputs,
                                    ArrayRef<Setting> settings,
                                    ArrayRef<std::optional<DType>> outputs) {
  size_t first = type == "Where" ? 1 : 0;
  DType dtype = inputs[first]->dtype, working = workingType(type, dtype);
  SmallVector<Wire *> converted(inputs.begin(), inputs.end());
  // The later inputs of these are no data, though they may be of its type.
  size_t end = type == "Resize" ? 1 : inputs.size();
  for (size_t index = first; index < end; ++index)
    if (inputs[index] && inputs[index]->dtype == dtype)
      converted[index] = cast(inputs[index], working);
  SmallVector<DType> types;
  for (std::optional<DType> output : outputs)
    types.push_back(output.value_or(working));
  SmallVector<Wire *> results;
  llvm::append_range(results, step(type, converted, settings, types).outputs);
  for (auto [result, output] : llvm::zip(results, outputs))
    result = cast(result, output.value_or(dtype));
  return results;
}

/// onnxruntime will not load a model that divides an integer by a constant 0, even on a path that
/// no run takes, as under `if d != 0`. There a 1 takes its place.
Wire *Wiring::loadableDivisor(Wire *divisor) {
  std::optional<Shape> known = integersIn(divisor);
  if (!Where->parent || !isFixed(divisor) || (known && !llvm::is_contained(*known, 0)))
    return divisor;
  return op("Add", {divisor, cast(op("Equal", {divisor, number(0, divisor)}), divisor->dtype)});
}

Wire *Wiring::op(StringRef type, ArrayRef<Wire *> inputs, ArrayRef<Setting> settings) {
  if (isAmong(type, " Div Mod ") && !isFloat(inputs[1]->dtype))
    return several(type, {inputs[0], loadableDivisor(inputs[1])}, settings, {std::nullopt}).front();
  std::optional<DType> dtype;
  if (isAmong(type, " Equal Greater GreaterOrEqual IsInf IsNaN Less LessOrEqual "))
    dtype = DType::Bool;
  else if (isAmong(type, " ArgMax ArgMin NonZero Shape Size "))
    dtype = DType::I64;
  return several(type, inputs, settings, dtype).front();
}

Wire *Wiring::cast(Wire *x, DType dtype) {
  if (x->dtype == dtype)
    return x;
  if (isSmall(x))
    return constant(castTensor(*x->data, dtype));
  Wire *result = step("Cast", x, {{"to", codeOf(dtype)}}, dtype).outputs.front();
  result->shape = x->shape;
  return result;
}

Wire *Wiring::reshape(Wire *x, Wire *sizes) {
  std::optional<Shape> known = integersIn(sizes);
  if (known && countElements(x->shape))
    known = take(ops::reshapedShape(x->shape, *known));
  if (known && *known == x->shape)
    return x;
  if (known && x->isConstant() && x->permutation.empty())
    return constant(x->data->reshaped(*known));
  if (Step *earlier = madeBy(x, "Reshape"))
    x = earlier->inputs[0];
  // Runtimes fuse only the default, in which a 0 copies a size.
  Wire *result = known && !llvm::is_contained(*known, 0)
                     ? op("Reshape", {x, integers(*known)})
                     : op("Reshape", {x, known ? integers(*known) : sizes}, {{"allowzero", 1}});
  if (known)
    result->shape = *known;
  return result;
}

Wire *Wiring::transpose(Wire *x, Dims permutation) {
  Shape axes = ops::shapeOf(permutation);
  if (Step *earlier = madeBy(x, "Transpose")) {
    x = earlier->inputs[0];
    for (int64_t &axis : axes)
      axis = std::get<Shape>(earlier->settings[0].value)[axis];
  }
  if (llvm::is_sorted(axes))
    return x;
  if (isSmall(x))
    return constant(ops::transposeTensor(*x->data, axes));
  Shape shape = take(ops::transposedShape(x->shape, axes));
  if (x->isConstant() && x->permutation.empty()) {
    Wire *&result = Transposed[{x, axes}];
    if (!result) {
      result = constant(*x->data);
      result->permutation = axes;
      result->shape = shape;
    }
    return result;
  }
  Wire *result = op("Transpose", x, {{"perm", axes}});
  result->shape = shape;
  return result;
}

Wire *Wiring::unsqueeze(Wire *x, Dims axes) {
  if (axes.empty())
    return x;
  Wire *given = integers(axes);
  if (Step *earlier = madeBy(x, "Squeeze"); earlier && earlier->inputs.back() == given)
    return earlier->inputs[0];
  Shape shape = x->shape;
  for (int64_t axis : axes)
    shape = take(ops::insertDim(shape, axis, 1));
  if (x->isConstant())
    return reshape(x, shape);
  Wire *result = op("Unsqueeze", {x, given});
  result->shape = shape;
  return result;
}

Wire *Wiring::squeeze(Wire *x, Dims axes) {
  if (axes.empty())
    return x;
  Wire *given = integers(axes);
  if (Step *earlier = madeBy(x, "Unsqueeze"); earlier && earlier->inputs.back() == given)
    return earlier->inputs[0];
  Shape shape = take(ops::squeezedShape(x->shape, axes));
  if (x->isConstant())
    return reshape(x, shape);
  Wire *result = op("Squeeze", {x, given});
  result->shape = shape;
  return result;
}

Wire *Wiring::concat(ArrayRef<Wire *> parts, int64_t axis) {
  SmallVector<Wire *> joined;
  auto isVector = [](Wire *part) {
    return part->dtype == DType::I64 && isSmall(part) && part->shape.size() == 1;
  };
  for (Wire *part : parts) {
    if (!joined.empty() && isVector(joined.back()) && isVector(part)) {
      Shape values = *integersIn(joined.back());
      llvm::append_range(values, *integersIn(part));
      joined.back() = integers(values);
    } else {
      joined.push_back(part);
    }
  }
  if (joined.size() < 2)
    return joined.empty() ? integers({}) : joined.front();
  return op("Concat", joined, {{"axis", axis}});
}

Wire *Wiring::slice(Wire *x, int64_t axis, int64_t begin, int64_t end, int64_t stride) {
  if (x->isConstant() && x->permutation.empty() && axis >= 0)
    return constant(
        ops::sliceTensor(*x->data, axis, ops::sliceSpan(x->shape[axis], begin, end, stride)));
  return op("Slice", {x, integers(begin), integers(end), integers(axis), integers(stride)});
}

Wire *Wiring::gather(Wire *x, Wire *indices, int64_t axis) {
  if (indices->dtype != DType::I32)
    indices = cast(indices, DType::I64);
  return step("Gather", {x, indices}, {{"axis", axis}}, x->dtype).outputs.front();
}

Wire *Wiring::reduce(StringRef type, Wire *x, Dims axes, bool keepsDims) {
  Setting keeps("keepdims", keepsDims);
  if (axes.empty())
    return op(type, x, keeps);
  if (type == "ReduceSum" || opset() >= 18)
    return op(type, {x, integers(axes)}, keeps);
  return op(type, x, {{"axes", ops::shapeOf(axes)}, keeps});
}

Wire *Wiring::shapeOf(Wire *x, int64_t first, int64_t end) {
  if (ops::hasRank(x->shape)) {
    Dims sizes = Dims(x->shape).take_front(end).drop_front(first);
    if (countElements(sizes))
      return integers(sizes);
    end = end >= std::ssize(x->shape) ? INT64_MAX : end;
  }
  SmallVector<Setting, 2> range;
  if (first != 0)
    range.emplace_back("start", first);
  if (end != INT64_MAX)
    range.emplace_back("end", end);
  return step("Shape", x, range, DType::I64).outputs.front();
}

} // namespace anf::onnx
