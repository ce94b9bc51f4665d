// fold: evaluate the operators whose operands are all constants.
//   Add(f32(1), f32(2))              =>  f32(3)
//   Neg(Depend(f32(1), effect))      =>  Depend(f32(-1), effect)
//   Select(bool(true), a, b)         =>  a
//   Shape(x: f32[2,3])               =>  (2, 3)
// A result that would make the file larger stays a computation, though its users may be folded.
// A weight is no constant until --freeze-weights makes it one.
#include "anf/Analysis/Callees.h"
#include "anf/Analysis/Constants.h"
#include "anf/MindSpore/Runnable.h"
#include "anf/Ops/ShapeRule.h"
#include "anf/Pass/PassRegistry.h"

namespace anf {
namespace {

/// What each element of a sequence that is built costs in a file beyond its data.
constexpr int64_t BytesPerConstant = 48;

/// Every dialect can hold a constant sequence of integers; any other is built.
bool isOneConstant(const Literal &value) {
  auto isI64 = [](const Literal &item) { return item.asInteger() && item.dtype() == DType::I64; };
  return !value.isSequence() || llvm::all_of(value.elements(), isI64);
}

int64_t bytesInFile(const Literal &value) {
  if (const Tensor *tensor = value.asTensor())
    return std::ssize(tensor->bytes());
  if (isOneConstant(value))
    return std::ssize(value.elements()) * int64_t{sizeof(int64_t)};
  int64_t bytes = 0;
  for (const Literal &element : value.elements())
    bytes += BytesPerConstant + bytesInFile(element);
  return bytes;
}

/// An operand, or an element of one, that is this very value.
Value *findAmongOperands(CNode &node, const Literal &value) {
  auto holdsValue = [&](Value *operand) {
    return literalOf(operand) && *literalOf(operand) == value;
  };
  for (Value *arg : node.args()) {
    if (holdsValue(arg))
      return arg;
    if (auto sequence = SequenceView::match(arg))
      for (Value *element : sequence->elements())
        if (holdsValue(element))
          return element;
  }
  return nullptr;
}

class Folder {
public:
  Folder(Rewriter &rewriter, int64_t limit) : TheRewriter(rewriter), Limit(limit) {}

  Outcome fold(CNode &node) {
    // These are how constants are written, or have effects to wait for.
    if (!node.primitive() || SequenceView::match(&node) || DependView::match(&node))
      return Outcome::noMatch();
    bool isSelect = node.opName() == "Select" && node.numArgs() == 3;
    SmallVector<Literal> operands;
    // This test is the cheapest, and most nodes fail it.
    for (Value *arg : node.args().take_front(LoadView::match(&node) ? 1 : node.numArgs())) {
      Fuel fuel(limits::SpelledNodes);
      std::optional<Literal> operand = spelledValue(arg, fuel);
      if (!operand)
        return isSelect && !operands.empty() ? foldSelect(node, operands[0]) : foldFromType(node);
      operands.push_back(*operand);
    }
    if (!evaluatedOperands(node))
      return node.builtin() == Builtin::None
                 ? TheRewriter.decline(node, "it has an effect, or no kernel")
                 : Outcome::noMatch();
    if (const char *reason = whyNotTouch(node))
      return TheRewriter.decline(node, reason);
    auto load = LoadView::match(&node);
    if (!load)
      return evaluate(node, operands);
    // No new constant is needed, so the size does not matter.
    TheRewriter.replace(node, load->reference());
    return Outcome::changed("Loads of constants removed");
  }

private:
  /// A constant or a node that was too large to fold, a sequence of them, or either behind a
  /// Depend.
  std::optional<Literal> spelledValue(Value *value, Fuel &fuel, unsigned depth = 0) const {
    if (!limits::SpelledDepth.allows(depth) || !fuel.spend())
      return std::nullopt;
    if (const Literal *literal = literalOf(value))
      return *literal;
    if (auto known = TooLarge.find(value); known != TooLarge.end())
      return known->second.value;
    if (auto depend = DependView::match(value))
      return spelledValue(depend->value(), fuel, depth + 1);
    auto sequence = SequenceView::match(value);
    if (!sequence)
      return std::nullopt;
    std::vector<Literal> elements;
    for (Value *element : sequence->elements()) {
      std::optional<Literal> literal = spelledValue(element, fuel, depth + 1);
      if (!literal)
        return std::nullopt;
      elements.push_back(*literal);
    }
    return sequence->isList() ? Literal::list(elements) : Literal::tuple(elements);
  }

