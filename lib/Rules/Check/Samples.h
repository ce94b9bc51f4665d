// Makes up the tensors and the options of an instance.
#ifndef ANF_LIB_RULES_CHECK_SAMPLES_H
#define ANF_LIB_RULES_CHECK_SAMPLES_H

#include "Genes.h"

#include "anf/Ops/Operator.h"

namespace anf::rules {

/// Which unusual floats an instance holds.
enum class Oddities : uint8_t {
  All,
  /// NaN, the infinities and both zeros.
  Specials,
  /// The largest and the smallest finite numbers.
  Extremes,
  None,
};

DType pickElementType(Picker &picker);
/// Often one that fits with one of `earlier`. `favourites` are the numbers that the rule mentions.
Shape pickShape(Picker &picker, ArrayRef<Shape> earlier, ArrayRef<double> favourites);
Tensor pickTensor(Picker &picker, DType dtype, ArrayRef<int64_t> shape, Oddities oddities,
                  ArrayRef<double> favourites);
/// A value that the option may well have, on an input of this shape. The operator may refuse it.
Literal pickOption(Picker &picker, const OpInfo &info, const OptionInfo &option,
                   ArrayRef<int64_t> shape);

} // namespace anf::rules

#endif // ANF_LIB_RULES_CHECK_SAMPLES_H
