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
  bool hasLinkableInputs = false; // headers are only precompiled
  bool stopsBeforeLink = false;
  bool relocatable = false;
  bool shared = false;
  bool staticFlag = false;
  bool omitsDefaultLibraries = false;
  bool namesLibc = false;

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
  bool links() const { return hasLinkableInputs && !stopsBeforeLink; }
  bool linksStatically() const { return staticFlag && !shared; }
};

/// Throws std::runtime_error if one of memreel's own flags is wrong.
Invocation parseInvocation(const std::vector<std::string> &arguments);

} // namespace memreel::toolchain