  const char *whyNotTouch(CNode &node) const {
    auto &written = TheRewriter.analysis<MemoryAnalysis>();
    auto mayBeWritten = [&](Value *value) { return written.mayBeWritten(value); };
    if (mayBeWritten(&node) || llvm::any_of(node.args(), mayBeWritten))
      return "it or an operand may be written in place";
    return nullptr;
  }

  /// MindSpore infers a graph once, and takes a number that is constant there for every call's.
  static bool wouldNarrowCallee(CNode &node, ArrayRef<Literal> operands, const Literal &value) {
    auto isTensor = [](const Literal &literal) { return literal.asTensor() != nullptr; };
    return !isTensor(value) && llvm::none_of(value.elements(), isTensor) &&
           llvm::any_of(operands, isTensor) && llvm::any_of(node.uses(), [](Use &use) {
             return use.user() && (calledValue(*use.user()) || PartialView::match(use.user()));
           });
  }

  /// The bytes of the constants that go when the node does. Its operands have a `spelledValue`,
  /// which bounds the walk.
  int64_t bytesFreedBy(CNode &node) const {
    llvm::SmallDenseSet<Value *> seen;
    int64_t bytes = 0;
    for (Value *arg : node.args().take_front(DependView::match(&node) ? 1 : node.numArgs())) {
      if (!seen.insert(arg).second ||
          llvm::any_of(arg->uses(), [&](Use &use) { return use.user() != &node; }))
        continue;
      if (const Literal *literal = literalOf(arg))
        bytes += bytesInFile(*literal);
      else if (auto known = TooLarge.find(arg); known != TooLarge.end())
        bytes += known->second.ownBytes;
      else
        bytes += bytesFreedBy(*cast<CNode>(arg));
    }
    return bytes;
  }

  /// `freed` bytes allow for as many elements, since a later node may narrow them again.
  Expected<Literal> compute(CNode &node, ArrayRef<Literal> operands, int64_t freed) {
    if (auto known = TooLarge.find(&node); known != TooLarge.end())
      return known->second.value;
    constexpr int64_t alwaysAffordable = 4096;
    int64_t usual = std::max(Limit, alwaysAffordable);
    int64_t limit = freed > usual ? std::max(usual, std::min(freed, largeAllowance())) : usual;
    Expected<Literal> value = evaluateNode(node, operands, limit);
    if (!value && limit < freed)
      limits::FoldedData.reach();
    if (value && literalSize(*value) > usual)
      LargeElements += literalSize(*value);
    return value;
  }

  bool wouldGrowFile(CNode &node, const Literal &value, int64_t freed) const {
    // The nodes that pick the elements of a sequence go too.
    if (!isOneConstant(value))
      freed += BytesPerConstant * llvm::count_if(node.uses(), [](Use &use) {
                 return use.user() && GetItemView::match(use.user());
               });
    return literalSize(value) > Limit && bytesInFile(value) > freed;
  }

  Outcome evaluate(CNode &node, ArrayRef<Literal> operands) {
    int64_t freed = bytesFreedBy(node);
    Expected<Literal> value = compute(node, operands, freed);
    if (!value)
      return TheRewriter.decline(node, llvm::toString(value.takeError()));
    if (wouldNarrowCallee(node, operands, *value))
      return TheRewriter.decline(node, "MindSpore would take the number for that of every call");
    Value *existing = value->asTensor() ? findAmongOperands(node, *value) : nullptr;
    if (!existing && wouldGrowFile(node, *value, freed)) {
      TooLarge[&node] = {*value, freed};
      return TheRewriter.decline(node, "its result would make the file larger");
    }
    TheRewriter.replace(node, existing ? existing : materialize(*value));
    return Outcome::changed("nodes folded");
  }

