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
/// Nothing is known of the values at a cut, so they range further yet, and to both sides. In a
/// polynomial, the first three bring out the highest terms and the lowest.
static constexpr std::array<double, 8> CutScales = {1, 1e6, 1e-10, 50, 1e-4, 8, 1e3, 1};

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

std::optional<std::vector<Literal>> Numeric::Sample::operandsOf(const Term &term) const {
  std::vector<Literal> operands;
  for (const Term *operand : term.operands) {
    std::optional<Literal> value = values.lookup(operand);
    if (!value)
      return std::nullopt;
    operands.push_back(std::move(*value));
  }
  return operands;
}

std::optional<Literal> Numeric::runOperator(const Term &term, const Sample &sample,
                                            std::optional<unsigned> writtenOperand) const {
  std::optional<std::vector<Literal>> operands = sample.operandsOf(term);
  if (!operands)
    return std::nullopt;
  OpCall call(*term.node, *operands, term.operation->info);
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
  return (*operands)[*writtenOperand];
}

/// Keeps each element's sign, and roughly its size.
static Tensor disturb(const Tensor &tensor, Random random) {
  std::vector<double> values = readDoubles(tensor);
  for (double &value : values)
    value = value == 0 ? random.fraction() / 16 : value * (0.5 + random.fraction());
  return tensorOfDoubles(tensor.dtype(), tensor.shape(), values);
}

/// Unknown sizes change with the sample, so that a value which follows them is seen to vary. At
/// first they are all alike, which suits most models.
static Type sizedFor(const Type &type, unsigned sample) {
  Shape shape(type.shape().begin(), type.shape().end());
  for (unsigned axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] == UnknownDim)
      shape[axis] = 2 + (sample + (sample < 4 ? 0 : axis)) % 3;
  return type.isTensor() ? Type::tensor(type.dtype(), shape) : type;
}

