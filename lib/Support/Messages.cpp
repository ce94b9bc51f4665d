// Standard error, shared between messages and the line that shows progress.
#include "anf/Support/Tool.h"

#include "llvm/Support/Process.h"

#include <mutex>

namespace anf {

namespace {

class MessageStream final : public raw_ostream {
public:
  MessageStream() : raw_ostream(/*unbuffered=*/true) { enable_colors(true); }
  bool is_displayed() const override { return llvm::errs().is_displayed(); }
  bool has_colors() const override { return llvm::errs().has_colors(); }

  void showStatus(StringRef status) {
    std::lock_guard lock(Mutex);
    if (InsideLine || (status.empty() && !ShowsStatus))
      return;
    // A line that wraps cannot be erased.
    unsigned columns = llvm::sys::Process::StandardErrColumns();
    llvm::errs() << (EraseLine + status.take_front((columns ? columns : 80) - 1)).str();
    ShowsStatus = !status.empty();
  }

private:
  static constexpr StringRef EraseLine = "\r\x1b[K";

  void write_impl(const char *data, size_t size) override {
    if (size == 0)
      return;
    std::lock_guard lock(Mutex);
    if (std::exchange(ShowsStatus, false))
      llvm::errs() << EraseLine;
    // With standard error closed or full there is nobody to tell, and the work goes on.
    llvm::errs().write(data, size);
    llvm::errs().clear_error();
    InsideLine = data[size - 1] != '\n';
  }
  uint64_t current_pos() const override { return llvm::errs().tell(); }

  std::mutex Mutex;
  bool ShowsStatus = false;
  bool InsideLine = false;
};

} // namespace

static MessageStream &messageStream() {
  static MessageStream stream;
  return stream;
}

raw_ostream &messages() { return messageStream(); }
void showStatus(const Twine &status) { messageStream().showStatus(status.str()); }

} // namespace anf
