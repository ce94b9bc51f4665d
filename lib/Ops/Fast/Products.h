// Matrix products on oneDNN, and loops on its threads. It is loaded by the first large product,
// since loading it takes longer than most runs of anf-opt.
#ifndef ANF_LIB_OPS_FAST_PRODUCTS_H
#define ANF_LIB_OPS_FAST_PRODUCTS_H

#include "anf/Ops/Kernel.h"

namespace anf::ops::fast {

/// Whether a product with so many multiplications is worth the library, may use it, and has it.
bool suitsProduct(const OpCall &call, DType dtype, double multiplications);

/// A matrix of f32 in rows, `stride` elements apart. It need not be aligned.
struct Matrix {
  const char *bytes;
  int64_t stride;
  bool isTransposed = false;
};

/// `result = a * b`, or `result += a * b`. Inside `inParallel` it uses one thread.
void multiply(int64_t rows, int64_t columns, int64_t depth, Matrix a, Matrix b, float *result,
              int64_t resultStride, bool adds = false);

/// Shares out the range up to `count`, if the library is loaded and the elements that the range
/// stands for are many.
void inParallel(int64_t count, int64_t elements,
                function_ref<void(int64_t first, int64_t end)> work);

} // namespace anf::ops::fast

#endif // ANF_LIB_OPS_FAST_PRODUCTS_H
