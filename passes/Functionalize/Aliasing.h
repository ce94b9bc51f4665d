// How the tensors that enter or leave a graph share storage, on every call of it.
#ifndef ANF_PASSES_FUNCTIONALIZE_ALIASING_H
#define ANF_PASSES_FUNCTIONALIZE_ALIASING_H

#include "anf/Ops/PureForms.h"

#include "llvm/ADT/DenseMap.h"

#include <set>

namespace anf::pure {

/// Numbers a series of views. 0 is none: the tensor itself.
using Path = unsigned;

/// Gives equal series one number.
class Paths {
public:
  struct Link {
    Path source;
    ops::ViewForm form;
  };
  Path extend(Path source, const ops::ViewForm &form);
  /// The views of `first`, and then those of `second`.
  Path join(Path first, Path second);
  /// From the tensor itself outwards. They are valid until the next new path.
  SmallVector<const ops::ViewForm *, 2> viewsOf(Path path) const;

private:
  std::vector<Link> Links;
  /// By the source, and by a hash of the form.
  llvm::DenseMap<std::pair<Path, unsigned>, SmallVector<Path, 1>> Extensions;
};

/// Each tensor at the boundary is a port. Those that surely are views of one tensor have one
/// leader, which carries that tensor. The others carry nothing, and are made from it again.
struct Aliasing {
  struct Port {
    unsigned leader = 0;
    Path path = 0;
    /// Of the tensor that the leader carries.
    Type base;
    /// The calls do not agree on the path, so the port leads itself and carries what it shows.
    bool isOpaque = false;
    /// A write by another name may have changed it.
    bool isStale = false;

    // These two are for a parameter, as its graph returns.
    bool isWritten = false;
    /// The graph may have written it without knowing, so no value stands for it any more.
    bool isLost = false;

    bool operator==(const Port &) const = default;
  };

  /// Makes this true of `other`'s calls too. Returns whether it changed.
  bool join(const Aliasing &other);

  std::vector<Port> ports;
  /// The ports that may share storage, the lower first.
  std::set<std::pair<unsigned, unsigned>> overlaps;
};

} // namespace anf::pure

#endif // ANF_PASSES_FUNCTIONALIZE_ALIASING_H