  /// Old constants last as long as the module, so a chain of large results needs a bound.
  int64_t largeAllowance() {
    if (!InitialElements) {
      InitialElements = 0;
      for (Constant *constant : TheRewriter.module().constants())
        *InitialElements += literalSize(constant->literal());
    }
    return static_cast<int64_t>(limits::FoldedData.most) * *InitialElements - LargeElements;
  }

  Value *materialize(const Literal &value) {
    if (isOneConstant(value))
      return TheRewriter.constant(value);
    SmallVector<Value *> elements;
    for (const Literal &element : value.elements())
      elements.push_back(materialize(element));
    return value.kind() == Literal::Kind::List ? TheRewriter.makeList(elements)
                                               : TheRewriter.makeTuple(elements);
  }

  /// What the type of its one operand says of an operator such as Shape or Size.
  static Fact factFromType(Value *value) {
    auto *node = dyn_cast<CNode>(value);
    const OpInfo *info = node && node->numArgs() == 1 ? findOp(*node) : nullptr;
    if (!info || !operatorEffects(*node).isPure())
      return {};
    Expected<Fact> fact = inferOperator(*node, Fact(node->arg(0)->type()), *info);
    return llvm::errorToBool(fact.takeError()) ? Fact() : *fact;
  }

  /// Also folds one known dimension of a shape whose others are unknown.
  Outcome foldFromType(CNode &node) {
    auto item = GetItemView::match(&node);
    if ((!item && node.numArgs() != 1) || (node.type().isTensor() && isFloat(node.type().dtype())))
      return Outcome::noMatch();
    Fact fact = factFromType(item ? item->sequence() : &node);
    if (item) {
      std::optional<size_t> position = item->position(fact.elements().size());
      fact = position && fact.hasLength() ? Fact(fact.elements()[*position]) : Fact();
    }
    if (!fact.value() || !fitsType(fact.type(), node.type()))
      return Outcome::noMatch();
    if (const char *reason = whyNotTouch(node))
      return TheRewriter.decline(node, reason);
    TheRewriter.replace(node, materialize(*fact.value()));
    return Outcome::changed("shapes folded");
  }

  Outcome foldSelect(CNode &select, const Literal &condition) {
    const Tensor *mask = condition.asTensor();
    StringRef flags = mask && mask->dtype() == DType::Bool ? mask->bytes() : "";
    if (flags.empty() || flags.find_first_not_of(flags.front()) != StringRef::npos)
      return Outcome::noMatch();
    Value *taken = select.arg(flags.front() != 0 ? 1 : 2);
    if (!select.type().hasStaticShape() || taken->type() != select.type())
      return TheRewriter.decline(select, "it may broadcast the operand that it takes");
    if (const char *reason = whyNotTouch(select))
      return TheRewriter.decline(select, reason);
    if (const char *reason = whyNotForward(select, taken))
      return TheRewriter.decline(select, reason);
    TheRewriter.replace(select, taken);
    return Outcome::changed("Selects decided");
  }

  struct Evaluated {
    Literal value;
    /// The bytes of the constants that nothing but this node needs.
    int64_t ownBytes;
  };

  Rewriter &TheRewriter;
  llvm::DenseMap<const Value *, Evaluated> TooLarge;
  int64_t Limit;
  std::optional<int64_t> InitialElements;
  int64_t LargeElements = 0;
};

struct Fold final : Pass {
  Option<uint64_t> maxElements{
      *this, "max-elements", 16,
      "The most elements in a result that frees fewer bytes than it takes"};

  Error run(PassContext &context) override {
    if (context.module().info().littleEndian == false)
      return makeError("it needs the values of tensors, and the model is big-endian");
    constexpr uint64_t mostInAFile = uint64_t{1} << 31;
    Folder folder(context.rewriter(), static_cast<int64_t>(std::min(*maxElements, mostInAFile)));
    auto fold = [&](CNode &node, Rewriter &) { return folder.fold(node); };
    applyPatterns(context.rewriter(), Pattern{Root::AnyNode, fold});
    return Error::success();
  }
};

} // namespace

void registerFold(PassRegistry &registry) {
  registry.add<Fold>("fold", "Evaluate the operators whose operands are all constants");
}

} // namespace anf
