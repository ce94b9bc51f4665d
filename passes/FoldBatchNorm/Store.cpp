#include "Store.h"

#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"
#include "anf/Support/MappedFile.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace anf::folding {

static Error checkFinite(bool isFinite) {
  return isFinite ? Error::success() : makeError("the folded weights would not be finite");
}

static Error checkRange(const Tensor &tensor) {
  return checkFinite(
      llvm::all_of(readDoubles(tensor), [](double value) { return std::isfinite(value); }));
}

namespace {

constexpr int64_t PieceLength = 1 << 12;
/// One for each tap of a piece.
using Factors = std::array<double, PieceLength>;

/// The largest magnitudes among the taps of a filter.
struct Largest {
  double before = 0;
  double after = 0;
};

} // namespace

static Error appendScaled(const Tensor &taps, const Factors &factors, Largest &largest,
                          std::string &bytes) {
  std::vector<double> values = readDoubles(taps);
  for (size_t index = 0; index < values.size(); ++index) {
    largest.before = std::max(largest.before, std::abs(values[index]));
    largest.after = std::max(largest.after, std::abs(values[index] *= factors[index]));
  }
  Tensor scaled = tensorOfDoubles(taps.dtype(), taps.shape(), values);
  bytes += scaled.bytes();
  return checkRange(scaled);
}

/// The same for f32, in a loop of a fixed length, which the compiler vectorises.
static Error appendScaledFloats(const Tensor &taps, const Factors &factors, Largest &largest,
                                std::string &bytes) {
  std::array<float, PieceLength> values{};
  std::memcpy(values.data(), taps.bytes().data(), taps.bytes().size());
  // Magnitudes have the order of their bits, in which NaN comes last.
  auto magnitude = [](float value) { return std::bit_cast<int32_t>(value) & INT32_MAX; };
  int32_t before = 0, after = 0;
  for (size_t index = 0; index < values.size(); ++index) {
    before = std::max(before, magnitude(values[index]));
    values[index] = static_cast<float>(values[index] * factors[index]);
    after = std::max(after, magnitude(values[index]));
  }
  // Taps that all became zero must not pass for taps that were.
  if (after == 0)
    return appendScaled(taps, factors, largest, bytes);
  bytes.append(reinterpret_cast<const char *>(values.data()), taps.bytes().size());
  largest.before = std::max<double>(largest.before, std::bit_cast<float>(before));
  largest.after = std::max<double>(largest.after, std::bit_cast<float>(after));
  return checkFinite(std::isfinite(std::bit_cast<float>(after)));
}

/// A piece at a time, since doubles take more room than the filter does.
static Expected<Tensor> scaleFilter(const Plan &plan) {
  const Tensor &filter = plan.filter.data;
  ArrayRef<int64_t> shape = filter.shape();
  int64_t width = dtypeSize(filter.dtype()), total = filter.numElements();
  int64_t inner = *countElements(shape.drop_front(plan.layer.filterAxis + 1));
  int64_t length = shape[plan.layer.filterAxis], perGroup = total / plan.layer.groups;
  auto append = filter.dtype() == DType::F32 ? appendScaledFloats : appendScaled;
  std::string bytes;
  bytes.reserve(filter.bytes().size());
  Factors factors;
  Largest largest;
  PageTrail trail;
  for (int64_t start = 0; start < total; start += PieceLength) {
    int64_t end = std::min(start + PieceLength, total);
    for (int64_t index = start; index < end;) {
      int64_t next = std::min((index / inner + 1) * inner, end);
      std::fill_n(&factors[index - start], next - index,
                  plan.effect.scale[index / perGroup * length + index / inner % length]);
      index = next;
    }
    std::fill(factors.begin() + (end - start), factors.end(), 0);
    StringRef piece = filter.bytes().slice(start * width, end * width);
    ANF_CHECK(append(Tensor(filter.dtype(), end - start, piece, nullptr), factors, largest, bytes));
    trail.passed(piece);
  }
  double least = filter.dtype() == DType::F16 ? 0x1p-12 : 0x1p-100;
  if (largest.after > 0 && largest.after < std::min(least, largest.before))
    return makeError("the folded weights would be too small for their element type");
  return Tensor::fromBytes(filter.dtype(), shape, std::move(bytes));
}

Value *Store::keep(Value *source, const Tensor &data, bool asWeight) {
  Module &module = TheRewriter.module();
  auto *old = dyn_cast_or_null<Weight>(source);
  if (!old || !asWeight)
    return module.createConstant(*module.record(Literal::tensor(data)));
  Weight *weight = module.addWeight((old->key() + ".folded").str(), data);
  if (old->definition().storage == Weight::Storage::External) {
    Weight::Definition definition = weight->definition();
    definition.storage = Weight::Storage::External;
    weight->setDefinition(std::move(definition));
    Unspilled.push_back(weight);
    UnspilledBytes += data.bytes().size();
  }
  return weight;
}

