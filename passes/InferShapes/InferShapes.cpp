// infer-shapes: work out the type and shape of every value from those of the inputs.
//   graph @main(%x: f32[?,3]) { %y = Neg(%x) }  =>  graph @main(%x: f32[4,3]) { ... : f32[4,3] }
// with batch=4. A graph that would serve two signatures is copied.
#include "anf/Ops/Shapes.h"
#include "anf/Pass/ModelInputs.h"
#include "anf/Pass/PassRegistry.h"
#include "anf/Support/Escape.h"
#include "anf/Transforms/Types.h"

#include "BakedSizes.h"
#include "Batch.h"
#include "llvm/ADT/StringExtras.h"

namespace anf {

/// Such as `f32[2,?]`, `f32` or `[*]`. Without an element type, that of `recorded` stays.
static Expected<Type> parseInputType(StringRef text, const Type &recorded) {
  StringRef name = text.take_until([](char c) { return c == '['; });
  StringRef dims = text.drop_front(name.size());
  std::optional<DType> dtype = parseDType(name);
  bool isValid = !text.empty() && (dtype || name.empty()) &&
                 (dims.empty() || (dims.consume_front("[") && dims.consume_back("]")));
  Shape shape;
  if (dims == "*")
    shape = {UnknownRank};
  else if (!dims.empty())
    for (StringRef dim : llvm::split(dims, ',')) {
      int64_t &size = shape.emplace_back(UnknownDim);
      isValid &= dim.trim() == "?" || (!dim.trim().getAsInteger(10, size) && size >= 0);
    }
  if (!isValid)
    return makeError(quote(text) + " is not a type such as f32[4,?] or [4,3]");
  if (!dtype && !recorded.isTensor())
    return makeError(quote(text) + " needs an element type, since the input records none");
  return Type::tensor(dtype ? *dtype : recorded.dtype(), shape);
}

/// Sets `hasBatch` if the type has a first dimension that is, or may be, of this size.
static Type withBatchSize(const Type &type, int64_t size, bool &hasBatch) {
  if (type.isSequence() && !type.hasDynamicLength()) {
    std::vector<Type> elements;
    for (const Type &element : type.elements())
      elements.push_back(withBatchSize(element, size, hasBatch));
    return type.kind() == Type::Kind::List ? Type::list(elements) : Type::tuple(elements);
  }
  Shape shape(type.shape().begin(), type.shape().end());
  if (shape.empty() || (shape[0] != UnknownDim && shape[0] != size))
    return type;
  hasBatch = true;
  return std::exchange(shape[0], size) == size ? type : Type::tensor(type.dtype(), shape);
}

static Error setBatchSize(const Module &module, int64_t size, std::vector<Type> &types) {
  bool hasBatch = false;
  for (Parameter *input : module.main().parameters())
    if (Type type = withBatchSize(input->type(), size, hasBatch); type != input->type())
      types[input->index()] = type;
  if (hasBatch)
    return Error::success();

  // In a static export, the batch is the first dimension of the first input that has one.
  std::optional<int64_t> old;
  for (Parameter *input : module.main().parameters()) {
    Shape shape = ops::shapeOf(input->type().shape());
    if (shape.empty() || shape[0] < 0 || shape[0] != old.value_or(shape[0]))
      continue;
    old = std::exchange(shape[0], size);
    types[input->index()] = Type::tensor(input->type().dtype(), shape);
  }
  return old ? Error::success()
             : makeError("no input has a first dimension; use input=NAME:[SHAPE]");
}

static Error mendAndCheckSizes(Rewriter &rewriter, const InferenceOptions &options) {
  const Module &module = rewriter.module();
  std::optional<TracedNodes> traced = releaseBatchSize(rewriter, options);
  if (!traced)
    return checkForBakedSizes(module, options);
  // An unknown size agrees with anything, so a dynamic batch is tried at a known one too.
  InferenceOptions known = options;
  for (auto [input, type] : llvm::zip(module.main().parameters(), known.inputs)) {
    if (Shape shape = ops::shapeOf(type.shape());
        !shape.empty() && shape[0] == UnknownDim && input->type().hasStaticShape()) {
      shape[0] = 2 * input->type().shape()[0];
      type = Type::tensor(type.dtype(), shape);
    }
  }
  if (Error error = ShapeInference::run(module, known).takeError())
    return makeError(llvm::toString(std::move(error)) +
                     "; the batch cannot be traced there, so export the model with a dynamic one");
  if (known.inputs != options.inputs)
    ANF_CHECK(checkForBakedSizes(module, known, *traced));
  return checkForBakedSizes(module, options, *traced);
}

namespace {
struct InferShapes final : Pass {
  Option<std::vector<std::string>> inputs{
      *this, "input", {}, "An input's new type, such as x:f32[4,?] or 0:[4,3]; may be repeated"};
  Option<int64_t> batch{*this, "batch", 0, "The size of the inputs' first dimension"};
  Option<bool> dynamicBatch{*this, "dynamic-batch", false,
                            "Make the inputs' first dimension unknown"};
  Option<bool> noClone{*this, "no-clone", false, "Join signatures, and copy no graph"};
  Option<uint64_t> budget{*this, "budget", InferenceOptions().budget,
                          "The most nodes to copy, beyond the number in the model"};
  Option<bool> trustConstants{*this, "trust-constants", false,
                              "Resize inputs even if a constant seems to hold their old size"};

  Error run(PassContext &context) override {
    const Module &module = context.module();
    InferenceOptions options{std::vector<Type>(module.main().numParameters()), !*noClone, *budget};
    if (*batch < 0)
      return makeError("the batch size cannot be " + Twine(*batch));
    if (*batch != 0 && *dynamicBatch)
      return makeError("give batch or dynamic-batch, not both");
    if (*batch != 0 || *dynamicBatch)
      ANF_CHECK(setBatchSize(module, *dynamicBatch ? UnknownDim : *batch, options.inputs));
    for (StringRef setting : *inputs) {
      auto [name, text] = setting.rsplit(':');
      if (text.empty())
        return makeError("option 'input' needs NAME:TYPE, not " + quote(setting));
      ANF_TRY(input, findModelInput(module, name));
      if (Type type = input->type(); type.isMonad() || type.isSequence() || type.isFunction())
        return makeError(quote(name) + " cannot become a tensor: its type is " + type.str());
      ANF_CHECK(parseInputType(text, input->type()).moveInto(options.inputs[input->index()]));
    }
    if (!*trustConstants)
      ANF_CHECK(mendAndCheckSizes(context.rewriter(), options));
    return inferShapes(context.rewriter(), options);
  }
};

} // namespace

void registerInferShapes(PassRegistry &registry) {
  registry.add<InferShapes>("infer-shapes",
                            "Infer every type and shape, optionally for new shapes of the inputs",
                            PassInfo::RetypesInputs);
}

} // namespace anf
