// Computes each analysis once, for all who ask.
#ifndef ANF_ANALYSIS_ANALYSISCACHE_H
#define ANF_ANALYSIS_ANALYSISCACHE_H

#include "anf/IR/Module.h"

#include <map>
#include <typeindex>

namespace anf {

/// An analysis is any class that can be made from `(Module &)` or `(Module &, AnalysisCache &)`,
/// so a plugin's own needs no registration. After a pass, the pass manager drops them if the
/// module has changed since. Within a pass they are not recomputed: each says how it bears edits.
class AnalysisCache {
public:
  explicit AnalysisCache(Module &module) : TheModule(module) {}
  Module &module() const { return TheModule; }

  template <typename Analysis> Analysis &get() {
    if (Analysis *cached = getIfCached<Analysis>())
      return *cached;
    if (Results.empty())
      OldestRevision = TheModule.revision();
    std::shared_ptr<Analysis> made;
    if constexpr (std::is_constructible_v<Analysis, Module &, AnalysisCache &>)
      made = std::make_shared<Analysis>(TheModule, *this);
    else
      made = std::make_shared<Analysis>(TheModule);
    Results.push_back({hashOf<Analysis>(), &typeid(Analysis), made});
    return *made;
  }

  template <typename Analysis> Analysis *getIfCached() const {
    for (const Result &result : Results)
      if (result.hash == hashOf<Analysis>() && *result.type == typeid(Analysis))
        return static_cast<Analysis *>(result.analysis.get());
    return nullptr;
  }

  /// Notes of type `Notes`, made from the module at first use, which no `clear` drops. They last as
  /// long as the pipeline, so they must bear any edit.
  template <typename Notes> Notes &getLasting() {
    std::shared_ptr<void> &notes = Lasting[typeid(Notes)];
    if (!notes)
      notes = std::make_shared<Notes>(TheModule);
    return *static_cast<Notes *>(notes.get());
  }

  /// Ends the life of every analysis handed out so far.
  void clear() { Results.clear(); }
  /// Likewise, unless they were all made from the module as it is now.
  void clearIfStale() {
    if (OldestRevision != TheModule.revision())
      clear();
  }

  /// Lets a sweep for dead code be skipped while nothing has changed since the last one.
  void noteNoDeadCode() { SweptRevision = TheModule.revision(); }
  bool knowsNoDeadCode() const { return SweptRevision == TheModule.revision(); }

private:
  struct Result {
    /// Telling two types apart would otherwise compare their names.
    size_t hash;
    const std::type_info *type;
    std::shared_ptr<void> analysis;
  };
  template <typename Analysis> static size_t hashOf() {
    static const size_t hash = typeid(Analysis).hash_code();
    return hash;
  }

  Module &TheModule;
  std::vector<Result> Results;
  std::map<std::type_index, std::shared_ptr<void>> Lasting;
  uint64_t OldestRevision = 0;
  uint64_t SweptRevision = 0;
};

} // namespace anf

#endif // ANF_ANALYSIS_ANALYSISCACHE_H