/// A split model may be larger than memory, so its new weights go back to disk.
Error Store::spill() {
  SmallVector<StringRef> pieces;
  for (Weight *weight : Unspilled)
    pieces.push_back(weight->definition().data.bytes());
  ANF_TRY(file, mapTemporaryCopy(pieces));
  StringRef rest = file->getBuffer();
  std::shared_ptr<const void> owner = std::move(file);
  for (Weight *weight : std::exchange(Unspilled, {})) {
    Weight::Definition definition = weight->definition();
    size_t size = definition.data.bytes().size();
    definition.data =
        Tensor(definition.data.dtype(), definition.data.shape(), rest.take_front(size), owner);
    weight->setDefinition(std::move(definition));
    rest = rest.drop_front(size);
  }
  UnspilledBytes = 0;
  return Error::success();
}

Expected<std::pair<Value *, Value *>> Store::filterAndBias(const Plan &plan) {
  constexpr uint64_t mostInMemory = uint64_t{64} << 20;
  if (UnspilledBytes > mostInMemory)
    ANF_CHECK(spill());
  // A new weight would reach another graph only as a capture.
  bool asWeights = plan.layer.node->graph()->isMain();
  DType dtype = plan.filter.data.dtype();
  Tensor shift = tensorOfDoubles(dtype, std::ssize(plan.effect.shift), plan.effect.shift);
  ANF_CHECK(checkRange(shift));

  Value *filter = nullptr, *bias = nullptr;
  if (plan.effect.scales()) {
    // A filter that was converted on its way is known by the node that gives it.
    Value *operand = plan.layer.node->arg(1);
    Value *origin =
        TheRewriter.analysis<ConstantWeights>().sourceOf(operand) ? plan.filter.source : operand;
    Value *&known =
        Filters[{origin, asWeights, plan.layer.filterAxis, plan.layer.groups, plan.effect.scale}];
    if (!known) {
      ANF_TRY(scaled, scaleFilter(plan));
      known = keep(plan.filter.source, scaled, asWeights);
    }
    filter = known;
  }
  if (plan.effect.shifts() || plan.bias) {
    Value *source =
        TheRewriter.analysis<ConstantWeights>().sourceOf(plan.removed.front().operands.front());
    Value *&known = Biases[{source, asWeights, dtype, plan.effect.shift}];
    bias = known = known ? known : keep(source, shift, asWeights);
  }
  return std::pair(filter, bias);
}

SmallVector<Value *> Store::release(ArrayRef<Value *> operands) {
  auto &constants = TheRewriter.analysis<ConstantWeights>();
  SmallVector<Value *> reads;
  for (Value *operand : operands) {
    // Past the Casts and Reshapes of `readStored`.
    while (!constants.sourceOf(operand) && isa<CNode>(operand))
      operand = cast<CNode>(operand)->arg(0);
    OldSources.insert(constants.sourceOf(operand));
    reads.push_back(operand);
  }
  return prerequisites(reads);
}

/// Reading a constant weight is no effect.
SmallVector<Value *> Store::prerequisites(ArrayRef<Value *> operands) {
  SmallVector<Value *> needed;
  for (Value *operand : operands) {
    if (auto load = LoadView::match(operand)) {
      OldLoads.insert(&load->node());
      needed.append({load->reference(), load->state()});
    } else {
      needed.push_back(operand);
    }
  }
  return needed;
}

/// An export has UpdateState wait for every Load, singly or in a tuple, which alone would keep the
/// old weights in the file.
void Store::finish() {
  llvm::DenseMap<CNode *, bool> isWaitList;
  auto waitsOnly = [&](const Use &use) {
    if (!use.user() || use.user()->builtin() != Builtin::MakeTuple)
      return isWaitOf<Builtin::UpdateState>(use);
    auto [entry, isNew] = isWaitList.try_emplace(use.user());
    if (isNew)
      entry->second = llvm::all_of(use.user()->uses(), isWaitOf<Builtin::UpdateState>);
    return entry->second;
  };
  llvm::DenseSet<Value *> unread;
  llvm::SetVector<CNode *> waiters;
  auto drop = [&](CNode &node) {
    unread.insert(&node);
    for (Use &use : node.uses())
      waiters.insert(use.user());
  };
  for (CNode *load : OldLoads)
    if (!load->isErased() && llvm::all_of(load->uses(), waitsOnly))
      drop(*load);
  for (size_t index = 0; index < waiters.size(); ++index) {
    CNode &waiter = *waiters[index];
    if (waiter.isErased())
      continue;
    SmallVector<Value *> kept, dropped;
    for (Value *arg : waiter.args())
      (unread.contains(arg) ? dropped : kept).push_back(arg);
    if (kept.empty()) {
      drop(waiter);
      continue;
    }
    TheRewriter.insertBefore(waiter);
    Value *rest = kept.front();
    if (kept.size() > 1)
      rest = waiter.builtin() == Builtin::MakeTuple
                 ? TheRewriter.makeTuple(kept)
                 : TheRewriter.apply(waiter.callee(), kept, waiter.type());
    TheRewriter.replace(waiter, rest, prerequisites(dropped));
  }
  auto wasFolded = [&](Weight &weight) { return OldSources.contains(&weight); };
  TheRewriter.count("weights removed", TheRewriter.module().eraseUnusedWeights(wasFolded));
}

} // namespace anf::folding
