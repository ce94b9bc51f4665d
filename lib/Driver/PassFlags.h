// Gives each registered pass a flag, and remembers the order in which they are typed.
#ifndef ANF_LIB_DRIVER_PASSFLAGS_H
#define ANF_LIB_DRIVER_PASSFLAGS_H

#include "anf/Pass/PassManager.h"

#include "llvm/Support/CommandLine.h"

#include <deque>

namespace anf {

/// With its dashes: `--dce`, but `-O`.
std::string spellFlag(StringRef name);

/// Every pass with its options, and then every named pipeline with its passes.
std::string describePasses(const PassRegistry &registry, bool asFlags);

/// A Markdown table of all that is known of each operator, a plugin's too.
void listOperators(raw_ostream &out);

class PassFlags {
public:
  /// Fails if a pass has the name of another flag.
  Error create(const PassRegistry &registry);
  Error addTo(PassManager &manager) const;

private:
  struct Request {
    /// Empty for `--passes`.
    std::string name;
    std::string text;
  };
  llvm::cl::list<std::string> &createFlag(StringRef flag, StringRef passName);

  std::string Help;
  std::deque<llvm::cl::list<std::string>> Flags;
  std::vector<Request> Requests;
};

} // namespace anf

#endif // ANF_LIB_DRIVER_PASSFLAGS_H
