#include "record/trace_path.h"

#include "format/file.h"
#include "memreel/trace.h"
#include "support/programs.h"

#include <cerrno>
#include <cstring>
#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

namespace memreel::record {
namespace {

bool startsWith(const std::string &path, std::string_view magic) {
  const support::Descriptor file(support::isFile(path) ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1);
  std::string start(magic.size(), 0);
  return pread(file.number(), start.data(), start.size(), 0) > 0 && start == magic;
}

} // namespace

void refuseToReplaceProgram(const Options &options) {
  const std::optional<support::Path> program = support::findProgram(options.command.front());
  if ((program && support::isSameFile(*program, options.output)) || startsWith(options.output, ELFMAG))
    throw Error(fmt::format("{} is a program, which the trace would replace; choose another path with -o",
                            support::visible(options.output)));
}

std::optional<FileIdentity> identityOf(const std::string &path) {
  struct statx status{};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_INO | STATX_BTIME, &status) != 0)
    return std::nullopt;
  return FileIdentity{uint64_t{status.stx_dev_major} << 32 | status.stx_dev_minor, status.stx_ino,
                      status.stx_btime.tv_sec * 1'000'000'000 + status.stx_btime.tv_nsec};
}

bool isAtItsPath(const support::OutputFile &file) {
  return !file.isRegular() || identityOf(file.target()) == identityOf(file.pathForReading());
}

std::unique_ptr<support::OutputFile> openBeside(const std::string &path) {
  const support::Path wanted = path;
  support::Path folder = wanted.parent_path();
  std::error_code error;
  while (!std::filesystem::is_directory(folder, error) && folder.has_relative_path())
    folder = folder.parent_path();
  for (pid_t number = getpid();; ++number) {
    const support::Path name =
        folder / fmt::format("{}.{}{}", wanted.stem().string(), number, wanted.extension().string());
    if (!std::filesystem::exists(std::filesystem::symlink_status(name, error)))
      return std::make_unique<support::OutputFile>(name);
  }
}

std::unique_ptr<support::OutputFile> copyBeside(const support::OutputFile &file, const std::string &path) {
  std::unique_ptr<support::OutputFile> copy = openBeside(path);
  constexpr size_t kPieceBytes = 1U << 30;
  ssize_t copied = 0;
  for (off_t offset = 0; (copied = sendfile(copy->descriptor(), file.descriptor(), &offset, kPieceBytes)) > 0;) {
  }
  if (copied < 0)
    throw Error(fmt::format("cannot write {}: {}", support::visible(copy->target()), std::strerror(errno)));
  copy->finish();
  return copy;
}

void removeIndexOf(const std::string &path) {
  if (startsWith(path, {reinterpret_cast<const char *>(format::kFileMagic.data()), format::kFileMagic.size()}))
    unlink((path + ".index").c_str());
}

} // namespace memreel::record
