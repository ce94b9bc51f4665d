// Runs the machine on real tensors, with the kernels of the operator table.
#include "Machine.h"
#include "Print.h"
#include "Seeds.h"

#include "anf/IR/Views.h"
#include "anf/Interpreter/Interpreter.h"
#include "anf/Ops/Elements.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/DenseMap.h"

#include <chrono>
#include <numeric>
#include <set>

namespace anf::eval {
namespace {

class Concrete final : public Domain {
public:
  Concrete(const Module &module, const RunOptions &options, raw_ostream &output)
      : TheModule(module), Options(options), Output(output) {}

  Datum constant(const Literal &literal) override { return {literal}; }
  const Literal *literalOf(const Datum &value) override { return &value.literal; }

  Expected<Datum> weight(const Weight &weight) override {
    ANF_TRY(data, weight.data());
    return Datum{Literal::tensor(std::move(data))};
  }

  Datum sequence(bool isList, ArrayRef<Datum> elements) override {
    std::vector<Literal> literals = literalsOf(elements);
    return {isList ? Literal::list(std::move(literals)) : Literal::tuple(std::move(literals))};
  }

  std::optional<Layout> layoutOf(const Datum &value) override {
    if (!value.literal.isSequence())
      return std::nullopt;
    return Layout{value.literal.kind() == Literal::Kind::List, value.literal.elements().size()};
  }

  Datum element(const Datum &sequence, int64_t position) override {
    return {sequence.literal.elements()[position]};
  }

  Error apply(Application &application) override;
  Expected<Datum> writeThrough(const View &view, const Datum &before, const Datum &after) override;

private:
  static std::vector<Literal> literalsOf(ArrayRef<Datum> values) {
    std::vector<Literal> literals;
    literals.reserve(values.size());
    for (const Datum &value : values)
      literals.push_back(value.literal);
    return literals;
  }
  Random &generatorOf(const CNode &site, const OpCall &call);

  const Module &TheModule;
  const RunOptions &Options;
  raw_ostream &Output;
  llvm::DenseMap<const CNode *, Random> Generators;
  /// Numbers the random nodes in the module's order, which no schedule changes.
  llvm::DenseMap<const CNode *, uint64_t> Streams;
};

} // namespace

Random &Concrete::generatorOf(const CNode &site, const OpCall &call) {
  auto [entry, isNew] = Generators.try_emplace(&site);
  if (!isNew)
    return entry->second;
  if (std::optional<uint64_t> seed = seedOf(call))
    return entry->second = Random(*seed);
  if (Streams.empty())
    for (Graph &graph : TheModule.graphs())
      for (CNode &node : graph.nodes())
        if (node.primitive() && operatorEffects(node).has(Effects::Random))
          Streams.try_emplace(&node, Streams.size());
  return entry->second =
             Random(Options.seed, Streams.try_emplace(&site, Streams.size()).first->second);
}

Error Concrete::apply(Application &application) {
  const Operator &op = application.op;
  if (application.effects.has(Effects::IO) && stripSignaturePrefix(op.node->opName()) == "Print") {
    for (const Datum &operand : application.operands) {
      printOperand(operand.literal, Output);
      Output << '\n';
    }
    application.result = {Literal::tensor(tensorOfIntegers(DType::I32, {1}, {1}))};
    return Error::success();
  }
  if (!op.info || !op.info->kernel) {
    std::string others;
    for (const std::string &name : operatorsWithoutKernel(TheModule))
      if (name != op.node->opName())
        others += (others.empty() ? "; nor has " : ", ") + quote(name);
    return makeError("operator " + quote(op.node->opName()) + " has no kernel" + others);
  }

  std::vector<Literal> operands = literalsOf(application.operands);
  OpCall call(*op.node, operands, op.info);
  Random *generator = op.effects.has(Effects::Random) ? &generatorOf(*op.site, call) : nullptr;
  auto draw = [&] { return generator->next(); };
  if (generator)
    call.setRandomSource(draw);
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Options.afterKernel ? Clock::now() : Clock::time_point();
  ANF_CHECK(runKernel(call).moveInto(application.result.literal));
  if (Options.afterKernel)
    Options.afterKernel(*op.node, std::chrono::duration<double>(Clock::now() - start).count());
  for (const OpCall::Write &write : call.writes())
    application.writes.push_back({write.operand, {Literal::tensor(write.value)}});
  return Error::success();
}

/// Taking the same view of a tensor of positions shows where each element lives.
Expected<Datum> Concrete::writeThrough(const View &view, const Datum &, const Datum &after) {
  const Tensor *source = view.operands.front().literal.asTensor();
  const Tensor *written = after.literal.asTensor();
  if (!source || !written || source->dtype() != written->dtype())
    return makeError("it writes through a view that changes the element type");
  std::vector<int64_t> positions(source->numElements());
  std::iota(positions.begin(), positions.end(), 0);
  SmallVector<Datum, 2> operands = view.operands;
  operands.front() = {Literal::tensor(tensorOfIntegers(DType::I64, source->shape(), positions))};
  Application viewing{*view.op, operands};
  ANF_CHECK(apply(viewing));
  Datum viewed = view.part ? element(viewing.result, int64_t(*view.part)) : viewing.result;

  std::string bytes = source->bytes().str();
  size_t size = dtypeSize(source->dtype());
  const char *next = written->bytes().data();
  for (int64_t position : readIntegers(*viewed.literal.asTensor())) {
    std::memcpy(&bytes[position * size], next, size);
    next += size;
  }
  return Datum{Literal::tensor(Tensor::fromBytes(source->dtype(), source->shape(), bytes))};
}

} // namespace anf::eval

