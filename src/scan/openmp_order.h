// The part of happens-before that OpenMP's teams, barriers and tasks make, for one process. HappensBefore uses it.
//
// A task runs on the clock of its thread, so two that one thread ran are ordered. They could have raced, but a correct
// program may rely on that order too, as with a counter for each thread number.
#pragma once

#include "scan/vector_clock.h"

#include <memory>
#include <unordered_map>

namespace memreel::scan {

struct SyncEvent;

class OpenMpOrder {
  struct Team;
  struct Task;
  struct Dependence {
    uint64_t address;
    uint64_t flags;
  };

public:
  /// What one thread is in the middle of.
  struct Thread {
    std::vector<std::shared_ptr<Task>> tasks; // the running one last. A thread's part in a team is a task too
    std::vector<std::shared_ptr<Team>> forks;
    std::vector<Dependence> dependences; // for its next spawn or wait
    std::shared_ptr<Task> lastEnded;
  };

  OpenMpOrder();

  /// Has the thread's clock acquire or release what the note says. Returns whether it released.
  bool see(Thread &thread, VectorClock &clock, const SyncEvent &event);
  /// For a return to the runtime. The destructors of a task's private copies run after the task's own function.
  static bool seeReturn(Thread &thread, const VectorClock &clock);

private:
  Task &runningTask(Thread &thread);
  std::shared_ptr<Team> findTeam(const SyncEvent &event) const;
  bool seeTeam(Thread &thread, VectorClock &clock, const SyncEvent &event);
  void passBarrier(Task &member, VectorClock &clock);
  void spawn(Thread &thread, const VectorClock &clock, const SyncEvent &event);
  void begin(Thread &thread, VectorClock &clock, uint64_t address);

  std::vector<std::shared_ptr<Team>> forkedTeams_;
  /// For code outside any team, and for threads whose team was forked before the first event that was seen.
  std::shared_ptr<Team> unknownTeam_;
  std::unordered_map<uint64_t, std::shared_ptr<Task>> waitingTasks_; // by address
  /// The runtime makes the tasks of a loop by copying a pattern. A task that no note has made may be of any of these.
  std::vector<std::shared_ptr<Task>> patterns_;
};

} // namespace memreel::scan
