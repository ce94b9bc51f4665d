// Owns a module's records, and the values decoded for them.
#ifndef ANF_LIB_IR_RECORDSTORE_H
#define ANF_LIB_IR_RECORDSTORE_H

#include "anf/IR/Record.h"

#include "llvm/Support/Allocator.h"

#include <deque>
#include <mutex>
#include <tuple>

namespace anf {

class RecordStore {
public:
  void setDecoder(const Decoder &decoder) { TheDecoder = &decoder; }

  template <typename T> const Record<T> *fromBytes(Encoded encoded, bool holdsFunction = false) {
    assert(TheDecoder && "the module has no decoder");
    auto *record = new (Records) Record<T>;
    record->Bytes = encoded.bytes;
    record->Form = encoded.form;
    record->Store = this;
    record->HoldsFunction = holdsFunction;
    return record;
  }

  template <typename T> const Record<T> *fromValue(T value, bool holdsFunction = false) {
    auto *record = new (Records) Record<T>;
    record->HoldsFunction = holdsFunction;
    std::lock_guard lock(Mutex);
    record->Decoded = &std::get<std::deque<T>>(Values).emplace_back(std::move(value));
    return record;
  }

  template <typename T> const T &decode(const Record<T> &record) {
    T value;
    TheDecoder->decode(record.encoded(), value);
    std::lock_guard lock(Mutex);
    if (!record.Decoded)
      record.Decoded = &std::get<std::deque<T>>(Values).emplace_back(std::move(value));
    return *record.Decoded;
  }

private:
  const Decoder *TheDecoder = nullptr;
  llvm::BumpPtrAllocator Records;
  std::mutex Mutex;
  std::tuple<std::deque<Type>, std::deque<Literal>, std::deque<std::vector<Attribute>>> Values;
};

} // namespace anf

#endif // ANF_LIB_IR_RECORDSTORE_H
