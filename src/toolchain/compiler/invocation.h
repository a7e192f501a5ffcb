// What a compiler command line asks for, as far as the wrappers need to know.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace memreel::toolchain {

struct Invocation {
  std::vector<std::string> clangArguments; // the user's, without memreel's own flags

  std::string mode = "record"; // or "log" or "check"
  std::vector<std::string> only;
  std::vector<std::string> skip;
  std::optional<unsigned> mirrorBits;
  std::string replacedCompiler; // when a build system runs the wrapper as a launcher

  bool asksForHelp = false;
  bool hasInputs = false;
  unsigned linkableInputs = 0; // headers are only precompiled
  bool readsStandardInput = false;
  std::string output = "a.out";
  bool onlyPreprocesses = false;
  bool makesCode = true; // not with -E, -M, -fsyntax-only and the like
  bool stopsBeforeLink = false;
  bool relocatable = false;
  bool shared = false;
  bool staticFlag = false;
  bool omitsDefaultLibraries = false;
  bool namesLibc = false;
  bool omitsCxxLibrary = false;
  bool linksCxxLibraryStatically = false;
  bool namesOperatorNewLibrary = false; // a C++ library, or an allocator
  std::set<std::string> wrappedSymbols; // by the linker's --wrap

  bool lto = false;
  bool isThinLtoBackend = false;
  bool linksAtO0 = false;
  std::vector<std::string> objects;
  std::string linker;     // -fuse-ld
  std::string linkerPath; // --ld-path

  std::string target;
  std::string narrowPointerFlag; // such as -m32
  std::set<std::string> sanitizers;

  bool records() const { return mode != "log"; }
  bool logs() const { return mode != "record"; }
  bool links() const { return linkableInputs != 0 && !stopsBeforeLink; }
  bool linksProgram() const { return links() && !shared && !relocatable; }
  bool linksStatically() const { return staticFlag && !shared; }
};

/// Throws std::runtime_error if one of memreel's own flags is wrong.
Invocation parseInvocation(const std::vector<std::string> &arguments);

} // namespace memreel::toolchain
