#include "runtime/core/objects.h"

#include "format/abi.h"
#include "runtime/core/process.h"
#include "runtime/core/system.h"
#include "runtime/stack_room.h"

#include <link.h>
#include <span>

namespace memreel::runtime {
namespace {

struct Note {
  ElfW(Nhdr) header;
  char name[sizeof abi::kNoteName];
  int32_t distances[2];

  bool is(abi::NoteType type) const {
    return header.n_type == static_cast<uint32_t>(type) && header.n_namesz == sizeof name &&
           __builtin_memcmp(name, abi::kNoteName, sizeof name) == 0;
  }
  uint64_t target(size_t index) const { return reinterpret_cast<uint64_t>(this) + distances[index]; }
};

template <class Visit>
void forEachNote(const dl_phdr_info &object, Visit visit) {
  for (const ElfW(Phdr) &segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE)
      continue;
    const auto padded = [step = segment.p_align == 8 ? 7U : 3U](uint64_t bytes) {
      return (bytes + step) & ~uint64_t{step};
    };
    for (uint64_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto &note = *reinterpret_cast<const Note *>(object.dlpi_addr + segment.p_vaddr + at);
      visit(note);
      at = padded(padded(at + sizeof note.header + note.header.n_namesz) + note.header.n_descsz);
    }
  }
}

int startObject(dl_phdr_info *object, size_t /*size*/, void * /*data*/) {
  forEachNote(*object, [](const Note &note) {
    if (note.is(abi::NoteType::Global))
      *reinterpret_cast<uint64_t *>(note.target(1)) = note.target(0);
    else if (note.is(abi::NoteType::RecordingFlag))
      *reinterpret_cast<uint8_t *>(note.target(0)) = 1;
  });
  return 0;
}

/// The shared runtime is linked to be initialised before any other object.
__attribute__((constructor(101))) void startFirstObjects() { startObjects(); }

} // namespace

void startObjects() {
  if (!hasSession())
    return;
  dl_iterate_phdr(startObject, nullptr);
  extendMainStack();
}

MEMREEL_EXPORT void __memreel_start_object(uint8_t *isRecorded) {
  if (*isRecorded)
    return;
  startObjects();
  *isRecorded = hasSession(); // a linker script may have dropped the note
}

} // namespace memreel::runtime
