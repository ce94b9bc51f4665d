// Loads rules, and offers them to the pattern driver.
#include "anf/Rules/RuleSet.h"

#include "Attempt.h"
#include "Library.h"
#include "anf/Rewrite/Pattern.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

namespace anf {

using namespace rules;

RuleSet::RuleSet() : Impl(std::make_unique<Library>()) {}
RuleSet::RuleSet(RuleSet &&) noexcept = default;
RuleSet &RuleSet::operator=(RuleSet &&) noexcept = default;
RuleSet::~RuleSet() = default;

size_t RuleSet::size() const { return Impl->rules.size(); }

void RuleSet::setConstant(StringRef name, const Literal &value) { Impl->settings[name] = value; }

void RuleSet::allowDeclarations() { Impl->mayDeclareOperators = true; }

Error RuleSet::addText(StringRef text, StringRef name) {
  std::unique_ptr<llvm::MemoryBuffer> source = llvm::MemoryBuffer::getMemBufferCopy(text, name);

  ANF_TRY(parsed, parseRules(*source, *Impl));
  Impl->sources.push_back(std::move(source));

  for (Rule &rule : parsed) {
    Impl->index.add(rule.pattern, Impl->rules.size());
    Impl->rules.push_back(std::move(rule));
  }
  return Error::success();
}

Error RuleSet::addFile(StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return makeError("cannot read " + path + ": " + file.getError().message());
  size_t before = size();
  ANF_CHECK(addText((*file)->getBuffer(), path));
  return size() == before ? makeError(path + " has no rules") : Error::success();
}

namespace {

class RuleRun {
public:
  RuleRun(const Library &library, Rewriter &rewriter, RuleSet::Choice choice)
      : Rules(library), TheRewriter(rewriter), Shop(rewriter.module()),
        IsOff(library.rules.size()) {
    for (size_t index = 0; index < IsOff.size(); ++index)
      IsOff[index] = choice == RuleSet::Choice::Exact && !library.rules[index].isExact;
  }
  Outcome rewrite(CNode &node);

private:
  /// A rewrite, and the one that made the nodes which it used up.
  struct Step {
    unsigned rule;
    unsigned earlier;
    /// 1 if it used up any node that no rule made.
    unsigned length;
  };
  void record(unsigned rule, ArrayRef<CNode *> matched, uint32_t firstNew);
  void stopCycle();

  const Library &Rules;
  Rewriter &TheRewriter;
  Workshop Shop;
  llvm::BitVector IsOff;
  /// The first stands for the input.
  std::vector<Step> Steps{{0, 0, 0}};
  /// For the id of a new value, its step.
  llvm::DenseMap<uint32_t, unsigned> Makers;
};

} // namespace

void RuleRun::record(unsigned rule, ArrayRef<CNode *> matched, uint32_t firstNew) {
  unsigned earlier = Makers.lookup(matched.front()->id());
  for (CNode *node : matched)
    if (unsigned maker = Makers.lookup(node->id());
        node->isErased() && Steps[maker].length < Steps[earlier].length)
      earlier = maker;
  for (uint32_t id = firstNew; id < TheRewriter.module().idLimit(); ++id)
    Makers[id] = Steps.size();
  Steps.push_back({rule, earlier, Steps[earlier].length + 1});
  if (!limits::RuleChain.allows(Steps.back().length))
    stopCycle();
}

void RuleRun::stopCycle() {
  // The first steps may only have led into the cycle.
  std::set<unsigned> culprits;
  for (const Step *step = &Steps.back(); step->length > limits::RuleChain.most / 2;
       step = &Steps[step->earlier])
    culprits.insert(step->rule);
  SmallVector<StringRef> names;
  for (unsigned rule : culprits) {
    IsOff.set(rule);
    names.push_back(Rules.rules[rule].name);
  }
  TheRewriter.reachedLimit(names.size() == 1
                               ? "stopped the rule " + names.front() +
                                     ", which keeps matching what it makes"
                               : "stopped the rules " + StringRef(llvm::join(names, " and ")) +
                                     ", which undo each other");
}

Outcome RuleRun::rewrite(CNode &node) {
  SmallVector<std::pair<unsigned, std::string>, 2> obstacles;
  for (unsigned index : Rules.index.find(node)) {
    if (IsOff[index])
      continue;
    uint32_t firstNew = node.module().idLimit();
    Attempt tried = attempt(Rules.rules[index], node, TheRewriter, Shop);
    if (tried.isApplied) {
      record(index, tried.matched, firstNew);
      return Outcome::changedBy(Rules.rules[index].name);
    }
    if (TheRewriter.wantsReasons() && !tried.obstacle().empty())
      obstacles.emplace_back(index, tried.obstacle());
  }
  for (const auto &[index, obstacle] : obstacles)
    (void)TheRewriter.decline(node, Twine(Rules.rules[index].name) + ": " + obstacle);
  return Outcome::noMatch();
}

bool RuleSet::apply(Rewriter &rewriter, Choice choice) const {
  RuleRun run(*Impl, rewriter, choice);
  Root root = Root::primitives([&](const CNode &node) { return Impl->index.hasRoot(node); });
  return applyPatterns(rewriter,
                       Pattern{root, [&](CNode &node, Rewriter &) { return run.rewrite(node); }});
}

} // namespace anf
