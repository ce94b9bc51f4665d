// Forms of the operators that make tensors from sizes, and that arrange, slice, join and pad them.
#include "Forms.h"
#include "Ops/OptionForms.h"

#include "anf/Ops/Elements.h"

namespace anf::onnx {

/// To the shape of the result, which `sizes` gives where that has several unknown dimensions.
static Wire *reshapeToResult(const Site &s, function_ref<Wire *()> sizes) {
  Dims shape = s.node().type().shape();
  bool isEnough = ops::hasRank(shape) &&
                  llvm::count(shape, UnknownDim) <= (llvm::is_contained(shape, 0) ? 0 : 1);
  return s->reshape(s[0], isEnough ? s->integers(shape) : sizes());
}

static Wire *flatten(const Site &s, int64_t first, int64_t last) {
  return reshapeToResult(s, [&] {
    Wire *middle = s->reduce("ReduceProd", s->shapeOf(s[0], first, last + 1), {}, true);
    return s->concat({s->shapeOf(s[0], 0, first), middle, s->shapeOf(s[0], last + 1)});
  });
}

static Bundle broadcast(const Site &s) {
  if (s.type().hasStaticShape())
    return s[0]->shape == s.shape() ? s[0] : s->filled(s[0], s->integers(s.shape()));
  // A -1 keeps a size, as a 1 does in ONNX.
  return s->filled(s[0], s->op("Abs", s.sizes("shape")));
}

static Bundle tile(const Site &s) {
  SmallVector<Wire *> multiples = s.eachSize("multiples");
  Wire *x = s->unsqueeze(s[0], axesBetween(0, std::ssize(multiples) - s.rank(0)));
  while (std::ssize(multiples) < s.rank(0))
    multiples.insert(multiples.begin(), s->integers(1));
  return multiples.empty() ? x : s->op("Tile", {x, s->concat(multiples)});
}

static void addReshapes(Forms &forms) {
  forms.add("Reshape",
            [](const Site &s) { return reshapeToResult(s, [&] { return s.sizes("shape"); }); });
  forms.add("Flatten", [](const Site &s) { return s->op("Flatten", s[0]); });
  forms.add("FlattenExt", [](const Site &s) {
    return s.rank(0) == 0 ? s->reshape(s[0], 1)
                          : flatten(s, s.axis("start_dim"), s.axis("end_dim"));
  });
  forms.add("Squeeze", [](const Site &s) {
    if (s.type().hasStaticShape())
      return s->reshape(s[0], s.shape());
    Shape sizes = s.dims(0), axes;
    if (s.integers("axis").empty())
      return s->op("Squeeze", s[0]);
    // MindSpore keeps an axis that is not 1. One of unknown size is taken to be, or the run fails.
    for (int64_t axis : take(ops::resolveAxes(s.integers("axis"), sizes.size())))
      if (sizes[axis] == 1 || sizes[axis] == UnknownDim)
        axes.push_back(axis);
    return s->squeeze(s[0], axes);
  });
  forms.add("ExpandDims ExpandDimsView",
            [](const Site &s) { return s->unsqueeze(s[0], s.integer("axis")); });
  forms.add("Transpose TransposeView", [](const Site &s) {
    Shape given = s.integers("perm");
    return s->transpose(s[0], take(ops::resolveAxes(given, given.size())));
  });
  forms.add("TransposeExtView", [](const Site &s) {
    Shape axes = axesBetween(0, s.rank(0));
    std::swap(axes[s.axis("dim0")], axes[s.axis("dim1")]);
    return s->transpose(s[0], axes);
  });
  forms.add("BroadcastTo BroadcastToView", broadcast);
  forms.add("Tile", tile);
}

namespace {

/// Python's slices of several axes, as one Slice.
class Slicer {
public:
  explicit Slicer(const Site &site) : s(site), Sizes(site.dims(0)) {}

