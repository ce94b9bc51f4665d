// Collects what a check finds, so that one run reports several problems.
#ifndef ANF_LIB_IR_PROBLEMS_H
#define ANF_LIB_IR_PROBLEMS_H

#include "anf/IR/Layout.h"

namespace anf {

class Problems {
public:
  void add(const Twine &message) {
    if (++Count <= MostShown)
      Text += ((Text.empty() ? "" : "\n") + message).str();
  }
  void add(const Value &where, const Twine &message) {
    if (Count < MostShown)
      add(describe(where) + ": " + message);
    else
      ++Count;
  }
  bool empty() const { return Count == 0; }
  size_t size() const { return Count; }

  Error take() const {
    if (Count > MostShown)
      return makeError(Text + "\nand " + Twine(Count - MostShown) + " more");
    return empty() ? Error::success() : makeError(Text);
  }

private:
  static constexpr size_t MostShown = 10;
  size_t Count = 0;
  std::string Text;
};

/// The rules for free variables, which need a module that keeps all the others.
void verifyCaptures(const Module &module, Problems &problems);

/// The verifier's rule for the number of a structural operator's operands.
Error checkBuiltinOperands(Builtin builtin, StringRef opName, size_t count);

} // namespace anf

#endif // ANF_LIB_IR_PROBLEMS_H
