// The table of the operators that ONNX has, or nearly has. Rules and definitions bring the others
// down to these.
#ifndef ANF_LIB_FORMATS_ONNX_FORMS_H
#define ANF_LIB_FORMATS_ONNX_FORMS_H

#include "Ops/Families/Gradients.h"
#include "Wiring.h"

#include "anf/Ops/Kernel.h"

#include <functional>

namespace anf::onnx {

using ops::axesBetween;

/// What a value of the model is in ONNX. A number is a tensor of rank 0, and a sequence of numbers
/// whose length is unknown is one of rank 1. None has no wire and no elements.
struct Bundle {
  Bundle(Wire *wire = nullptr) : wire(wire) {}
  static Bundle of(ArrayRef<Wire *> wires) {
    Bundle bundle;
    bundle.elements.assign(wires.begin(), wires.end());
    return bundle;
  }

  Wire *wire;
  std::vector<Bundle> elements;
};

/// One node, as its form sees it. Asking for what it does not have refuses the node.
class Site {
public:
  using Translate = function_ref<Bundle(Value *)>;

  Site(const CNode &node, Wiring &wiring, Translate translate);

  const CNode &node() const { return Options.node(); }
  /// Its spelling in the table of operators.
  StringRef name() const { return Options.info() ? Options.info()->name : node().opName(); }
  Wiring *operator->() const { return &Wires; }
  /// For the readers that the kernels use.
  const OpCall &call() const { return Options; }

  Wire *operator[](unsigned index) const;
  /// In the element type of the result.
  Wire *input(unsigned index) const { return Wires.cast((*this)[index], dtype()); }
  /// The elements of an operand, likewise.
  SmallVector<Wire *> inputs(unsigned index) const;
  /// Of an operand. The rank must be known.
  Shape dims(unsigned index) const;
  int64_t rank(unsigned index) const { return std::ssize(dims(index)); }

  /// Of the result or, if that is a tuple, of this element.
  Type type(unsigned element = 0) const;
  DType dtype(unsigned element = 0) const { return type(element).dtype(); }
  Shape shape(unsigned element = 0) const;

  bool hasOption(StringRef name) const { return Options.info()->findOption(name); }
  bool isKnown(StringRef name) const {
    return !llvm::errorToBool(Options.option(name).takeError());
  }
  bool isNone(StringRef name) const { return isKnown(name) && literal(name).isNone(); }
  Literal literal(StringRef name) const { return take(Options.option(name)); }
  bool flag(StringRef name) const { return take(Options.flag(name)); }
  int64_t integer(StringRef name) const { return take(Options.integer(name)); }
  double real(StringRef name) const { return take(Options.real(name)); }
  Shape integers(StringRef name) const { return take(Options.integers(name)); }
  /// Of the first operand, from its start.
  int64_t axis(StringRef name) const { return take(Options.axis(name, rank(0))); }

  // These options need not be constants.

  /// A tensor or a number.
  Wire *value(StringRef name) const;
  /// Integers, as one tensor of rank 1.
  Wire *sizes(StringRef name) const;
  /// Likewise, as a tensor of rank 1 for each.
  SmallVector<Wire *> eachSize(StringRef name) const;
  /// A sequence of numbers or a tensor, as a tensor of rank 1.
  Wire *vectorOf(const Bundle &bundle, DType dtype) const;
  Bundle operand(unsigned index) const { return Translated(node().arg(index)); }

private:
  Bundle option(StringRef name) const;

  Wiring &Wires;
  Translate Translated;
  SmallVector<Literal> Literals;
  OpCall Options;
};

using Form = std::function<Bundle(const Site &)>;

class Forms {
public:
  /// `names` has a space between each two.
  void add(StringRef names, const Form &form);
  const Form *find(StringRef opName) const;

private:
  llvm::StringMap<Form> ByName;
};

Forms &forms();
void addElementwiseForms(Forms &forms);
void addMovingForms(Forms &forms);
void addIndexingForms(Forms &forms);
void addReducingForms(Forms &forms);
void addLayerForms(Forms &forms);
void addWindowForms(Forms &forms);
void addResizeForms(Forms &forms);

/// 0, 1, ... up to the one element of `end`.
inline Wire *rangeUpTo(const Site &s, Wire *end) {
  return s->op("Range", {s->integer(0), s->reshape(end, Dims()), s->integer(1)});
}

} // namespace anf::onnx

#endif // ANF_LIB_FORMATS_ONNX_FORMS_H
