// What a RuleSet holds.
#ifndef ANF_LIB_RULES_LIBRARY_H
#define ANF_LIB_RULES_LIBRARY_H

#include "Index.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

namespace anf::rules {

struct Library {
  /// The rules point into these.
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> sources;
  /// These win over the constants that a text declares.
  llvm::StringMap<Literal> settings;
  bool mayDeclareOperators = false;
  std::vector<Rule> rules;
  Index index;
};

/// The rules of a text, which must outlive them. No name may be that of one in the library.
Expected<std::vector<Rule>> parseRules(llvm::MemoryBufferRef source, const Library &library);

} // namespace anf::rules

#endif // ANF_LIB_RULES_LIBRARY_H
