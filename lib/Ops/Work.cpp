#include "anf/Ops/Work.h"

#include "anf/Ops/Options.h"

namespace anf {

static std::optional<uint64_t> times(const Type &tensor, std::optional<int64_t> each) {
  if (!tensor.hasStaticShape() || each.value_or(-1) < 0)
    return std::nullopt;
  return llvm::SaturatingMultiply<uint64_t>(*countElements(tensor.shape()), *each);
}

std::optional<uint64_t> countMultiplyAdds(const CNode &node) {
  const OpInfo *info = findOp(node);
  if (!info || !info->kernel || node.numArgs() < 2)
    return 0;
  StringRef name = info->name;
  auto isSet = [&](StringRef option) {
    return readOption(node, option).value_or(Literal()).isSet();
  };
  if (name.contains("MatMul") || name == "Mm" || name == "Dense" || name == "Addmm") {
    Type left = node.arg(name == "Addmm")->type();
    size_t fromEnd = isSet("transpose_a") ? 2 : 1;
    return left.shape().size() < fromEnd ? std::nullopt
                                         : times(node.type(), left.shape().take_back(fromEnd)[0]);
  }
  if (!startsWith(name, "Conv"))
    return 0;
  // Each element on the side of the filter's first axis meets the rest of the filter once.
  bool givesFilter = name.contains("BackpropFilter");
  bool isBackward = name.contains("Transpose") || name.contains("Backprop") || isSet("transposed");
  Type filter = givesFilter ? node.type() : node.arg(name == "Conv3DBackpropInput" ? 0 : 1)->type();
  Type side = !isBackward ? node.type() : node.arg(startsWith(name, "Conv3DBackprop"))->type();
  return filter.shape().size() < 2 ? std::nullopt
                                   : times(side, countElements(filter.shape().drop_front()));
}

} // namespace anf
