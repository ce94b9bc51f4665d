// How much arithmetic a node does.
#ifndef ANF_OPS_WORK_H
#define ANF_OPS_WORK_H

#include "anf/IR/Nodes.h"

namespace anf {

/// For one evaluation of a convolution or a matrix product, going by the recorded types; 0 for any
/// other node. None if a size is not known.
std::optional<uint64_t> countMultiplyAdds(const CNode &node);

} // namespace anf

#endif // ANF_OPS_WORK_H