namespace anf {

std::vector<std::string> operatorsWithoutKernel(const Module &module) {
  std::set<std::string> names;
  for (Graph &graph : module.graphs())
    for (CNode &node : graph.nodes()) {
      StringRef name = stripSignaturePrefix(node.opName());
      const OpInfo *info = findOp(node);
      if (node.primitive() && node.builtin() == Builtin::None && !(info && info->kernel) &&
          name != "Print" && !startsWith(name, "ListInplace"))
        names.insert(node.opName().str());
    }
  return {names.begin(), names.end()};
}

Expected<RunResult> run(const Module &module, ArrayRef<Literal> args, const RunOptions &options) {
  if (module.info().littleEndian == false)
    return makeError("the model is big-endian, so its tensors cannot be read");
  size_t numInputs = modelInputs(module).size();
  if (args.size() != numInputs)
    return makeError("the model takes " + Twine(numInputs) +
                     (numInputs == 1 ? " input" : " inputs") + ", but was given " +
                     Twine(args.size()));
  std::vector<eval::Datum> values;
  for (const Parameter *parameter : module.main().parameters()) {
    if (isMonad(parameter)) {
      bool isIO = parameter->type().kind() == Type::Kind::IOMonad;
      values.push_back({isIO ? Literal::ioMonad() : Literal::uMonad()});
    } else {
      values.push_back({args.front()});
      args = args.drop_front();
    }
  }

  RunResult result;
  llvm::raw_string_ostream printed(result.printed);
  eval::Concrete domain(module, options, options.printTo ? *options.printTo : printed);
  eval::Program program(module, options.scheduleSeed);
  eval::Machine machine(module, domain);
  ANF_TRY(value, machine.run(program, values,
                             {.maxSteps = options.maxSteps, .maxCallDepth = options.maxCallDepth}));

  result.value = value.literal;
  result.steps = machine.steps();
  for (const Parameter *input : modelInputs(module)) {
    const eval::Datum *written = machine.writtenArgument(input->index());
    result.inputs.push_back((written ? *written : values[input->index()]).literal);
  }
  for (const Weight *weight : module.weights()) {
    Expected<Tensor> initial = weight->data();
    if (llvm::errorToBool(initial.takeError()))
      continue;
    const eval::Datum *written = machine.writtenValue(*weight);
    result.weights.push_back(
        {weight->key().str(), written ? *written->literal.asTensor() : *initial});
  }
  return result;
}

} // namespace anf
