// Reads NumPy's files: one array from a .npy, or several from a .npz.
#ifndef ANF_TOOLS_ANF_RUN_ARRAYS_H
#define ANF_TOOLS_ANF_RUN_ARRAYS_H

#include "anf/IR/Tensor.h"

namespace anf {

struct NamedArray {
  std::string name;
  Tensor value;
};

/// In the order in which they were saved. Errors name the file.
Expected<std::vector<NamedArray>> readArrays(StringRef path);

} // namespace anf

#endif // ANF_TOOLS_ANF_RUN_ARRAYS_H