/// The operands have been evaluated.
std::optional<Literal> Numeric::compute(const Term &term, const Sample &sample) const {
  if (term.literal)
    return *term.literal;
  if (isMadeUp(term)) {
    // Which draws went into it is not known here, so it must differ from every other term.
    Random random(Seed + sample.number, term.id);
    return valueOrNone(
        randomValue(sample.hasCuts ? term.type() : sizedFor(term.type(), sample.number), random,
                    Spreads[sample.number % Spreads.size()]));
  }
  std::optional<std::vector<Literal>> operands = sample.operandsOf(term);
  if (!operands)
    return std::nullopt;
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
    return Literal::tuple(std::move(*operands));
  case Term::Kind::List:
    return Literal::list(std::move(*operands));
  case Term::Kind::Item: {
    ArrayRef<Literal> elements = operands->front().elements();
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

/// Whether the region only adds, multiplies and moves what varies, so that it has no knees.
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

/// Mixed precision widens a layer's result just before the norm that is folded into it. Halves
/// further back than that excuse nothing.
static bool passesThroughHalves(const Region &region, const Term *TermPair::*side) {
  constexpr unsigned mostSteps = 6;
  const Term *term = region.roots.*side;
  for (unsigned step = 0; step < mostSteps && !term->operands.empty(); ++step) {
    if (llvm::any_of(region.cuts, [&](TermPair cut) { return cut.*side == term; }))
      break;
    if (Type type = typeOf(*term);
        step > 0 && type.isTensor() && isFloat(type.dtype()) && dtypeSize(type.dtype()) == 2)
      return true;
    const auto *varying =
        llvm::find_if(term->operands, [](const Term *operand) { return operand->varies; });
    if (varying == term->operands.end())
      break;
    term = *varying;
  }
  return false;
}

/// Rounding errors follow the largest element of a sum, not the sum, so the tolerance does too.
static Numeric::Verdict compareTensors(const Tensor &a, const Tensor &b, bool hasHalves,
                                       EquivalenceReport::Rounding *worst = nullptr) {
  using enum Numeric::Verdict;
  if (!isFloat(a.dtype()))
    return a == b ? Agree : Differ;
  Distance distance = measureDistance(a, b);
  EquivalenceReport::Rounding rounding{distance.ofLargest(),
                                       hasHalves || dtypeSize(a.dtype()) == 2 ? 2e-2 : 1e-4};
  if (rounding.error > rounding.tolerance)
    return distance.totalGap <= 0.05 * distance.total ? NearMiss : Differ;
  if (worst)
    *worst = std::max(*worst, rounding);
  return Agree;
}

/// Each plane of an image is a set of sums of its own, so a faint one gets a tolerance to match.
static bool havePlanesAlike(const Tensor &a, const Tensor &b) {
  constexpr int64_t leastElements = 16;
  constexpr double ofPlane = 1e-4, ofWhole = 2e-6;
  int64_t count = a.shape().size() < 4 ? 0 : *countElements(a.shape().drop_front(2));
  if (a.dtype() != DType::F32 || count < leastElements)
    return true;
  double largest = 0, largestStray = 0;
  for (size_t size = count * sizeof(float), start = 0; start < a.bytes().size(); start += size) {
    auto planeOf = [&](const Tensor &image) {
      return Tensor(DType::F32, count, image.bytes().substr(start, size), nullptr);
    };
    Distance distance = measureDistance(planeOf(a), planeOf(b));
    largest = std::max(largest, distance.largest);
    if (distance.ofLargest() > ofPlane)
      largestStray = std::max(largestStray, distance.largestGap);
  }
  return largestStray <= ofWhole * largest;
}

/// What the samples of one region have shown so far.
struct Numeric::Evidence {
  EquivalenceReport::Rounding worst;
  bool isPolynomial;
  /// Whether both models compute their results by way of 16-bit floats.
  bool hasHalves;
  bool onlyMoves;
  std::optional<Tensor> first = std::nullopt;
  bool varies = false;
};

/// None if neither root has a value.
std::optional<Numeric::Verdict> Numeric::trySample(TermPair roots, Sample &sample,
                                                   uint64_t mostBytes, Evidence &evidence) {
  std::optional<Literal> left = evaluate(roots.before, sample, mostBytes);
  std::optional<Literal> right = evaluate(roots.after, sample, mostBytes);
  if (!left && !right)
    return std::nullopt;
  if (!left || !right || left->type() != right->type())
    return Verdict::Differ;
  std::optional<Tensor> tensor = valueOrNone(toTensor(*left));
  if (!tensor || (tensor->dtype() == DType::Bool && !evidence.onlyMoves))
    return Verdict::Differ;
  Tensor other = llvm::cantFail(toTensor(*right));
  Verdict verdict = compareTensors(*tensor, other, evidence.hasHalves, &evidence.worst);
  if (verdict != Verdict::Agree)
    return verdict;
  if (evidence.isPolynomial && !evidence.hasHalves && !havePlanesAlike(*tensor, other))
    return Verdict::NearMiss;
  if (!evidence.first)
    evidence.first = tensor;
  evidence.varies = evidence.varies || evidence.isPolynomial || evidence.onlyMoves ||
                    evidence.first->shape() != tensor->shape() ||
                    compareTensors(*evidence.first, *tensor, evidence.hasHalves) != Verdict::Agree;
  return verdict;
}

Numeric::Verdict Numeric::tryWhole(TermPair roots, Evidence &evidence) {
  for (unsigned number = 0; number < (WholeBytes > SmallBytes ? 2 : MostSamples); ++number) {
    Sample &sample = number == Whole.size() ? Whole.emplace_back(number) : Whole[number];
    uint64_t ofOthers = WholeBytes - sample.bytes;
    std::optional<Verdict> verdict =
        trySample(roots, sample, MostBytes - std::min(ofOthers, MostBytes), evidence);
    WholeBytes = ofOthers + sample.bytes;
    if (verdict.value_or(Verdict::Agree) != Verdict::Agree)
      return *verdict;
  }
  return Verdict::Agree;
}

/// With a smaller image, or fewer rows. Channels stay, since weights have to match them.
static Type miniatureOf(const Type &type) {
  Shape shape(type.shape().begin(), type.shape().end());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape.size() > 3 ? axis != 1 : axis + 1 != shape.size())
      shape[axis] = std::min<int64_t>(shape[axis], 3);
  return Type::tensor(type.dtype(), shape);
}

Numeric::Verdict Numeric::tryCuts(const Region &region, Evidence &evidence) {
  // First all cuts have one scale. Then each in turn dwarfs the others.
  unsigned numAlike = evidence.isPolynomial ? 3 : CutScales.size();
  size_t numSamples = numAlike + (region.cuts.size() > 1 ? region.cuts.size() : 0);
  auto run = [&](unsigned number, bool inMiniature, Evidence &found) {
    Sample sample(number);
    sample.hasCuts = true;
    for (size_t index = 0; index < region.cuts.size(); ++index) {
      auto [before, after] = region.cuts[index];
      double scale = CutScales[number < numAlike ? number : number - numAlike == index ? 1 : 2];
      // Beyond these, a half overflows or loses its digits.
      if (evidence.hasHalves)
        scale = std::clamp(scale, 0.1, 8.0);
      Random random(Seed + number, before->id);
      std::optional<Literal> value = valueOrNone(
          randomValue(inMiniature ? miniatureOf(typeOf(*before)) : typeOf(*before), random, scale));
      sample.values[before] = value;
      sample.values[after] = value;
    }
    return trySample(region.roots, sample, MostBytes, found);
  };
  for (unsigned number = 0; number < numSamples; ++number) {
    // Once the first sample has tried a polynomial's shapes, the others only need to try its terms.
    if (Evidence aside = evidence;
        evidence.isPolynomial && evidence.first && run(number, true, aside) == Verdict::Agree)
      continue;
    if (Verdict verdict = run(number, false, evidence).value_or(Verdict::Agree);
        verdict != Verdict::Agree)
      return verdict;
  }
  return Verdict::Agree;
}

Numeric::Verdict Numeric::compare(const Region &region) {
  std::vector<uint32_t> key = {region.onlyMoves, region.roots.before->id, region.roots.after->id};
  for (auto [before, after] : region.cuts)
    key.insert(key.end(), {before->id, after->id});
  auto [verdict, isNew] = Verdicts.try_emplace(std::move(key));
  if (!isNew)
    return verdict->second;
  Evidence evidence{Worst, region.roots.before->varies && isPolynomial(region),
                    passesThroughHalves(region, &TermPair::before) &&
                        passesThroughHalves(region, &TermPair::after),
                    region.onlyMoves};
  Verdict found =
      region.cuts.empty() ? tryWhole(region.roots, evidence) : tryCuts(region, evidence);
  if (found == Verdict::Agree && !evidence.varies)
    found = region.roots.before->literal && region.roots.after->literal ? Verdict::NearMiss
                                                                        : Verdict::Differ;
  if (found == Verdict::Agree)
    Worst = evidence.worst;
  return verdict->second = found;
}

} // namespace anf::eval
