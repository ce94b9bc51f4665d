// Shape rules of the operators that broadcast, reduce, rearrange and multiply.
#include "anf/Ops/Shapes.h"

#include "llvm/Support/MathExtras.h"

namespace anf::ops {

static Shape unknownRank() { return {UnknownRank}; }
static bool mayEqual(int64_t a, int64_t b) { return a == b || a == UnknownDim || b == UnknownDim; }

/// For lists in which -1 is no unknown dimension.
static std::string listToString(Dims values) {
  std::string text = "(";
  llvm::interleave(
      values, [&](int64_t value) { text += std::to_string(value); }, [&] { text += ", "; });
  return text + ")";
}

static Error mismatch(const Twine &what, Dims a, Dims b) {
  return makeError("shapes " + shapeToString(a) + " and " + shapeToString(b) + " " + what);
}

static Expected<int64_t> multiplyDims(Dims dims) {
  if (llvm::is_contained(dims, 0))
    return 0;
  if (llvm::is_contained(dims, UnknownDim))
    return UnknownDim;
  if (std::optional<int64_t> count = countElements(dims))
    return *count;
  return makeError("the size of " + shapeToString(dims) + " overflows");
}

Expected<unsigned> resolveAxis(int64_t axis, size_t rank) {
  auto limit = static_cast<int64_t>(rank);
  if (axis < -limit || axis >= limit)
    return makeError("axis " + Twine(axis) + " is out of range for rank " + Twine(rank));
  return static_cast<unsigned>(axis < 0 ? axis + limit : axis);
}

Expected<Shape> resolveAxes(Dims axes, size_t rank) {
  Shape resolved;
  for (int64_t given : axes) {
    ANF_TRY(axis, resolveAxis(given, rank));
    if (llvm::is_contained(resolved, axis))
      return makeError("axis " + Twine(axis) + " is named twice");
    resolved.push_back(axis);
  }
  return resolved;
}

Expected<Shape> mergeShapes(Dims a, Dims b) {
  if (!hasRank(a) || !hasRank(b))
    return shapeOf(hasRank(a) ? a : b);
  if (!std::equal(a.begin(), a.end(), b.begin(), b.end(), mayEqual))
    return mismatch("differ", a, b);
  Shape result;
  for (auto [x, y] : llvm::zip(a, b))
    result.push_back(std::max(x, y));
  return result;
}

Expected<Shape> broadcastShapes(Dims a, Dims b) {
  if (!hasRank(a) || !hasRank(b))
    return unknownRank();
  Dims shorter = a.size() < b.size() ? a : b;
  Shape result = shapeOf(a.size() < b.size() ? b : a);
  for (auto [dim, other] : llvm::zip(llvm::reverse(result), llvm::reverse(shorter))) {
    if (dim == 1 || (dim == UnknownDim && other != 1))
      dim = other;
    else if (other != 1 && !mayEqual(dim, other))
      return mismatch("do not broadcast", a, b);
  }
  return result;
}

Expected<Shape> broadcastToShape(Dims shape, Dims target) {
  auto refuse = [&] {
    return makeError("cannot broadcast " + shapeToString(shape) + " to " + listToString(target));
  };
  Shape result = shapeOf(target);
  if (llvm::any_of(target, [](int64_t dim) { return dim < -1; }))
    return refuse();
  if (!hasRank(shape))
    return result;
  if (shape.size() > target.size() || llvm::is_contained(target.drop_back(shape.size()), -1))
    return refuse();
  for (auto [dim, own] : llvm::zip(llvm::reverse(result), llvm::reverse(shape))) {
    if (dim == -1)
      dim = own;
    else if (own != 1 && !mayEqual(own, dim))
      return refuse();
  }
  return result;
}

Expected<Shape> reducedShape(Dims shape, Dims axes, bool keepDims) {
  if (!hasRank(shape))
    return axes.empty() && !keepDims ? Shape() : unknownRank();
  // A tensor of rank 0 may be reduced along axis 0 or -1.
  ANF_TRY(reduced, resolveAxes(axes, std::max<size_t>(shape.size(), 1)));
  Shape result;
  for (unsigned axis = 0; axis < shape.size(); ++axis) {
    if (!axes.empty() && !llvm::is_contained(reduced, axis))
      result.push_back(shape[axis]);
    else if (keepDims)
      result.push_back(1);
  }
  return result;
}

Expected<Shape> reshapedShape(Dims shape, Dims target) {
  auto refuse = [&] {
    return makeError("cannot reshape " + shapeToString(shape) + " to " + listToString(target));
  };
  if (llvm::count(target, -1) > 1 || llvm::any_of(target, [](int64_t dim) { return dim < -1; }))
    return refuse();
  Shape result = shapeOf(target);
  if (!hasRank(shape))
    return result;
  ANF_TRY(count, multiplyDims(shape));
  if (count == UnknownDim)
    return result;
  int64_t *rest = llvm::find(result, -1);
  if (rest != result.end()) {
    *rest = 1;
    ANF_TRY(others, multiplyDims(result));
    *rest = others == 0 ? 0 : count / others;
  }
  if (countElements(result) != count)
    return refuse();
  return result;
}

Expected<Shape> flattenedShape(Dims shape, int64_t first, int64_t last) {
  if (!hasRank(shape))
    return unknownRank();
  Shape result = shape.empty() ? Shape{1} : shapeOf(shape);
  ANF_TRY(from, resolveAxis(first, result.size()));
  ANF_TRY(to, resolveAxis(last, result.size()));
  if (from > to)
    return makeError("axis " + Twine(first) + " comes after axis " + Twine(last));
  ANF_TRY(merged, multiplyDims(Dims(result).slice(from, to - from + 1)));
  result.erase(result.begin() + from, result.begin() + to);
  result[from] = merged;
  return result;
}

Expected<Shape> squeezedShape(Dims shape, Dims axes) {
  if (!hasRank(shape) || (axes.empty() && llvm::is_contained(shape, UnknownDim)))
    return unknownRank();
  ANF_TRY(squeezed, resolveAxes(axes, std::max<size_t>(shape.size(), 1)));
  Shape result;
  for (unsigned axis = 0; axis < shape.size(); ++axis) {
    bool isChosen = axes.empty() || llvm::is_contained(squeezed, axis);
    // Whether the dimension goes depends on its size, as one that is not 1 stays.
    if (isChosen && shape[axis] == UnknownDim)
      return unknownRank();
    if (!isChosen || shape[axis] != 1)
      result.push_back(shape[axis]);
  }
  return result;
}

Expected<Shape> insertDim(Dims shape, int64_t axis, int64_t size) {
  if (!hasRank(shape))
    return unknownRank();
  ANF_TRY(position, resolveAxis(axis, shape.size() + 1));
  Shape result = shapeOf(shape);
  result.insert(result.begin() + position, size);
  return result;
}

Expected<Shape> transposedShape(Dims shape, Dims permutation) {
  if (hasRank(shape) && shape.size() != permutation.size())
    return makeError(listToString(permutation) + " is no permutation of the axes of " +
                     shapeToString(shape));
  ANF_TRY(result, resolveAxes(permutation, permutation.size()));
  for (int64_t &dim : result)
    dim = hasRank(shape) ? shape[dim] : UnknownDim;
  return result;
}

Expected<Shape> concatenatedShape(ArrayRef<Shape> shapes, int64_t axis) {
  if (shapes.empty())
    return makeError("there are no tensors");
  const Shape *first = llvm::find_if(shapes, hasRank);
  if (first == shapes.end())
    return unknownRank();
  ANF_TRY(along, resolveAxis(axis, first->size()));
  Shape result(first->size(), UnknownDim);
  int64_t total = 0;
  for (const Shape &shape : shapes) {
    Shape rest = hasRank(shape) ? shape : Shape(result.size(), UnknownDim);
    if (rest.size() != result.size())
      return mismatch("differ in rank", *first, shape);
    int64_t size = std::exchange(rest[along], UnknownDim);
    Expected<Shape> merged = mergeShapes(result, rest);
    if (llvm::errorToBool(merged.takeError()))
      return mismatch("differ off axis " + Twine(along), *first, shape);
    result = *merged;
    if (size == UnknownDim || total == UnknownDim)
      total = UnknownDim;
    else if (llvm::AddOverflow(total, size, total))
      return makeError("the size of the result overflows");
  }
  result[along] = total;
  return result;
}

Expected<Shape> tiledShape(Dims shape, Dims multiples) {
  if (llvm::any_of(multiples, [](int64_t count) { return count < 0; }))
    return makeError("cannot repeat " + listToString(multiples) + " times");
  if (!hasRank(shape))
    return unknownRank();
  Shape result(multiples.size() - std::min(multiples.size(), shape.size()), 1);
  llvm::append_range(result, shape);
  for (auto [dim, count] : llvm::zip(llvm::reverse(result), llvm::reverse(multiples))) {
    ANF_TRY(product, multiplyDims({dim, count}));
    dim = product;
  }
  return result;
}

Expected<Shape> paddedShape(Dims shape, Dims padding) {
  auto refuse = [&] {
    return makeError("cannot pad " + shapeToString(shape) + " by " + listToString(padding));
  };
  Shape result = hasRank(shape) ? shapeOf(shape) : Shape(padding.size() / 2, UnknownDim);
  if (padding.size() != 2 * result.size())
    return refuse();
  for (size_t index = 0; index < padding.size(); ++index) {
    int64_t &dim = result[index / 2];
    if (dim != UnknownDim && (llvm::AddOverflow(dim, padding[index], dim) || dim < 0))
      return refuse();
  }
  return result;
}

Expected<Shape> gatheredShape(Dims shape, Dims indices, int64_t axis, int64_t batchDims) {
  if (!hasRank(shape) || !hasRank(indices))
    return unknownRank();
  ANF_TRY(along, resolveAxis(axis, shape.size()));
  if (batchDims < 0 || batchDims > along || static_cast<size_t>(batchDims) > indices.size())
    return makeError("there cannot be " + Twine(batchDims) + " batch dimensions");
  ANF_TRY(result, mergeShapes(shape.take_front(batchDims), indices.take_front(batchDims)));
  llvm::append_range(result, shape.take_front(along).drop_front(batchDims));
  llvm::append_range(result, indices.drop_front(batchDims));
  llvm::append_range(result, shape.drop_front(along + 1));
  return result;
}

Expected<Shape> gatheredNdShape(Dims shape, Dims indices) {
  if (!hasRank(shape) || !hasRank(indices) || (!indices.empty() && indices.back() == UnknownDim))
    return unknownRank();
  if (indices.empty() || static_cast<size_t>(indices.back()) > shape.size())
    return makeError("indices of shape " + shapeToString(indices) + " do not fit " +
                     shapeToString(shape));
  Shape result = shapeOf(indices.drop_back());
  llvm::append_range(result, shape.drop_front(indices.back()));
  return result;
}

Expected<Shape> matMulShape(Dims a, Dims b, bool transposeA, bool transposeB) {
  if (!hasRank(a) || !hasRank(b))
    return unknownRank();
  if (a.size() < 2 || b.size() < 2)
    return mismatch("are not both matrices", a, b);
  Dims left = a.take_back(2);
  Dims right = b.take_back(2);
  if (!mayEqual(left[transposeA ? 0 : 1], right[transposeB ? 1 : 0]))
    return mismatch("cannot be multiplied", a, b);
  ANF_TRY(result, broadcastShapes(a.drop_back(2), b.drop_back(2)));
  result.append({left[transposeA ? 1 : 0], right[transposeB ? 0 : 1]});
  return result;
}

} // namespace anf::ops
