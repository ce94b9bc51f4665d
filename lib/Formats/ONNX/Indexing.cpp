// Forms of the gathers and the scatters.
#include "Forms.h"

namespace anf::onnx {

static Wire *indicesAt(const Site &s, unsigned index) { return s->cast(s[index], DType::I64); }

static Bundle gather(const Site &s) {
  int64_t numBatches = s.integer("batch_dims");
  if (numBatches == 0)
    return s->gather(s[0], s[1], s.integer("axis"));
  numBatches += numBatches < 0 ? s.rank(1) : 0;
  // GatherND picks from the axis that follows the batches.
  int64_t axis = s.axis("axis"), numPicked = s.rank(1) - numBatches;
  Shape before = axesBetween(0, s.rank(0)), after = axesBetween(0, s.rank(0) - 1 + numPicked);
  std::rotate(before.begin() + numBatches, before.begin() + axis, before.begin() + axis + 1);
  std::rotate(after.begin() + numBatches, after.begin() + numBatches + numPicked,
              after.begin() + axis + numPicked);
  return s->transpose(s->op("GatherND",
                            {s->transpose(s[0], before), s->unsqueeze(indicesAt(s, 1), -1)},
                            {{"batch_dims", numBatches}}),
                      after);
}

/// ScatterND runs its rows on several threads, so it may lose an update where an index repeats.
/// ScatterElements takes them in order, as MindSpore does.
static Wire *scatterRows(const Site &s, Wire *x, Wire *indices, Wire *updates,
                         StringRef reduction) {
  if (reduction == "max" || reduction == "min")
    s->needOpset(18);
  require(ops::hasRank(indices->shape) && !indices->shape.empty() && indices->shape.back() > 0,
          "the last size of its indices is not known");
  int64_t depth = indices->shape.back();
  auto productOf = [&](Wire *sizes) {
    std::optional<Shape> known = Wiring::integersIn(sizes);
    return known ? s->integers(*countElements(*known)) : s->reduce("ReduceProd", sizes, {}, true);
  };
  Wire *rows = s->reshape(indices, {-1, depth});
  if (depth > 1) {
    SmallVector<Wire *> strides;
    for (int64_t axis = 1; axis <= depth; ++axis)
      strides.push_back(axis == depth ? s->integers(1) : productOf(s->shapeOf(x, axis, depth)));
    rows = s->reduce("ReduceSum", s->op("Mul", {rows, s->concat(strides)}), 1, true);
  }
  Wire *width = productOf(s->shapeOf(x, depth));
  Wire *sizes = s->concat({s->shapeOf(rows, 0, 1), width});
  Wire *matrix = s->reshape(x, s->concat({productOf(s->shapeOf(x, 0, depth)), width}));
  Wire *result =
      s->op("ScatterElements", {matrix, s->filled(rows, sizes), s->reshape(updates, sizes)},
            {{"reduction", reduction}});
  return s->reshape(result, s->shapeOf(x));
}

static Bundle scatterElements(const Site &s) {
  Literal reduction = s.literal("reduce");
  bool adds = reduction.asInteger() == 1 || reduction.text() == "add";
  require(adds || reduction.asInteger() == 0 || reduction.text() == "none",
          "'reduce' must be none or add");
  return s->op("ScatterElements", {s[0], indicesAt(s, 1), s.input(2)},
               {{"axis", s.integer("axis")}, {"reduction", adds ? "add" : "none"}});
}

void addIndexingForms(Forms &forms) {
  forms.add("Gather", gather);
  forms.add("GatherNd", [](const Site &s) { return s->op("GatherND", {s[0], indicesAt(s, 1)}); });
  forms.add("GatherD", [](const Site &s) {
    return s->op("GatherElements", {s[0], indicesAt(s, 2)}, {{"axis", s.integer("dim")}});
  });
  forms.add("NonZero", [](const Site &s) {
    require(s.rank(0) > 0, "its input has rank 0");
    return s->transpose(s->op("NonZero", s->cast(s[0], DType::Bool)), {1, 0});
  });
  forms.add("MaskedSelect", [](const Site &s) {
    Wire *x = s->filled(s[0], s->shapeOf(s[1])), *mask = s->filled(s[1], s->shapeOf(x));
    return s->op("Compress", {s->reshape(x, -1), s->reshape(mask, -1)});
  });
  forms.add("TensorScatterElements", scatterElements);
  for (auto [name, reduction] : {std::pair("TensorScatterUpdate", "none"),
                                 {"TensorScatterAdd", "add"},
                                 {"TensorScatterMul", "mul"},
                                 {"TensorScatterMax", "max"},
                                 {"TensorScatterMin", "min"}})
    forms.add(name, [reduction = reduction](const Site &s) {
      return scatterRows(s, s[0], indicesAt(s, 1), s.input(2), reduction);
    });
  forms.add("Unique", [](const Site &s) {
    SmallVector<Wire *> found =
        s->several("Unique", s[0], {{"sorted", 0}}, {std::nullopt, DType::I64, DType::I64});
    return Bundle::of({found[0], s->reshape(s->cast(found[2], s.dtype(1)), s->shapeOf(s[0]))});
  });
}

} // namespace anf::onnx
