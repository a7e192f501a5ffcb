// The client of guard-worker-N, which holds one version of LLVM.
#pragma once

#include "guard/host/basics.h"

#include <optional>

namespace memreel::guard {

// A file of IR or bitcode, and what to call it in messages.
struct IrFile {
  Path path;
  std::string name = path;
};

struct CheckSettings {
  std::string triple; // Empty for the file's own.
  std::string cpu;
  std::string features;
  std::string level = "2";
  bool globalIsel = false;
  bool optimizeFirst = false;
};

struct Hit {
  std::string function;
  std::string demangled;
  std::string file;
  unsigned line = 0;
  std::string instruction;
  std::string doubledRegister;
};

struct Reply {
  std::string error; // If not empty, no other field holds.
  bool crashed = false;
  std::string warnings;
  std::string triple;
  bool isAArch64 = false;
  bool isKnownTarget = false;
  bool isBitcode = false;
  bool isBlank = false;    // It has no function, variable or target.
  std::vector<Hit> hits;   // From check.
  unsigned guarded = 0;    // From fix.
  std::string instruction; // From removeInstruction.

  explicit operator bool() const { return error.empty(); }
};

class Worker {
public:
  // Newest first.
  static std::vector<Worker> installed(Deadline deadline = Deadline::max());

  int version() const { return version_; }

  Reply read(const IrFile &input, const std::string &triple = "") const;
  Reply check(const IrFile &input, const CheckSettings &settings) const;
  Reply fix(const IrFile &input, const std::string &triple, const Path &output, bool asBitcode) const;

  // These write text.
  Reply print(const IrFile &input, const Path &output) const;
  Reply isolate(const IrFile &input, const std::string &function, const Path &output) const;
  Reply markOptNone(const IrFile &input, const std::string &function, const Path &output) const;
  // A new parameter takes the place of the result. Terminators do not count; past the end, `instruction` is empty.
  Reply removeInstruction(const IrFile &input, unsigned index, const Path &output) const;

private:
  struct Request;
  Worker(int version, Deadline deadline) : version_(version), deadline_(deadline) {}
  Reply ask(const Request &request, const IrFile &input, const Path &output = {}) const;

  int version_;
  Deadline deadline_;
};

} // namespace memreel::guard
