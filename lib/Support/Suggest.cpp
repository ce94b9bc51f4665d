#include "anf/Support/Suggest.h"

#include "anf/Support/Escape.h"

namespace anf {

std::string suggest(StringRef typed, ArrayRef<StringRef> names) {
  StringRef nearest;
  unsigned best = std::max<unsigned>(2, typed.size() / 3) + 1;
  for (StringRef name : names) {
    unsigned distance = typed.edit_distance(name, /*AllowReplacements=*/true, best);
    if (distance < best && distance < name.size()) {
      best = distance;
      nearest = name;
    }
  }
  return nearest.empty() ? "" : "; did you mean " + quote(nearest) + "?";
}

} // namespace anf
