#include "anf/Analysis/AnalysisCache.h"

namespace anf {

void AnalysisCache::store(Result result) {
  auto stale = llvm::find_if(Results, [&](Result &other) { return *other.type == *result.type; });
  if (stale == Results.end())
    return Results.push_back(std::move(result));
  Replaced.push_back(std::exchange(*stale, std::move(result)).analysis);
}

void AnalysisCache::clear() {
  Results.clear();
  UsesSlack = false;
  Replaced.clear();
}

void AnalysisCache::clearIfStale() {
  auto stays = [](const Result &result) {
    return result.isExact && result.isExact(result.analysis.get());
  };
  bool isAnyStale = !Replaced.empty();
  for (Result &result : Results) {
    if (result.revision != TheModule.revision() && stays(result))
      result.revision = TheModule.revision();
    isAnyStale |= result.revision != TheModule.revision();
  }
  if (!isAnyStale)
    return;
  // One that was made just now may refer to an older one, and so goes with it.
  bool spares = Slack > 0 && llvm::all_of(Results, [&](const Result &result) {
                  return !result.followsEdits || TheModule.revision() - result.revision <= Slack;
                });
  std::erase_if(Results, [&](const Result &result) {
    return !stays(result) && !(spares && result.followsEdits);
  });
  UsesSlack = spares && !llvm::all_of(Results, stays);
  Replaced.clear();
}

Error AnalysisCache::verify() const {
  // An analysis may ask for another as it catches up.
  for (size_t index = 0; index < Results.size(); ++index)
    if (Results[index].verify)
      ANF_CHECK(Results[index].verify(Results[index].analysis.get()));
  return Error::success();
}

} // namespace anf
