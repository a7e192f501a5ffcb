#include "query/origin/frame_end.h"

#include "replay/whereabouts.h"
#include "scan/walker.h"

#include <algorithm>

namespace memreel::query {
namespace {

/// It tells a fiber's stack from the thread's own.
std::string_view outermostFunction(const scan::Walker &walker, const SourceLocation *running) {
  const CallStack stack = walker.calls().stackAt(running);
  return stack.frames.empty() || stack.cut ? std::string_view() : stack.frames.back()->function;
}

} // namespace

std::optional<FrameEnd> findFrameEnd(const Trace &trace, const StepRef &step, scan::Instant before) {
  const auto epochs = trace.contents().epochsOf(step.position().stream);
  const scan::Replayer replayer(trace);
  scan::Walker walker(replayer, scan::Walker::Epochs(std::ranges::find(epochs, &step.window->epoch()), epochs.end()));
  walker.pauseAt(step->tick + (step->op->site && step->op->site->givesFrame));
  scan::Event event = walker.advance();
  for (bool hasPaused = false; event != scan::Event::End && !(hasPaused && event == scan::Event::Tick);
       event = walker.advance()) {
    hasPaused |= event == scan::Event::Pause;
    if (event == scan::Event::Tick)
      walker.skipTicks();
  }
  const auto frames = [&] { return walker.calls().frames(); };
  if (frames().empty() || frames().back().function != step->function().id)
    return std::nullopt;
  const auto isOwn = [own = frames().back()](const replay::Frame &frame) {
    return frame.address == own.address && frame.function == own.function;
  };
  size_t ownIndex = frames().size() - 1;
  const std::string_view ownStack = outermostFunction(walker, &replay::locate(trace.contents(), step->function()));

  for (bool hasJumped = false, isOnOwnStack = true; event != scan::Event::End; event = walker.advance()) {
    hasJumped |= event == scan::Event::NewStack;
    if (event != scan::Event::Tick)
      continue;
    const SourceLocation *location = walker.takeTick().location;
    if (!(walker.instant() < before))
      break;
    if (std::exchange(hasJumped, false)) {
      isOnOwnStack = outermostFunction(walker, location) == ownStack;
      ownIndex = std::ranges::find_if(frames(), isOwn) - frames().begin();
    }
    if (isOnOwnStack && (ownIndex >= frames().size() || !isOwn(frames()[ownIndex])))
      return FrameEnd{walker.instant().position(), location};
  }
  return std::nullopt;
}

} // namespace memreel::query
