#include "anf/Ops/PureForms.h"

#include "OptionForms.h"
#include "anf/IR/Limits.h"
#include "anf/IR/Views.h"
#include "anf/Ops/Options.h"
#include "anf/Ops/Shapes.h"

#include "llvm/ADT/StringSwitch.h"

#include <numeric>

namespace anf::ops {

//===--- Writes -------------------------------------------------------------------------===//

/// The pure operator that takes the same operands.
static StringRef twinOfWrite(StringRef name) {
  static constexpr llvm::StringLiteral sameName[] = {"AddExt",
                                                     "Addmm",
                                                     "ClampScalar",
                                                     "ClampTensor",
                                                     "Div",
                                                     "DivMod",
                                                     "DivMods",
                                                     "Divs",
                                                     "Erfinv",
                                                     "Exp",
                                                     "Floor",
                                                     "Hardtanh",
                                                     "IndexAddExt",
                                                     "IndexFillScalar",
                                                     "IndexFillTensor",
                                                     "Log",
                                                     "MaskedFillScalar",
                                                     "MaskedScatter",
                                                     "Mul",
                                                     "Muls",
                                                     "ReLU",
                                                     "RemainderTensorScalar",
                                                     "RemainderTensorTensor",
                                                     "SiLU",
                                                     "Sigmoid",
                                                     "Sign",
                                                     "SubExt",
                                                     "SubScalar",
                                                     "Tanh",
                                                     "Threshold"};
  if (StringRef rest = name; rest.consume_front("Inplace") && llvm::is_contained(sameName, rest))
    return rest;
  return llvm::StringSwitch<StringRef>(name)
      .Case("AssignAdd", "Add")
      .Case("AssignSub", "Sub")
      .Case("InplaceAddsExt", "AddScalar")
      .Case("InplaceElu", "EluExt")
      .Case("InplaceFloorDivide", "FloorDiv")
      // The CPU has no FloorDivScalar.
      .Case("InplaceFloorDivides", "DivMods")
      .Case("InplaceMaskedFillTensor", "MaskedFill")
      .Case("InplaceZero", "ZerosLike")
      .Case("ScatterNdAdd", "TensorScatterAdd")
      .Case("ScatterNdUpdate", "TensorScatterUpdate")
      .Default({});
}

static std::optional<Literal> typeOperand(DType dtype) {
  std::optional<int64_t> id = typeIdOf(dtype);
  return id ? std::optional(Literal::integer(*id)) : std::nullopt;
}

/// For an operator that stores its second operand, converted and broadcast.
static std::optional<PureForm> formOfStore(ArrayRef<Type> operands, bool converts) {
  PureForm form{.numInputs = static_cast<unsigned>(operands.size()), .result = 1};
  const Type &target = operands[0];
  const Type &value = operands[1];
  if (!converts)
    return form;
  std::optional<Literal> dtype = target.isTensor() ? typeOperand(target.dtype()) : std::nullopt;
  if (!dtype || !(value.isTensor() || value.isScalar()) || !target.hasStaticShape())
    return std::nullopt;
  if (value.isScalar() || value.dtype() != target.dtype())
    form.add(value.isScalar() ? "ScalarToTensor" : "Cast", {form.result, *dtype});
  if (value.shape() != target.shape())
    form.add("BroadcastTo", {form.result, Literal::integers(target.shape())});
  return form;
}

std::optional<PureForm> pureFormOfWrite(const OpInfo &info, ArrayRef<Type> operands) {
  StringRef name = info.name;
  if (operands.size() >= 2 && (name == "Assign" || name == "InplaceCopy" ||
                               name == "InplaceFillScalar" || name == "InplaceFillTensor"))
    return formOfStore(operands, /*converts=*/name != "Assign");
  StringRef twin = twinOfWrite(name);
  if (twin.empty() || operands.empty())
    return std::nullopt;

  PureForm form{.numInputs = static_cast<unsigned>(operands.size())};
  SmallVector<PureForm::Operand, 4> args;
  for (unsigned index = 0; index < operands.size(); ++index)
    args.push_back(index);
  if (name == "InplaceFloorDivides")
    args.push_back(Literal::integer(2));
  const Type &target = operands[0];
  if (!target.isTensor()) {
    form.add(twin, args);
    return form;
  }

  // The result keeps the target's element type, where the twin would promote or refuse.
  const OpInfo *twinInfo = findOp(twin);
  bool isArithmetic = twinInfo && twinInfo->has(OpInfo::Elementwise) && twinInfo->numInputs == 2;
  const Type &other = isArithmetic && operands.size() > 1 ? operands[1] : target;
  std::optional<Literal> dtype = typeOperand(target.dtype());
  if (!dtype)
    return std::nullopt;
  if (other.isTensor() && other.dtype() != target.dtype()) {
    if (!isFloat(target.dtype()) || isFloat(other.dtype()))
      return std::nullopt;
    args[1] = form.add("Cast", {1U, *dtype});
  }
  form.add(twin, args);
  bool mayPromote = twin == "Div" || twin == "Divs" || target.dtype() == DType::Bool ||
                    (other.isScalar() && isFloat(other.dtype()));
  if (mayPromote && !isFloat(target.dtype()))
    form.add("Cast", {form.result, *dtype});
  return form;
}

//===--- Views --------------------------------------------------------------------------===//

namespace {

/// The inputs of a form.
enum ViewInput : unsigned { ViewSource, ViewContents };

/// Takes the positions from `begin` up to `end` on one axis.
struct AxisRange {
  unsigned axis;
  int64_t begin;
  int64_t end;
  int64_t step = 1;
  bool dropsAxis = false;
};

} // namespace

static PureForm oneStep(unsigned input, StringRef opName, ArrayRef<Literal> options) {
  PureForm form{.numInputs = input + 1};
  SmallVector<PureForm::Operand, 4> operands{input};
  llvm::append_range(operands, options);
  form.add(opName, operands);
  return form;
}

/// Serves any view: the same view of a tensor of positions says where each element goes.
static std::optional<PureForm> scatterBack(const PureForm &read, const Type &source) {
  std::optional<int64_t> count = countElements(source.shape());
  if (!count || *count == 0)
    return std::nullopt;
  PureForm form{.numInputs = 2};
  Literal shape = Literal::integers(source.shape());
  Literal flat = Literal::integers({-1});
  Literal limit = Literal::integer(*count);
  unsigned all = form.add("Range", {Literal::integer(0), limit, Literal::integer(1), limit});
  PureForm::Step view = read.steps.front();
  view.operands.front() = form.add("Reshape", {all, shape});
  unsigned shown = form.add(view.opName, view.operands);
  unsigned indices = form.add("Reshape", {shown, Literal::integers({-1, 1})});
  unsigned old = form.add("Reshape", {ViewSource, flat});
  unsigned updates = form.add("Reshape", {ViewContents, flat});
  form.add("Reshape", {form.add("TensorScatterUpdate", {old, indices, updates}), shape});
  return form;
}

static unsigned addSlice(PureForm &form, const AxisRange &range) {
  auto onAxis = [&](int64_t elsewhere, int64_t here) {
    Shape values(range.axis, elsewhere);
    values.push_back(here);
    return Literal::integers(values);
  };
  Literal earlierAxes = Literal::integer((int64_t(1) << range.axis) - 1);
  Literal none = Literal::integer(0);
  return form.add("StridedSlice",
                  {ViewSource, onAxis(0, range.begin), onAxis(0, range.end), onAxis(1, range.step),
                   earlierAxes, earlierAxes, none, none,
                   Literal::integer(range.dropsAxis ? int64_t(1) << range.axis : 0)});
}

/// `range` must lie within the axis, counting from its start, if the size of that is known.
static ViewForm sliceForm(const AxisRange &range, const Type &source) {
  ViewForm view;
  addSlice(view.read, range);
  int64_t size = source.shape()[range.axis];
  view.isWhole = range.begin == 0 && range.end == size && range.step == 1;
  if (size == UnknownDim || range.step != 1 || range.begin == range.end) {
    view.writeBack = scatterBack(view.read, source);
    return view;
  }
  PureForm &back = view.writeBack.emplace(PureForm{.numInputs = 2, .result = ViewContents});
  Literal axis = Literal::integer(range.axis);
  SmallVector<PureForm::Operand, 4> parts{
      range.dropsAxis ? back.add("ExpandDims", {ViewContents, axis}) : unsigned{ViewContents}};
  if (range.begin > 0)
    parts.insert(parts.begin(), addSlice(back, {range.axis, 0, range.begin}));
  if (range.end < size)
    parts.push_back(addSlice(back, {range.axis, range.end, size}));
  if (parts.size() > 1)
    back.add("Concat", {back.add("MakeTuple", parts), axis});
  return view;
}

static std::optional<unsigned> axisAt(const Literal &option, size_t rank) {
  std::optional<int64_t> axis = option.asInteger();
  auto count = static_cast<int64_t>(rank);
  if (!axis || *axis < -count || *axis >= count)
    return std::nullopt;
  return *axis < 0 ? *axis + count : *axis;
}

static std::optional<ViewForm> transposeForm(ArrayRef<int64_t> given, size_t rank) {
  Shape order;
  Shape inverse(rank, -1);
  for (int64_t entry : given) {
    std::optional<unsigned> axis = axisAt(Literal::integer(entry), rank);
    if (!axis || inverse[*axis] != -1)
      return std::nullopt;
    inverse[*axis] = std::ssize(order);
    order.push_back(*axis);
  }
  if (order.size() != rank)
    return std::nullopt;
  return ViewForm{oneStep(ViewSource, "Transpose", Literal::integers(order)),
                  oneStep(ViewContents, "Transpose", Literal::integers(inverse)),
                  llvm::is_sorted(order)};
}

/// `numbers` are the options that follow the axis.
static std::optional<AxisRange> rangeOfView(StringRef name, unsigned axis, int64_t size,
                                            ArrayRef<int64_t> numbers) {
  if (name == "SliceExtView") {
    if (numbers.size() != 3 || numbers[2] < 1)
      return std::nullopt;
    if (size == UnknownDim)
      return AxisRange{axis, numbers[0], numbers[1], numbers[2]};
    Span span = sliceSpan(size, numbers[0], numbers[1], numbers[2]);
    if (span.count <= 1)
      return AxisRange{axis, span.start, span.start + span.count};
    return AxisRange{axis, span.start, span.start + (span.count - 1) * span.step + 1, span.step};
  }
  bool selects = name == "SelectExtView";
  if (numbers.size() != (selects ? 1 : 2))
    return std::nullopt;
  // A slice clamps where these fail, so they must be known to be in range.
  int64_t begin = numbers[0] < 0 ? numbers[0] + size : numbers[0];
  int64_t count = selects ? 1 : numbers[1];
  if (size == UnknownDim || begin < 0 || count < 0 || count > size - begin)
    return std::nullopt;
  return AxisRange{axis, begin, begin + count, 1, selects};
}

static std::optional<ViewForm> formOfOneView(StringRef name, const Type &source,
                                             ArrayRef<Literal> options) {
  Dims shape = source.shape();
  if (name == "DiagonalView" && options.size() == 3) {
    PureForm read = oneStep(ViewSource, "Diagonal", options);
    return ViewForm{read, scatterBack(read, source)};
  }
  std::optional<Shape> numbers =
      options.size() == 1 ? options[0].asIntegers() : Literal::tuple(options.vec()).asIntegers();
  if (!numbers || options.empty())
    return std::nullopt;
  if (name == "TransposeView")
    return transposeForm(*numbers, shape.size());
  if (name == "BroadcastToView") {
    PureForm read = oneStep(ViewSource, "BroadcastTo", Literal::integers(*numbers));
    return ViewForm{read, scatterBack(read, source),
                    source.hasStaticShape() && countElements(*numbers) == countElements(shape)};
  }
  std::optional<unsigned> axis = axisAt(options[0], shape.size() + (name == "ExpandDimsView"));
  if (!axis)
    return std::nullopt;
  if (name == "ExpandDimsView")
    return ViewForm{oneStep(ViewSource, "ExpandDims", options[0]),
                    oneStep(ViewContents, "Squeeze", Literal::integers({*axis})), true};
  if (name == "TransposeExtView") {
    std::optional<unsigned> other = axisAt(options.back(), shape.size());
    Shape order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[*axis], order[other.value_or(*axis)]);
    return other && options.size() == 2 ? transposeForm(order, shape.size()) : std::nullopt;
  }
  if (name != "SliceExtView" && name != "NarrowView" && name != "SelectExtView")
    return std::nullopt;
  std::optional<AxisRange> range =
      rangeOfView(name, *axis, shape[*axis], Dims(*numbers).drop_front());
  return range ? std::optional(sliceForm(*range, source)) : std::nullopt;
}

