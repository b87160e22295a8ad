// An idiom is a common way to use a library, such as reading a loss with .item(). It is known by
// its signs, and has its own way to write each fix.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/enum_set.h"
#include "program/frameworks/roles.h"
#include "program/remedy.h"

namespace traceanalyze {

// What a trace shows of a call, whichever library made it.
enum class Trait : uint8_t {
  kUpload,
  kDownload,
  kScalar,       // A download of a number or two.
  kSmall,        // A copy of no more than a list in a program's text would hold.
  kStaged,       // The library also copied or converted the data on the host.
  kAfterLoader,  // The thread has launched nothing since it got a batch.
  kFromPool,     // It allocates from a stream-ordered pool.
  kInSetUp,
  kDirect,  // The user's compiled code calls CUDA itself.
};
using Traits = EnumSet<Trait>;

// A call has a sign if it has every part of it that is given.
struct Sign {
  // A frame on its stack whose path holds `file`, and whose function is called `function`.
  std::string_view file;
  std::string_view function;
  bool is_innermost = false;  // That frame is the last in Python.

  std::string_view range;        // The operator around it.
  std::string_view next_kernel;  // A part of the name of the next that its thread launches.
  Roles roles;
  Traits traits;
};

// One fix as an idiom writes it.
struct Advice {
  std::vector<Remedy> remedies;
  std::string_view text;
  std::string_view before;  // A few lines of each, or none.
  std::string_view after;
  // Where the idiom knows better than the trace and the rule.
  std::optional<Change> change;
  std::string_view condition;
  bool removes_work = false;  // It is not the rule's fix, but spares the program the work itself.
};

struct Idiom {
  std::string_view name;    // A key of JSON reports.
  std::vector<Sign> signs;  // Any one is enough. With none, it is whatever the library does.
  std::vector<Advice> advice;
};

}  // namespace traceanalyze
