#include "RecordStore.h"

namespace anf {

template <typename T> const T &Record<T>::decode() const { return Store->decode(*this); }

template class Record<Type>;
template class Record<Literal>;
template class Record<std::vector<Attribute>>;

const Literal *AttributeList::find(StringRef name) const {
  for (const Attribute &attribute : llvm::reverse(entries()))
    if (attribute.name == name)
      return &attribute.value;
  return nullptr;
}

bool AttributeList::isSet(StringRef name) const {
  const Literal *value = find(name);
  return value && value->isSet();
}

std::vector<Attribute> AttributeList::with(StringRef name, Literal value) const {
  std::vector<Attribute> result(begin(), end());
  for (Attribute &attribute : llvm::reverse(result)) {
    if (attribute.name == name) {
      attribute = Attribute(name, std::move(value));
      return result;
    }
  }
  result.emplace_back(name, std::move(value));
  return result;
}

std::vector<Attribute> AttributeList::without(StringRef name) const {
  std::vector<Attribute> result(begin(), end());
  std::erase_if(result, [&](const Attribute &attribute) { return attribute.name == name; });
  return result;
}

bool AttributeList::sameAs(AttributeList other) const {
  auto covers = [](AttributeList a, AttributeList b) {
    return llvm::all_of(b, [&](const Attribute &attribute) {
      const Literal *value = a.find(attribute.name);
      return value && *value == *b.find(attribute.name);
    });
  };
  return Entries == other.Entries || (covers(*this, other) && covers(other, *this));
}

} // namespace anf