  /// Null is an end that is left out.
  void add(int64_t axis, Wire *begin, Wire *end, Wire *stride) {
    std::optional<int64_t> step = known(stride);
    if (step && Sizes[axis] >= 0 && (!begin || known(begin)) && (!end || known(end)))
      return add(axis, ops::sliceSpan(Sizes[axis], known(begin), known(end), *step));
    require(step || (begin && end), "a stride whose sign is not known needs both ends");
    if (step == 1 && !end && (!begin || known(begin) == 0))
      return;
    bool descends = step && *step < 0;
    // Going down, onnxruntime takes the largest integers to mean the start.
    if (descends && known(end).value_or(0) >= INT32_MAX)
      end = s->integers(-1);
    end = end ? end : s->integers(descends ? INT64_MIN : INT64_MAX);
    // Going down from before the start, ONNX would take the first element.
    if (begin && (!step || descends) && known(begin).value_or(-2) < -1) {
      Wire *isBefore = s->op("Less", {begin, s->op("Neg", s->shapeOf(s[0], axis, axis + 1))});
      Wire *isDown = s->op("Less", {stride, s->integers(0)});
      end = s->op("Where", {s->op("And", {isBefore, isDown}), s->integers(0), end});
    }
    push(axis, begin ? begin : s->integers(descends ? -1 : 0), end, stride);
  }

  void add(int64_t axis, ops::Span span) {
    int64_t end = span.start + span.count * span.step;
    if (span.count != Sizes[axis] || span.step != 1)
      push(axis, s->integers(span.start), s->integers(end < 0 ? INT64_MIN : end),
           s->integers(span.step));
  }

  /// `count` elements, or all the rest if that is -1.
  void addRun(int64_t axis, Wire *begin, Wire *count) {
    std::optional<int64_t> first = known(begin), length = known(count);
    Wire *end = nullptr;
    if (first && length) {
      if (*length != -1 && (*first >= 0 || *first + *length != 0))
        end = s->integers(*first + *length);
    } else {
      // From the back, the end of the axis is 0.
      end = s->op("Add", {begin, count});
      Wire *zero = s->integers(0);
      Wire *wraps = s->op("And", {s->op("Less", {begin, zero}), s->op("Equal", {end, zero})});
      end = s->op("Where", {s->op("Or", {wraps, s->op("Less", {count, zero})}),
                            s->integers(INT64_MAX), end});
    }
    add(axis, begin, end, s->integers(1));
  }

  Wire *apply(Wire *x) const {
    return Axes.empty() ? x
                        : s->op("Slice", {x, s->concat(Begins), s->concat(Ends), s->integers(Axes),
                                          s->concat(Strides)});
  }

private:
  static std::optional<int64_t> known(Wire *wire) {
    std::optional<Shape> values = wire ? Wiring::integersIn(wire) : std::nullopt;
    return values && values->size() == 1 ? std::optional(values->front()) : std::nullopt;
  }

  void push(int64_t axis, Wire *begin, Wire *end, Wire *stride) {
    Axes.push_back(axis);
    Begins.push_back(begin);
    Ends.push_back(end);
    Strides.push_back(stride);
  }

