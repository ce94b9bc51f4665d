// Computes each analysis once, for all who ask.
#ifndef ANF_ANALYSIS_ANALYSISCACHE_H
#define ANF_ANALYSIS_ANALYSISCACHE_H

#include "anf/IR/Module.h"

#include <map>
#include <typeindex>

namespace anf {

/// An analysis is any class that can be made from `(Module &)` or `(Module &, AnalysisCache &)`,
/// so a plugin's own needs no registration. Any edit makes it stale, and asking for a stale one
/// computes it anew. So ask each time: a reference stays valid until `clear` or `clearIfStale`, but
/// speaks of the module as it was.
///
/// A class with `static constexpr bool FollowsEdits = true` is never stale, since it mends itself
/// (see EditWatch), or holds nothing that an edit can change. It may also have:
///
///   bool isExact() const;   Whether edits have left it as exact as a new one, so that it may stay.
///   Error verify() const;   Fails if it claims what a new one would not.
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
    Result result{hashOf<Analysis>(), &typeid(Analysis), made, TheModule.revision()};
    if constexpr (requires { made->isExact(); } && followsEdits<Analysis>())
      result.isExact = [](void *self) { return static_cast<Analysis *>(self)->isExact(); };
    if constexpr (requires { made->verify(); } && followsEdits<Analysis>())
      result.verify = [](void *self) { return static_cast<Analysis *>(self)->verify(); };
    result.followsEdits = followsEdits<Analysis>();
    store(std::move(result));
    return *made;
  }

  /// Null if it is stale, too.
  template <typename Analysis> Analysis *getIfCached() const {
    for (const Result &result : Results)
      if (result.hash == hashOf<Analysis>() && *result.type == typeid(Analysis) &&
          (followsEdits<Analysis>() || result.revision == TheModule.revision()))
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
  void clear();
  /// Likewise, but only for those that a new one would improve on.
  void clearIfStale();
  /// Has `clearIfStale` spare those that follow edits, until the oldest has followed this many.
  /// They stay right, but may err further on the side of caution.
  void setSlack(uint64_t numEdits) { Slack = numEdits; }
  /// Whether any is there only for that reason.
  bool usesSlack() const { return UsesSlack; }
  /// Compares each analysis that follows edits with a new one. Takes time linear in the module.
  Error verify() const;

  /// Lets a sweep for dead code be skipped while nothing has changed since the last one.
  void noteNoDeadCode() { SweptRevision = TheModule.revision(); }
  bool knowsNoDeadCode() const { return SweptRevision == TheModule.revision(); }

private:
  struct Result {
    /// Telling two types apart would otherwise compare their names.
    size_t hash;
    const std::type_info *type;
    std::shared_ptr<void> analysis;
    uint64_t revision;
    bool (*isExact)(void *) = nullptr;
    Error (*verify)(void *) = nullptr;
    bool followsEdits = false;
  };
  template <typename Analysis> static constexpr bool followsEdits() {
    return requires { requires Analysis::FollowsEdits; };
  }
  void store(Result result);
  template <typename Analysis> static size_t hashOf() {
    static const size_t hash = typeid(Analysis).hash_code();
    return hash;
  }

  Module &TheModule;
  std::vector<Result> Results;
  /// Stale ones that a pass may still hold.
  std::vector<std::shared_ptr<void>> Replaced;
  std::map<std::type_index, std::shared_ptr<void>> Lasting;
  uint64_t SweptRevision = 0;
  uint64_t Slack = 0;
  bool UsesSlack = false;
};

} // namespace anf

#endif // ANF_ANALYSIS_ANALYSISCACHE_H
