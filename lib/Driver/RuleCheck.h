// --check-rules: tests rules, and reads no model.
#ifndef ANF_LIB_DRIVER_RULECHECK_H
#define ANF_LIB_DRIVER_RULECHECK_H

#include "anf/Support/Tool.h"

namespace anf {

class RuleCheckFlags {
public:
  RuleCheckFlags();
  bool isWanted() const { return !Files.empty(); }
  /// Returns the exit code.
  int run() const;

private:
  llvm::cl::list<std::string> Files;
  llvm::cl::opt<unsigned> Instances;
  llvm::cl::opt<uint64_t> Seed;
};

} // namespace anf

#endif // ANF_LIB_DRIVER_RULECHECK_H
