// Computes each analysis once, for all who ask.
#ifndef ANF_ANALYSIS_ANALYSISCACHE_H
#define ANF_ANALYSIS_ANALYSISCACHE_H

#include "anf/IR/Module.h"

#include <typeindex>

namespace anf {

/// An analysis is any class that can be made from `(Module &)` or `(Module &, AnalysisCache &)`,
/// so a plugin's own needs no registration. The pass manager drops them all after a pass that
/// changed the module. Within a pass they are not recomputed: each says how it bears edits.
class AnalysisCache {
public:
  explicit AnalysisCache(Module &module) : TheModule(module) {}
  Module &module() const { return TheModule; }

  template <typename Analysis> Analysis &get() {
    if (Analysis *cached = getIfCached<Analysis>())
      return *cached;
    std::shared_ptr<Analysis> made;
    if constexpr (std::is_constructible_v<Analysis, Module &, AnalysisCache &>)
      made = std::make_shared<Analysis>(TheModule, *this);
    else
      made = std::make_shared<Analysis>(TheModule);
    Results.emplace_back(typeid(Analysis), made);
    return *made;
  }

  template <typename Analysis> Analysis *getIfCached() const {
    for (const auto &[type, result] : Results)
      if (type == typeid(Analysis))
        return static_cast<Analysis *>(result.get());
    return nullptr;
  }

  /// Ends the life of every analysis handed out so far.
  void clear() { Results.clear(); }

  /// Lets a sweep for dead code be skipped while nothing has changed since the last one.
  void noteNoDeadCode() { SweptRevision = TheModule.revision(); }
  bool knowsNoDeadCode() const { return SweptRevision == TheModule.revision(); }

private:
  Module &TheModule;
  std::vector<std::pair<std::type_index, std::shared_ptr<void>>> Results;
  uint64_t SweptRevision = 0;
};

} // namespace anf

#endif // ANF_ANALYSIS_ANALYSISCACHE_H
