// Rewrites that are written as text (docs/rules.md).
#ifndef ANF_RULES_RULESET_H
#define ANF_RULES_RULESET_H

#include "anf/Rewrite/Rewriter.h"

#include "llvm/Support/MemoryBuffer.h"

namespace anf {

namespace rules {
struct Library;
} // namespace rules

/// A file of rules that is compiled into a program.
struct RuleFile {
  StringRef name, text;
};

/// Rules, in the order in which they are tried, and the one matcher that they compile into.
///
///   RuleSet rules;
///   ANF_CHECK(rules.addText("rule twice { Add(%x, %x) => Mul(%x, 2) }"));
///   rules.apply(rewriter);
class RuleSet {
public:
  RuleSet();
  RuleSet(RuleSet &&) noexcept;
  RuleSet &operator=(RuleSet &&) noexcept;
  ~RuleSet();

  // An error gives the line and the column, and adds none of the rules. The operators and constants
  // that a text declares are its own.

  Error addFile(StringRef path);
  /// `name` stands for the file in messages.
  Error addText(StringRef text, StringRef name = "<rules>");
  /// Gives `const $name` this value, whatever a text that is added later says.
  void setConstant(StringRef name, const Literal &value);

  /// Lets a later text say `operator Name(2)`, which registers a pure operator with that many
  /// inputs for the whole program, as `registerOp` does.
  void allowDeclarations();

  size_t size() const;

  enum class Choice : uint8_t { All, Exact };
  /// Applies the rules until none matches, and returns whether any did. The set must last as long
  /// as the pass, since counters have the names of its rules.
  bool apply(Rewriter &rewriter, Choice choice = Choice::All) const;

  const rules::Library &library() const { return *Impl; }

private:
  std::unique_ptr<rules::Library> Impl;
};

} // namespace anf

#endif // ANF_RULES_RULESET_H
