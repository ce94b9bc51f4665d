#include "Aliasing.h"

namespace anf::pure {

Path Paths::extend(Path source, const ops::ViewForm &form) {
  llvm::hash_code hash = 0;
  for (const ops::PureForm::Operand &operand : form.read.steps.front().operands)
    if (const auto *literal = std::get_if<Literal>(&operand))
      hash = llvm::hash_combine(hash, literal->hash());
  SmallVector<Path, 1> &known = Extensions[{source, static_cast<unsigned>(hash)}];
  for (Path path : known)
    if (Links[path - 1].form == form)
      return path;
  Links.push_back({source, form});
  return known.emplace_back(Links.size());
}

Path Paths::join(Path first, Path second) {
  if (first == 0)
    return second;
  SmallVector<ops::ViewForm, 1> forms(llvm::make_pointee_range(viewsOf(second)));
  for (const ops::ViewForm &form : forms)
    first = extend(first, form);
  return first;
}

SmallVector<const ops::ViewForm *, 2> Paths::viewsOf(Path path) const {
  SmallVector<const ops::ViewForm *, 2> forms;
  for (; path != 0; path = Links[path - 1].source)
    forms.push_back(&Links[path - 1].form);
  std::reverse(forms.begin(), forms.end());
  return forms;
}

bool Aliasing::join(const Aliasing &other) {
  std::vector<Port> before = ports;
  llvm::SmallDenseMap<std::pair<unsigned, unsigned>, unsigned> leaders;
  for (unsigned index = 0; index < ports.size(); ++index) {
    Port &port = ports[index];
    const Port &given = other.ports[index];
    port.isOpaque |=
        given.isOpaque || port.path != given.path || (port.path != 0 && port.base != given.base);
    port.leader = port.isOpaque
                      ? index
                      : leaders.try_emplace({port.leader, given.leader}, index).first->second;
    if (port.isOpaque) {
      port.path = 0;
      port.base = {};
    }
    port.isStale |= given.isStale;
    port.isWritten |= given.isWritten;
    // What one arm writes, every arm returns, even one that has let it go stale.
    port.isLost |= given.isLost || (port.isWritten && port.isStale);
  }
  size_t numOverlaps = overlaps.size();
  overlaps.insert(other.overlaps.begin(), other.overlaps.end());
  return ports != before || overlaps.size() != numOverlaps;
}

} // namespace anf::pure
