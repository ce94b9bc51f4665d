// Forms of the operators that run along axes. Where elements tie, ONNX too takes the first.
#include "Forms.h"

#include <cmath>

namespace anf::onnx {

static Form reduction(StringRef type) {
  return [=](const Site &s) -> Bundle {
    bool isOfMint = s.hasOption("dim");
    Wire *x = s.input(0);
    if (x->shape.empty())
      return x;
    // onnxruntime's mean of nothing is 0.
    if (type == "ReduceMean" && isFloat(x->dtype) && countElements(x->shape) == 0)
      return s->filled(s->number(NAN, x), s->integers(s.shape()));
    if (!isOfMint && !s.hasOption("axis"))
      return s->reduce(type, x, {}, false);
    StringRef option = isOfMint ? "dim" : "axis";
    bool keepsDims = s.flag(isOfMint ? "keepdim" : "keep_dims");
    bool skips = s.hasOption("skip_mode") && s.flag("skip_mode");
    if (!s.isKnown(option)) {
      s->needOpset(type == "ReduceSum" ? 0 : 18);
      return s->op(type, {x, s.sizes(option)},
                   {{"keepdims", keepsDims}, {"noop_with_empty_axes", skips}});
    }
    Shape axes = s.integers(option);
    if (ops::hasRank(x->shape))
      axes = take(ops::resolveAxes(axes, x->shape.size()));
    return skips && axes.empty() ? x : s->reduce(type, x, axes, keepsDims);
  };
}

static Wire *placeOfExtreme(const Site &s, Wire *x, int64_t axis, bool keepsDims) {
  if (x->shape.empty())
    return s->integer(0);
  return s->op(s.name().contains_insensitive("max") ? "ArgMax" : "ArgMin", x,
               {{"axis", axis}, {"keepdims", keepsDims}});
}

static Bundle extremeWithPlace(const Site &s) {
  int64_t axis = s.integer("axis");
  bool keepsDims = s.flag("keep_dims");
  StringRef type = s.name() == "ArgMaxWithValue" ? "ReduceMax" : "ReduceMin";
  return Bundle::of({placeOfExtreme(s, s[0], axis, keepsDims),
                     s[0]->shape.empty() ? s[0] : s->reduce(type, s[0], axis, keepsDims)});
}

static Bundle ranked(const Site &s, Wire *count, int64_t axis, bool descends) {
  SmallVector<Wire *> found = s->several(
      "TopK", {s[0], count}, {{"axis", axis}, {"largest", descends}}, {std::nullopt, DType::I64});
  return Bundle::of({found[0], s->cast(found[1], s.dtype(1))});
}

void addReducingForms(Forms &forms) {
  forms.add("ReduceSum SumExt", reduction("ReduceSum"));
  forms.add("ReduceMean MeanExt", reduction("ReduceMean"));
  forms.add("ReduceProd ProdExt", reduction("ReduceProd"));
  forms.add("ReduceMax Max", reduction("ReduceMax"));
  forms.add("ReduceMin Min", reduction("ReduceMin"));
  // Unlike the extremes, these are right for no elements too.
  forms.add("ReduceAny", reduction("ReduceSum"));
  forms.add("ReduceAll", reduction("ReduceProd"));
  forms.add("CumSum", [](const Site &s) {
    return s->op("CumSum", {s[0], s->squeeze(s.sizes("axis"), 0)},
                 {{"exclusive", s.flag("exclusive")}, {"reverse", s.flag("reverse")}});
  });
  forms.add("Softmax LogSoftmax",
            [](const Site &s) { return s->op(s.name(), s[0], {{"axis", s.integer("axis")}}); });
  forms.add("Argmax Argmin", [](const Site &s) {
    return s->cast(placeOfExtreme(s, s[0], s.integer("axis"), false), s.dtype());
  });
  forms.add("ArgMaxExt ArgMinExt", [](const Site &s) {
    return s.isNone("dim") ? placeOfExtreme(s, s->reshape(s[0], -1), 0, false)
                           : placeOfExtreme(s, s[0], s.integer("dim"), s.flag("keepdim"));
  });
  forms.add("ArgMaxWithValue ArgMinWithValue", extremeWithPlace);
  forms.add("TopK", [](const Site &s) { return ranked(s, s.sizes("k"), -1, true); });
  forms.add("Sort", [](const Site &s) {
    int64_t axis = s.axis("axis");
    return ranked(s, s->shapeOf(s[0], axis, axis + 1), axis, s.flag("descending"));
  });
}

} // namespace anf::onnx