  const Site &s;
  Shape Sizes, Axes;
  SmallVector<Wire *> Begins, Ends, Strides;
};

} // namespace

static Bundle stridedSlice(const Site &s) {
  SmallVector<Wire *> begins = s.eachSize("begin"), ends = s.eachSize("end"),
                      strides = s.eachSize("strides");
  require(begins.size() == ends.size() && begins.size() == strides.size() && begins.size() < 63,
          "begin, end and strides must have one length");
  auto has = [&](StringRef mask, size_t item) { return (s.integer(mask) >> item & 1) != 0; };
  int64_t numSkipped = s.rank(0);
  for (size_t item = 0; item < begins.size(); ++item)
    numSkipped -= !has("ellipsis_mask", item) && !has("new_axis_mask", item);
  require(numSkipped >= 0, "it has too many indices");

  Slicer slicer(s);
  SmallVector<std::pair<int64_t, Wire *>> picks;
  Shape added;
  int64_t axis = 0;
  for (size_t item = 0; item < begins.size(); ++item) {
    Wire *begin = has("begin_mask", item) ? nullptr : begins[item];
    if (has("ellipsis_mask", item))
      axis += std::exchange(numSkipped, 0);
    else if (has("new_axis_mask", item))
      added.push_back(axis - std::ssize(picks) + std::ssize(added));
    else if (has("shrink_axis_mask", item))
      picks.emplace_back(axis++, begin ? s->squeeze(begin, 0) : s->integer(0));
    else
      slicer.add(axis++, begin, has("end_mask", item) ? nullptr : ends[item], strides[item]);
  }
  Wire *x = slicer.apply(s[0]);
  for (auto [along, index] : llvm::reverse(picks))
    x = s->gather(x, index, along);
  return s->unsqueeze(x, added);
}

static Form sliceBy(void (*addSlices)(const Site &, Slicer &)) {
  return [=](const Site &s) {
    Slicer slicer(s);
    addSlices(s, slicer);
    return slicer.apply(s[0]);
  };
}

static void addSlices(Forms &forms) {
  forms.add("StridedSlice", stridedSlice);
  forms.add("Slice", sliceBy([](const Site &s, Slicer &slicer) {
              SmallVector<Wire *> begins = s.eachSize("begin"), counts = s.eachSize("size");
              require(std::ssize(begins) == s.rank(0) && counts.size() == begins.size(),
                      "'begin' and 'size' must have an entry for each dimension");
              for (int64_t axis = 0; axis < s.rank(0); ++axis)
                slicer.addRun(axis, begins[axis], counts[axis]);
            }));
  forms.add("SliceExt SliceExtView", sliceBy([](const Site &s, Slicer &slicer) {
              slicer.add(s.axis("dim"), s.sizes("start"), s.sizes("end"), s.sizes("step"));
            }));
  forms.add("Narrow NarrowView", sliceBy([](const Site &s, Slicer &slicer) {
              slicer.addRun(s.axis("dim"), s.sizes("start"), s.sizes("length"));
            }));
  forms.add("ReverseV2", sliceBy([](const Site &s, Slicer &slicer) {
              for (int64_t axis : take(ops::resolveAxes(s.integers("axis"), s.rank(0))))
                slicer.add(axis, nullptr, nullptr, s->integers(-1));
            }));
  forms.add("SelectExtView", [](const Site &s) {
    return s->gather(s[0], s->squeeze(s.sizes("index"), 0), s.integer("dim"));
  });
  forms.add("Triu Tril TrilExt", [](const Site &s) {
    return s->op("Trilu", {s[0], s->squeeze(s.sizes("diagonal"), 0)},
                 {{"upper", s.name() == "Triu"}});
  });
}

static size_t countParts(const Site &s) {
  require(!s.node().type().hasDynamicLength(), "the number of its results is not known");
  return s.node().type().elements().size();
}

static Bundle split(const Site &s) {
  int64_t axis = s.axis("axis");
  Shape sizes(countParts(s));
  for (size_t part = 0; part < sizes.size(); ++part)
    sizes[part] = s.shape(part)[axis];
  SmallVector<std::optional<DType>> outputs(sizes.size());
  Setting along("axis", axis);
  if (sizes.size() < 2)
    return Bundle::of(s[0]);
  if (countElements(sizes) || s.name() != "Split")
    return Bundle::of(s->several(
        "Split", {s[0], countElements(sizes) ? s->integers(sizes) : s.sizes("split_size")}, along,
        outputs));
  if (s->opset() < 18)
    return Bundle::of(s->several("Split", s[0], along, outputs));
  return Bundle::of(s->several("Split", s[0], {along, {"num_outputs", sizes.size()}}, outputs));
}

static void addJoins(Forms &forms) {
  forms.add("Concat", [](const Site &s) { return s->concat(s.inputs(0), s.integer("axis")); });
  forms.add("Stack StackExt", [](const Site &s) {
    SmallVector<Wire *> parts = s.inputs(0);
    for (Wire *&part : parts)
      part = s->unsqueeze(part, s.integer("axis"));
    return s->concat(parts, s.integer("axis"));
  });
  forms.add("Split SplitTensor SplitTensorView SplitWithSize SplitWithSizeView ChunkView", split);
  forms.add("Unstack UnstackExtView", [](const Site &s) {
    SmallVector<Wire *> parts(countParts(s));
    for (int64_t part = 0; part < std::ssize(parts); ++part)
      parts[part] = s->gather(s[0], s->integer(part), s.integer("axis"));
    return Bundle::of(parts);
  });
}

/// `amounts` has what goes before and after each axis.
static Wire *pad(const Site &s, ArrayRef<Wire *> amounts, StringRef mode, Wire *value = nullptr) {
  require(std::ssize(amounts) == 2 * s.rank(0), "'paddings' must have a pair for each dimension");
  if (amounts.empty())
    return s[0];
  bool wraps = mode == "circular";
  if (!wraps && mode != "symmetric") {
    SmallVector<Wire *> sorted;
    for (size_t side : {0, 1})
      for (size_t index = side; index < amounts.size(); index += 2)
        sorted.push_back(amounts[index]);
    Wire *pads = s->concat(sorted);
    std::optional<Shape> known = Wiring::integersIn(pads);
    if (mode == "constant" || (known && llvm::none_of(*known, [](int64_t n) { return n < 0; })))
      return s->op("Pad", ArrayRef<Wire *>({s[0], pads, value}).drop_back(!value),
                   {{"mode", mode}});
    // ONNX would crop first, and then mirror what is left.
    Wire *added = s->op("Max", {pads, s->integers(0)});
    return s->op("Pad",
                 {s->op("Pad", {s[0], added}, {{"mode", mode}}), s->op("Sub", {pads, added})});
  }
  Wire *x = s[0];
  for (int64_t axis = 0; axis < s.rank(0); ++axis) {
    std::optional<Shape> pair = Wiring::integersIn(s->concat(amounts.slice(2 * axis, 2)));
    require(pair && (*pair)[0] >= 0 && (*pair)[1] >= 0,
            "'paddings' must be constant, and not crop");
    int64_t before = (*pair)[0], after = (*pair)[1];
    SmallVector<Wire *, 3> parts;
    if (before > 0)
      parts.push_back(wraps ? s->slice(x, axis, -before, INT64_MAX)
                            : s->slice(x, axis, before - 1, INT64_MIN, -1));
    parts.push_back(x);
    if (after > 0)
      parts.push_back(wraps ? s->slice(x, axis, 0, after) : s->slice(x, axis, -1, -1 - after, -1));
    x = s->concat(parts, axis);
  }
  return x;
}

static void addPads(Forms &forms) {
  forms.add("Pad MirrorPad", [](const Site &s) {
    Literal pairs = s.literal("paddings");
    SmallVector<Wire *> amounts;
    for (const Literal &part : pairs.isSequence() ? pairs.elements() : ArrayRef<Literal>(pairs))
      for (int64_t amount :
           ops::integersIn(part.asTensor() ? Literal::tensor(part.asTensor()->reshaped(
                                                 part.asTensor()->numElements()))
                                           : part)
               .value_or(Shape()))
        amounts.push_back(s->integers(amount));
    return pad(s, amounts, s.name() == "Pad" ? "constant" : s.literal("mode").text().lower());
  });
  forms.add("PadV3", [](const Site &s) {
    require(s.flag("paddings_contiguous"), "only contiguous paddings are supported");
    // Its pairs start from the last axis.
    SmallVector<Wire *> given = s.eachSize("paddings");
    SmallVector<Wire *> amounts(std::max<size_t>(2 * s.rank(0), given.size() + given.size() % 2),
                                s->integers(0));
    for (size_t index = 0; index < given.size(); ++index)
      amounts[(amounts.size() - 1 - index) ^ 1] = given[index];
    std::string mode = s.literal("mode").text().lower();
    bool hasValue = mode == "constant" && !s.isNone("value");
    return pad(s, amounts, mode,
               hasValue ? s->reshape(s->cast(s.value("value"), s.dtype()), Dims()) : nullptr);
  });
}

static Form filledWith(int value) {
  return [=](const Site &s) {
    Wire *sizes = s.hasOption("shape") ? s.sizes("shape") : s->shapeOf(s[0]);
    return s->filled(s->cast(s->integer(value), s.dtype()), sizes);
  };
}

static Bundle range(const Site &s) {
  // The bounds are counted in their own type.
  DType dtype = DType::I64;
  for (unsigned index : {0, 1, 2})
    if (isFloat(s[index]->dtype))
      dtype = s.node().arg(index)->type().isTensor() ? std::max(dtype, s[index]->dtype)
                                                     : std::max(dtype, DType::F32);
  auto bound = [&](unsigned index) { return s->reshape(s->cast(s[index], dtype), Dims()); };
  if (!isFloat(dtype))
    return s->cast(s->op("Range", {bound(0), bound(1), bound(2)}), s.dtype());
  // ONNX's would add up the steps, and their errors.
  Wire *length = s->op("Ceil", s->op("Div", {s->op("Sub", {bound(1), bound(0)}), bound(2)}));
  Wire *steps = s->cast(rangeUpTo(s, s->cast(length, DType::I64)), DType::F64);
  Wire *values = s->op(
      "Add", {s->op("Mul", {steps, s->cast(bound(2), DType::F64)}), s->cast(bound(0), DType::F64)});
  return s->cast(s->cast(values, dtype), s.dtype());
}

/// A vector, as the sequence that is the result.
static Bundle asSequence(const Site &s, function_ref<Wire *()> whole,
                         function_ref<Wire *(int64_t)> element) {
  if (s.node().type().hasDynamicLength())
    return whole();
  SmallVector<Wire *> elements(countParts(s));
  for (int64_t index = 0; index < std::ssize(elements); ++index)
    elements[index] = element(index);
  return Bundle::of(elements);
}

static void addSizes(Forms &forms) {
  forms.add("Zeros ZerosLike ZerosLikeExt", filledWith(0));
  forms.add("Ones OnesLike OnesLikeExt", filledWith(1));
  forms.add("FillV2 FillScalar FillTensor", [](const Site &s) {
    return s->filled(s->reshape(s->cast(s.value("value"), s.dtype()), Dims()), s.sizes("shape"));
  });
  forms.add("Range Arange", range);
  forms.add("Shape", [](const Site &s) {
    return asSequence(
        s, [&] { return s->shapeOf(s[0]); },
        [&](int64_t axis) { return s->squeeze(s->shapeOf(s[0], axis, axis + 1), 0); });
  });
  forms.add("TensorToTuple TensorToList", [](const Site &s) {
    Wire *all = s.vectorOf(s[0], s.node().type().elements().empty() ? s[0]->dtype : s.dtype());
    return asSequence(
        s, [&] { return s->cast(all, s.dtype()); },
        [&](int64_t index) { return s->gather(all, s->integer(index), 0); });
  });
  forms.add("TensorShape", [](const Site &s) { return s->shapeOf(s[0]); });
  forms.add("Rank", [](const Site &s) { return s->op("Size", s->shapeOf(s[0])); });
  forms.add("Size sequence_len", [](const Site &s) { return s->op("Size", s[0]); });
  forms.add("TupleToTensor ListToTensor",
            [](const Site &s) { return s.vectorOf(s.operand(0), s.dtype()); });
  for (auto [name, type] : {std::pair("shape_mul", "ReduceProd"),
                            {"SequenceMax", "ReduceMax"},
                            {"SequenceMin", "ReduceMin"}})
    forms.add(name, [type = type](const Site &s) {
      return s->reduce(type, s.vectorOf(s.operand(0), s.dtype()), {}, false);
    });
  // Tracing has done these for sequences whose lengths are known.
  forms.add("SequenceAdd", [](const Site &s) {
    require(s.type().isScalar(), "the length of a sequence of tensors is not known");
    return s->concat({s.vectorOf(s.operand(0), s.dtype()), s.vectorOf(s.operand(1), s.dtype())});
  });
  forms.add("SequenceSlice", [](const Site &s) {
    require(s.type().isScalar() && s.integer("step") > 0, "the length of its result is not known");
    return s->op("Slice", {s.vectorOf(s.operand(0), s.dtype()), s.sizes("start"), s.sizes("stop"),
                           s->integers(0), s.sizes("step")});
  });
}

void addMovingForms(Forms &forms) {
  for (auto add : {addReshapes, addSlices, addJoins, addPads, addSizes})
    add(forms);
}

} // namespace anf::onnx
