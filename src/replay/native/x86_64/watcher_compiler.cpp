// The calls of an OrderedWatcher, at the places where the interpreter makes them, and its shortcuts around them.
#include "replay/native/x86_64/function_compiler.h"
#include "replay/native/x86_64/shortcut_site.h"

#include <algorithm>

namespace memreel::replay::x86 {

using namespace Xbyak::util;
using Xbyak::Label;

void FunctionCompiler::callWatcher(const Op &op, Shown shown, const ValueCache::Contents &contents) {
  if (!shortcuts_)
    return;
  cache_.save(contents, positionOf(op));
  a_.mov(rax, reinterpret_cast<uintptr_t>(&op) + static_cast<uintptr_t>(shown));
  a_.call(a_.show[std::ranges::any_of(contents.vectors, &ValueCache::Entry::words)]);
}

void FunctionCompiler::showBeforeEvent(const Op &op, const ValueCache::Contents &contents) {
  if (!shortcuts_)
    return;
  a_.mov(rcx, rax);
  callWatcher(op, Shown::Operation, contents);
  a_.mov(rax, rcx);
}

void FunctionCompiler::showOperation(const Op &op, const Xbyak::RegExp &place) {
  if (!shortcuts_)
    return;
  if (!shortcuts_->covers(op))
    return callWatcher(op, Shown::Operation, cache_.contents());
  Label &shown = labels_.emplace_back();
  const auto otherwise = [&]() -> Label & {
    // The flags would not survive a call before the branch, so the interpreter does both operations.
    if (feedsBranch(op))
      return exitAt(op);
    return rarely([this, &op, &shown, contents = cache_.contents()] {
      callWatcher(op, Shown::Operation, contents);
      a_.jmp(shown);
    });
  };
  shortcuts_->emit(op, {a_, cache_, place, feedsBranch(op), otherwise,
                        [this](std::function<void()> code) -> Label & { return rarely(std::move(code)); },
                        [this]() -> Label & { return labels_.emplace_back(); }});
  a_.L(shown);
}

} // namespace memreel::replay::x86
