// On a terminal, a long run shows what it is doing on one line, which it erases at the end.
#include "Feature.h"
#include "Reports.h"
#include "anf/Support/SignalBlock.h"

#include "llvm/Support/Process.h"

#include <condition_variable>
#include <thread>

namespace anf {

namespace {

class Progress final : public Feature {
public:
  ~Progress() override { stop(); }

  bool isWanted() const override {
    return Delay >= 0 && messages().is_displayed() && StringRef(std::getenv("TERM")) != "dumb";
  }

  Error start(const Job &job) override {
    WritesToTerminal = job.output == "-" && llvm::sys::Process::StandardOutIsDisplayed();
    Start = Clock::now();
    // Signals are for the thread that owns the unfinished output.
    SignalBlock inherited;
    Ticker = std::thread([this] { tick(); });
    return Error::success();
  }

  void beforeStage(Stage stage) override {
    if (stage == Stage::Write && WritesToTerminal)
      stop();
    else
      setActivity(stageName(stage).str());
  }

  Error beforePass(const PassRun &run) override {
    setActivity("pass " + withCommas(++NumPasses) + ", " + run.info.name + ", on " +
                withCommas(run.module.numNodes()) + " nodes");
    return Error::success();
  }

  Error finish(const Module *) override {
    stop();
    return Error::success();
  }

private:
  using Clock = std::chrono::steady_clock;

  void setActivity(std::string activity) {
    std::lock_guard lock(Mutex);
    Activity = std::move(activity);
    draw();
  }

  void draw() const {
    double seconds = std::chrono::duration<double>(Clock::now() - Start).count();
    if (seconds >= Delay)
      showStatus("[" + Twine(static_cast<uint64_t>(seconds)) + " s] " + Activity);
  }

  void tick() {
    std::unique_lock lock(Mutex);
    while (!Wake.wait_for(lock, std::chrono::milliseconds(250), [&] { return Stopping; }))
      draw();
  }

  void stop() {
    if (!Ticker.joinable())
      return;
    {
      std::lock_guard lock(Mutex);
      Stopping = true;
    }
    Wake.notify_one();
    Ticker.join();
    showStatus("");
  }

  cl::opt<double> Delay{"progress-after", cl::init(1), cl::value_desc("seconds"),
                        cl::cat(reportingOptions()),
                        cl::desc("When a terminal starts to show progress (default 1; -1: never)")};
  bool WritesToTerminal = false;
  uint64_t NumPasses = 0;
  Clock::time_point Start;
  std::thread Ticker;
  std::condition_variable Wake;
  /// Guards the two below.
  std::mutex Mutex;
  std::string Activity;
  bool Stopping = false;
};

} // namespace

std::unique_ptr<Feature> createProgress() { return std::make_unique<Progress>(); }

} // namespace anf
