// What `who`, `history`, `show` and `origin` take a LOCATION to mean, when it may be any C expression.
//
//   const Subject subject(inquiry, options.question);
//   if (!subject.isInMemory())
//     return subject.show(json);
//   answer(subject.question());
#pragma once

#include "cli/locating.h"

namespace memreel::cli {

class Subject {
public:
  /// Throws Error if the text means nothing.
  Subject(Inquiry &inquiry, const query::QuestionOptions &options);
  ~Subject();

  /// If not, it is computed, or kept in a register.
  bool isInMemory() const { return question_.has_value(); }
  /// Throws Error, with what to ask instead, unless it is in memory.
  const query::Question &question() const;
  /// Whether it holds a container or the like, whose bytes say little.
  bool needsItsContents() const;

  // These print an answer, and return the exit status.
  int show(bool json) const;
  /// Where a variable in a register was last given another value.
  int showAssignment(bool json) const;

private:
  struct Evaluation;
  Evaluation &evaluation() const;
  bool startsWithLocal() const;
  void evaluate(const std::string &text);

  Inquiry &inquiry_;
  query::QuestionOptions options_;
  std::optional<query::Question> question_;
  mutable std::unique_ptr<Evaluation> evaluation_;
};

/// For `crash`: a heading, and a line for each of the stream's innermost frames at its end, with their arguments. Empty
/// if none has any.
std::string framesWithArguments(Inquiry &inquiry, const Stream &stream);

} // namespace memreel::cli
