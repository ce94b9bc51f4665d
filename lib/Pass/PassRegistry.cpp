#include "anf/Pass/PassRegistry.h"

#include "Pipeline.h"
#include "anf/Support/Escape.h"

#include "llvm/ADT/StringExtras.h"

namespace anf {

namespace {
struct FunctionPass final : Pass {
  explicit FunctionPass(std::function<Error(PassContext &)> body) : body(std::move(body)) {}
  Error run(PassContext &context) override { return body(context); }
  std::function<Error(PassContext &)> body;
};
} // namespace

void PassRegistry::add(PassInfo info) {
  std::string name = info.name;
  if (auto other = Passes.find(name);
      other != Passes.end() && !Displaced.count(name) &&
      other->second.has(PassInfo::YieldsName) != info.has(PassInfo::YieldsName)) {
    if (info.has(PassInfo::YieldsName)) {
      Displaced.emplace(name, std::move(info));
      return;
    }
    Displaced.insert(Passes.extract(other));
  }
  if (name.empty() || !llvm::isAlpha(name.front()) || !llvm::all_of(name, isNameCharacter))
    Problems.push_back(quote(name) + " cannot name a pass: use letters, digits and dashes");
  else if (name == FixpointName || !Passes.emplace(name, std::move(info)).second)
    Problems.push_back("there is already a pass named " + quote(name));
}

void PassRegistry::addFunction(StringRef name, StringRef summary,
                               std::function<Error(PassContext &)> run, unsigned traits) {
  add({name.str(),
       summary.str(),
       traits,
       [run = std::move(run)] { return std::make_unique<FunctionPass>(run); },
       {}});
}

void PassRegistry::addFunction(StringRef name, StringRef summary, void (&edit)(Rewriter &),
                               unsigned traits) {
  auto run = [edit = &edit](PassContext &context) -> Error {
    edit(context.rewriter());
    return Error::success();
  };
  addFunction(name, summary, run, traits);
}

void PassRegistry::addPatterns(StringRef name, StringRef summary, std::vector<Pattern> patterns,
                               unsigned traits) {
  auto run = [patterns = std::move(patterns)](PassContext &context) -> Error {
    applyPatterns(context.rewriter(), patterns);
    return Error::success();
  };
  addFunction(name, summary, run, traits);
}

void PassRegistry::addPipeline(StringRef name, StringRef summary, StringRef pipeline,
                               unsigned traits) {
  add({name.str(), summary.str(), traits, nullptr, pipeline.str()});
}

Error PassRegistry::takeErrors() {
  if (Problems.empty())
    return Error::success();
  return makeError(llvm::join(std::exchange(Problems, {}), "\n"));
}

const PassInfo *PassRegistry::findOriginal(StringRef name) const {
  auto found = Displaced.find(name);
  return found == Displaced.end() ? find(name) : &found->second;
}

const PassInfo *PassRegistry::find(StringRef name) const {
  auto entry = Passes.find(std::string_view(name));
  return entry == Passes.end() ? nullptr : &entry->second;
}

std::vector<const PassInfo *> PassRegistry::all() const {
  std::vector<const PassInfo *> passes;
  for (const auto &entry : Passes)
    passes.push_back(&entry.second);
  return passes;
}

} // namespace anf
