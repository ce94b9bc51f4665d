// Tells an analysis of each edit to a module, whoever makes it and however.
#ifndef ANF_IR_EDITWATCH_H
#define ANF_IR_EDITWATCH_H

#include "anf/Support/LLVM.h"

#include <memory>
#include <utility>
#include <vector>

namespace anf {

class Graph;
class Module;
class Use;
class Value;

/// Collects the edits that could make a cautious answer wrong. Removing a use cannot, and is
/// reported only on request. An edit takes several steps, so they are queued until the watcher is
/// next asked.
class EditWatch {
public:
  enum Interest : uint8_t {
    /// Each use of a graph.
    GraphUses = 1,
    /// Each use of a value of another graph.
    Captures = 2,
    /// Each use of a primitive that is no Builtin.
    Operators = 4,
    /// Every use, and every graph whose parameters change.
    Everything = 8,
    /// Each value that loses a use.
    Releases = 16,
  };
  struct Edits {
    /// Those that were made or changed, or have moved to another graph. Of a node that moved or got
    /// other notes, `Everything` hears by its callee. One that has since been dropped holds null.
    std::vector<Use *> uses;
    std::vector<Graph *> signatures;
    /// A set of `Interest`s.
    unsigned interests = 0;
    std::vector<Value *> released;
  };

  /// Hears of nothing.
  EditWatch() = default;
  EditWatch(Module &module, unsigned interests);
  /// A copy hears of nothing, so a copy of an analysis is a snapshot.
  EditWatch(const EditWatch &) {}
  EditWatch &operator=(const EditWatch &);
  ~EditWatch() { setInterests(0); }

  void start(Module &module, unsigned interests);
  bool isStarted() const { return Queue != nullptr; }
  void setInterests(unsigned interests) {
    if (Queue)
      Queue->interests = interests;
  }
  bool hasEdits() const { return Queue && !(Queue->uses.empty() && Queue->signatures.empty()); }
  /// Hands over what is queued. Neither function may edit the module or ask for these edits again.
  void drain(function_ref<void(Use &)> onUse, function_ref<void(Graph &)> onSignature = nullptr);
  std::vector<Value *> takeReleased() { return std::exchange(Queue->released, {}); }

private:
  /// Shared with the module, so that either may end first.
  std::shared_ptr<Edits> Queue;
};

} // namespace anf

#endif // ANF_IR_EDITWATCH_H
