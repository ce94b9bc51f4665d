// Evaluates terms with the kernels. Inputs, and operators without a kernel, get random values.
#include "Numeric.h"

#include "Interpreter/Inputs.h"

#include "anf/Interpreter/Interpreter.h"
#include "anf/Ops/Elements.h"
#include "anf/Ops/Kernel.h"

#include "llvm/ADT/StringSet.h"
#include <array>
#include <cmath>

namespace anf::eval {

static constexpr unsigned MostSamples = 16;
/// With more than `SmallBytes` in hand, two samples do: each then has many elements.
static constexpr uint64_t SmallBytes = uint64_t(1) << 24;
static constexpr uint64_t MostBytes = uint64_t(1) << 31;
/// Some samples range further, to get past the knees of operators such as Maximum.
static constexpr std::array<double, 4> Spreads = {1, 1, 8, 50};
/// Nothing is known of the values at a cut, so they range further yet, and to both sides.
static constexpr std::array<double, 8> CutScales = {1, 50, 1e-4, 1e6, 1, 8, 1e-10, 1e3};
/// A region that gives this many elements gets few samples.
static constexpr int64_t ManyElements = 1024;

template <typename T> static std::optional<T> valueOrNone(Expected<T> value) {
  return llvm::errorToBool(value.takeError()) ? std::nullopt : std::optional<T>(std::move(*value));
}

static bool hasKernel(const Term &term) {
  return term.operation && term.operation->info && term.operation->info->kernel;
}

/// Whether the term gets a random value of its type, whatever its operands are.
static bool isMadeUp(const Term &term) {
  switch (term.kind) {
  case Term::Kind::Constant:
  case Term::Kind::Weight:
  case Term::Kind::Tuple:
  case Term::Kind::List:
  case Term::Kind::Item:
    return false;
  case Term::Kind::Apply:
  case Term::Kind::Draw:
    return !hasKernel(term);
  case Term::Kind::Written:
    return !hasKernel(*term.operands.front());
  default:
    return true;
  }
}

std::optional<Literal> Numeric::runOperator(const Term &term, const Sample &sample,
                                            std::optional<unsigned> writtenOperand) const {
  std::vector<Literal> operands;
  for (const Term *operand : term.operands)
    operands.push_back(*sample.values.lookup(operand));
  OpCall call(*term.node, operands, term.operation->info);
  // The n-th draw of a kind gets the same numbers in both models.
  Random random(Random(Seed + sample.number, term.operation->id).next(), term.number / 2);
  auto draw = [&] { return random.next(); };
  call.setRandomSource(draw);
  std::optional<Literal> result = valueOrNone(runKernel(call));
  if (!result || !writtenOperand)
    return result;
  for (const OpCall::Write &write : call.writes())
    if (write.operand == *writtenOperand)
      return Literal::tensor(write.value);
  return operands[*writtenOperand];
}

/// Keeps each element's sign, and roughly its size.
static Tensor disturb(const Tensor &tensor, Random random) {
  std::vector<double> values = readDoubles(tensor);
  for (double &value : values)
    value = value == 0 ? random.fraction() / 16 : value * (0.5 + random.fraction());
  return tensorOfDoubles(tensor.dtype(), tensor.shape(), values);
}

/// The operands have been evaluated.
std::optional<Literal> Numeric::compute(const Term &term, const Sample &sample) const {
  if (term.literal)
    return *term.literal;
  if (isMadeUp(term)) {
    // Which draws went into it is not known here, so it must differ from every other term.
    Random random(Seed + sample.number, term.id);
    return valueOrNone(randomValue(term.type(), random, Spreads[sample.number % Spreads.size()]));
  }
  std::vector<Literal> operands;
  for (const Term *operand : term.operands) {
    std::optional<Literal> value = sample.values.lookup(operand);
    if (!value)
      return std::nullopt;
    operands.push_back(std::move(*value));
  }
  switch (term.kind) {
  case Term::Kind::Weight: {
    // Values such as a variance are not arbitrary, so a weight stays near its own.
    const auto *weight = cast<Weight>(term.origin[term.origin[Before] ? Before : After]);
    std::optional<Tensor> data = valueOrNone(weight->data());
    if (data && VariesWeights && sample.number > 0 && isFloat(data->dtype()))
      data = disturb(*data, Random(Seed + sample.number, term.number / 2));
    return data ? std::optional(Literal::tensor(*data)) : std::nullopt;
  }
  case Term::Kind::Tuple:
    return Literal::tuple(std::move(operands));
  case Term::Kind::List:
    return Literal::list(std::move(operands));
  case Term::Kind::Item: {
    ArrayRef<Literal> elements = operands.front().elements();
    size_t position = term.number < 0 ? elements.size() + term.number : term.number;
    return position < elements.size() ? std::optional(elements[position]) : std::nullopt;
  }
  case Term::Kind::Written:
    return runOperator(*term.operands.front(), sample, static_cast<unsigned>(term.number));
  default:
    return runOperator(term, sample, std::nullopt);
  }
}

std::optional<Literal> Numeric::evaluate(const Term *root, Sample &sample, uint64_t mostBytes) {
  std::vector<const Term *> pending = {root};
  while (!pending.empty() && sample.bytes <= mostBytes) {
    const Term *term = pending.back();
    size_t waiting = pending.size();
    if (!sample.values.count(term) && !isMadeUp(*term))
      llvm::copy_if(term->operands, std::back_inserter(pending),
                    [&](const Term *operand) { return !sample.values.count(operand); });
    if (pending.size() > waiting)
      continue;
    pending.pop_back();
    if (sample.values.count(term))
      continue;
    std::optional<Literal> value = compute(*term, sample);
    constexpr uint64_t overhead = 256;
    const Tensor *tensor = value && !term->literal ? value->asTensor() : nullptr;
    sample.bytes += overhead + (tensor ? tensor->bytes().size() : 0);
    sample.values[term] = std::move(value);
    Evaluated.insert(term);
  }
  return sample.values.lookup(root);
}

Numeric::Sample Numeric::drawCuts(const Region &region, unsigned number) const {
  Sample sample(number);
  for (auto [before, after] : region.cuts) {
    Random random(Seed + number, before->id);
    sample.values[before] =
        valueOrNone(randomValue(typeOf(*before), random, CutScales[number % CutScales.size()]));
    sample.values[after] = sample.values.lookup(before);
  }
  return sample;
}

/// Whether the region only adds, multiplies and moves what varies. One sample then shows it whole.
static bool isPolynomial(const Region &region) {
  static const llvm::StringSet<> names = {"Add",
                                          "BatchMatMul",
                                          "BatchNorm",
                                          "BatchNormExt",
                                          "BiasAdd",
                                          "Conv2D",
                                          "Conv2DBackpropInput",
                                          "Conv2DExt",
                                          "Conv2DTranspose",
                                          "Conv3D",
                                          "Dense",
                                          "MatMul",
                                          "Mul",
                                          "Neg",
                                          "Reshape",
                                          "Sub",
                                          "Transpose"};
  llvm::DenseSet<const Term *> seen;
  for (auto [before, after] : region.cuts)
    for (const Term *end : {before, after})
      seen.insert(end);
  SmallVector<const Term *> pending = {region.roots.before, region.roots.after};
  while (!pending.empty()) {
    const Term *term = pending.pop_back_val();
    if (!term->varies || !seen.insert(term).second)
      continue;
    if (term->kind == Term::Kind::Apply
            ? !hasKernel(*term) || !names.contains(term->operation->info->name)
            : term->kind != Term::Kind::Item && term->kind != Term::Kind::Input)
      return false;
    llvm::append_range(pending, term->operands);
  }
  return true;
}

/// Rounding errors follow the largest element of a sum, not the sum, so the tolerance does too.
static Numeric::Verdict compareTensors(const Tensor &a, const Tensor &b,
                                       EquivalenceReport::Rounding *worst = nullptr) {
  using enum Numeric::Verdict;
  if (!isFloat(a.dtype()))
    return a == b ? Agree : Differ;
  Distance distance = measureDistance(a, b);
  EquivalenceReport::Rounding rounding{distance.ofLargest(),
                                       dtypeSize(a.dtype()) == 2 ? 2e-2 : 1e-4};
  if (rounding.error > rounding.tolerance)
    return distance.totalGap <= 0.05 * distance.total ? NearMiss : Differ;
  if (worst)
    *worst = std::max(*worst, rounding);
  return Agree;
}

Numeric::Verdict Numeric::judge(const Region &region) {
  bool isSimple = isPolynomial(region), varies = false;
  std::optional<Tensor> first;
  EquivalenceReport::Rounding worst = Worst;
  unsigned numSamples = MostSamples;
  for (unsigned number = 0; number < numSamples; ++number) {
    bool isWhole = region.cuts.empty();
    if (isWhole && number == Whole.size())
      Whole.emplace_back(number);
    Sample ofCuts = drawCuts(region, number);
    Sample &sample = isWhole ? Whole[number] : ofCuts;
    uint64_t ofOthers = isWhole ? WholeBytes - sample.bytes : 0;
    uint64_t mostBytes = MostBytes - std::min(ofOthers, MostBytes);
    std::optional<Literal> left = evaluate(region.roots.before, sample, mostBytes);
    std::optional<Literal> right = evaluate(region.roots.after, sample, mostBytes);
    if (isWhole && (WholeBytes = ofOthers + sample.bytes) > SmallBytes)
      numSamples = 2;
    if (!left && !right)
      continue;
    if (!left || !right || left->type() != right->type())
      return Verdict::Differ;
    std::optional<Tensor> tensor = valueOrNone(toTensor(*left));
    if (!tensor || tensor->dtype() == DType::Bool)
      return Verdict::Differ;
    if (Verdict verdict = compareTensors(*tensor, llvm::cantFail(toTensor(*right)), &worst);
        verdict != Verdict::Agree)
      return verdict;
    if (!first)
      first = tensor;
    varies = varies || isSimple || first->shape() != tensor->shape() ||
             compareTensors(*first, *tensor) != Verdict::Agree;
    if (tensor->numElements() >= ManyElements)
      numSamples = std::min(numSamples, !isSimple ? 4U : VariesWeights ? 2U : 1U);
  }
  if (!varies)
    return Verdict::Differ;
  Worst = worst;
  return Verdict::Agree;
}

Numeric::Verdict Numeric::compare(const Region &region) {
  std::vector<uint32_t> key = {region.roots.before->id, region.roots.after->id};
  for (auto [before, after] : region.cuts)
    key.insert(key.end(), {before->id, after->id});
  auto [verdict, isNew] = Verdicts.try_emplace(std::move(key));
  if (isNew)
    verdict->second = judge(region);
  return verdict->second;
}

} // namespace anf::eval
