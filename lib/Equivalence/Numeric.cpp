// Evaluates terms with the kernels. Inputs, and operators without a kernel, get random values.
#include "Numeric.h"

#include "Interpreter/Inputs.h"

#include "anf/Ops/Elements.h"
#include "anf/Ops/Kernel.h"

#include <array>
#include <cmath>

namespace anf::eval {

static constexpr unsigned MostSamples = 16;
/// With more than `SmallBytes` in hand, two samples do: each then has many elements.
static constexpr uint64_t SmallBytes = uint64_t(1) << 24;
static constexpr uint64_t MostBytes = uint64_t(1) << 31;
/// Some samples range further, to get past the knees of operators such as Maximum.
static constexpr std::array<unsigned, 4> Spreads = {1, 1, 8, 50};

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

std::optional<Literal> Numeric::runOperator(const Term &term, unsigned sample,
                                            std::optional<unsigned> writtenOperand) {
  std::vector<Literal> operands;
  for (const Term *operand : term.operands)
    operands.push_back(*Samples[sample].lookup(operand));
  OpCall call(*term.node, operands, term.operation->info);
  // The n-th draw of a kind gets the same numbers in both models.
  Random random(Random(Seed + sample, term.operation->id).next(), term.number / 2);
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
std::optional<Literal> Numeric::compute(const Term &term, unsigned sample) {
  if (term.literal)
    return *term.literal;
  if (isMadeUp(term)) {
    // Which draws went into it is not known here, so it must differ from every other term.
    Random random(Seed + sample, term.id);
    return valueOrNone(randomValue(term.type(), random, Spreads[sample % Spreads.size()]));
  }
  std::vector<Literal> operands;
  for (const Term *operand : term.operands) {
    std::optional<Literal> value = Samples[sample].lookup(operand);
    if (!value)
      return std::nullopt;
    operands.push_back(std::move(*value));
  }
  switch (term.kind) {
  case Term::Kind::Weight: {
    // Values such as a variance are not arbitrary, so a weight stays near its own.
    const auto *weight = cast<Weight>(term.origin[term.origin[Before] ? Before : After]);
    std::optional<Tensor> data = valueOrNone(weight->data());
    if (data && VariesWeights && sample > 0 && isFloat(data->dtype()))
      data = disturb(*data, Random(Seed + sample, term.number / 2));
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

std::optional<Literal> Numeric::evaluate(const Term *root, unsigned sample) {
  if (sample == Samples.size())
    Samples.emplace_back();
  Values &values = Samples[sample];
  std::vector<const Term *> pending = {root};
  while (!pending.empty() && Bytes <= MostBytes) {
    const Term *term = pending.back();
    size_t waiting = pending.size();
    if (!values.count(term) && !isMadeUp(*term))
      llvm::copy_if(term->operands, std::back_inserter(pending),
                    [&](const Term *operand) { return !values.count(operand); });
    if (pending.size() > waiting)
      continue;
    pending.pop_back();
    if (values.count(term))
      continue;
    std::optional<Literal> value = compute(*term, sample);
    constexpr uint64_t overhead = 256;
    const Tensor *tensor = value && !term->literal ? value->asTensor() : nullptr;
    Bytes += overhead + (tensor ? tensor->bytes().size() : 0);
    values[term] = std::move(value);
  }
  return values.lookup(root);
}

/// Rounding errors follow the largest element of a sum, not the sum, so the tolerance does too.
static bool areClose(const Tensor &a, const Tensor &b,
                     EquivalenceReport::Rounding *worst = nullptr) {
  if (!isFloat(a.dtype()))
    return a == b;
  std::vector<double> left = readDoubles(a);
  std::vector<double> right = readDoubles(b);
  double largest = 0;
  for (double value : left)
    if (std::isfinite(value))
      largest = std::max(largest, std::abs(value));
  EquivalenceReport::Rounding rounding{.tolerance = dtypeSize(a.dtype()) == 2 ? 2e-2 : 1e-4};
  for (auto [x, y] : llvm::zip(left, right)) {
    if (x == y || (std::isnan(x) && std::isnan(y)))
      continue;
    if (!(std::abs(x - y) <= largest * rounding.tolerance))
      return false;
    rounding.error = std::max(rounding.error, std::abs(x - y) / largest);
  }
  if (worst)
    *worst = std::max(*worst, rounding);
  return true;
}

bool Numeric::compare(const Term *a, const Term *b) {
  std::optional<Tensor> first;
  bool varies = false;
  EquivalenceReport::Rounding worst = Worst;
  for (unsigned sample = 0; sample < (Bytes > SmallBytes ? 2 : MostSamples); ++sample) {
    std::optional<Literal> left = evaluate(a, sample);
    std::optional<Literal> right = evaluate(b, sample);
    if (!left && !right)
      continue;
    if (!left || !right || left->type() != right->type())
      return false;
    std::optional<Tensor> tensor = valueOrNone(toTensor(*left));
    if (!tensor || tensor->dtype() == DType::Bool ||
        !areClose(*tensor, llvm::cantFail(toTensor(*right)), &worst))
      return false;
    if (!first)
      first = tensor;
    varies |= first->shape() != tensor->shape() || !areClose(*first, *tensor);
  }
  if (varies)
    Worst = worst;
  return varies;
}

bool Numeric::agree(const Term *a, const Term *b) {
  auto [verdict, isNew] = Verdicts.try_emplace({a, b});
  if (isNew)
    verdict->second = compare(a, b);
  return verdict->second;
}

} // namespace anf::eval