/// The sizes of the parts that an axis is cut into.
static std::optional<Shape> sizesOfParts(StringRef name, int64_t size, const Literal &option) {
  if (name == "SplitWithSizeView") {
    std::optional<Shape> sizes = option.asIntegers();
    for (int64_t part : sizes.value_or(Shape()))
      size = part < 0 || part > size ? -1 : size - part;
    return size == 0 ? sizes : std::nullopt;
  }
  int64_t each = name == "UnstackExtView" ? 1 : option.asInteger().value_or(0);
  if (each > 0 && name == "ChunkView")
    each = (size - 1) / each + 1;
  if (each < 1 || size < 1 || !limits::ViewParts.allows(size / each))
    return std::nullopt;
  Shape sizes(size / each, each);
  if (size % each != 0)
    sizes.push_back(size % each);
  return sizes;
}

bool givesSeveralViews(const OpInfo &info) {
  StringRef name = info.name;
  return name == "SplitTensorView" || name == "SplitWithSizeView" || name == "ChunkView" ||
         name == "UnstackExtView";
}

std::optional<std::vector<ViewForm>> pureFormsOfView(const OpInfo &info, const Type &source,
                                                     ArrayRef<Literal> options) {
  // StridedSlice has no more axes on the CPU.
  constexpr size_t mostAxes = 8;
  Dims shape = source.shape();
  if (!source.isTensor() || llvm::is_contained(shape, UnknownRank) || shape.size() > mostAxes)
    return std::nullopt;
  if (!givesSeveralViews(info)) {
    std::optional<ViewForm> form = formOfOneView(info.name, source, options);
    return form ? std::optional(std::vector{*form}) : std::nullopt;
  }
  bool unstacks = info.name == "UnstackExtView";
  std::optional<unsigned> axis =
      options.size() == (unstacks ? 1 : 2) ? axisAt(options.back(), shape.size()) : std::nullopt;
  std::optional<Shape> sizes =
      axis ? sizesOfParts(info.name, shape[*axis], options.front()) : std::nullopt;
  if (!sizes)
    return std::nullopt;
  std::vector<ViewForm> forms;
  int64_t begin = 0;
  for (int64_t size : *sizes) {
    forms.push_back(sliceForm({*axis, begin, begin + size, 1, unstacks}, source));
    begin += size;
  }
  return forms;
}

std::optional<std::vector<ViewForm>> pureFormsOfView(const CNode &view, const Type &source) {
  SmallVector<Literal, 4> options;
  for (Value *option : view.args().take_front(countDataArgs(view)).drop_front()) {
    if (!literalOf(option))
      return std::nullopt;
    options.push_back(*literalOf(option));
  }
  return pureFormsOfView(*findOp(view), source, options);
}

} // namespace anf::ops
