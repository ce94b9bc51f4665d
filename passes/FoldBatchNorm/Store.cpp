#include "Store.h"

#include "anf/IR/Views.h"
#include "anf/Ops/Elements.h"
#include "anf/Support/MappedFile.h"

#include <cmath>

namespace anf::folding {

static Error checkRange(const Tensor &tensor) {
  bool isFinite =
      llvm::all_of(readDoubles(tensor), [](double value) { return std::isfinite(value); });
  return isFinite ? Error::success() : makeError("the folded weights would not be finite");
}

/// A piece at a time, since doubles take more room than the filter does.
static Expected<Tensor> scaleFilter(const Plan &plan) {
  constexpr int64_t pieceLength = 1 << 14;
  const Tensor &filter = plan.filter.data;
  ArrayRef<int64_t> shape = filter.shape();
  int64_t width = dtypeSize(filter.dtype()), total = filter.numElements();
  int64_t inner = *countElements(shape.drop_front(plan.layer.filterAxis + 1));
  int64_t length = shape[plan.layer.filterAxis], perGroup = total / plan.layer.groups;

  std::string bytes;
  bytes.reserve(filter.bytes().size());
  double largestBefore = 0, largestAfter = 0;
  PageTrail trail;
  for (int64_t start = 0; start < total; start += pieceLength) {
    int64_t count = std::min(pieceLength, total - start);
    StringRef piece = filter.bytes().substr(start * width, count * width);
    std::vector<double> taps = readDoubles(Tensor(filter.dtype(), count, piece, nullptr));
    for (int64_t index = start; index < start + count;) {
      double factor = plan.effect.scale[index / perGroup * length + index / inner % length];
      for (int64_t end = std::min((index / inner + 1) * inner, start + count); index < end;
           ++index) {
        largestBefore = std::max(largestBefore, std::abs(taps[index - start]));
        largestAfter = std::max(largestAfter, std::abs(taps[index - start] *= factor));
      }
    }
    Tensor scaled = tensorOfDoubles(filter.dtype(), count, taps);
    ANF_CHECK(checkRange(scaled));
    bytes += scaled.bytes();
    trail.passed(piece);
  }
  double least = filter.dtype() == DType::F16 ? 0x1p-12 : 0x1p-100;
  if (largestAfter > 0 && largestAfter < std::min(least, largestBefore))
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
