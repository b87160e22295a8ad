#pragma once

#include <optional>
#include <string>
#include <vector>

#include "program/phases/pieces.h"

namespace traceanalyze {

// Decides which pieces are set-up and teardown, and makes a named phase of each kind of piece.
Outline GroupIntoPhases(const Program& program, const IssuedWork& work,
                        const std::vector<FoundLoop>& loops, const Pieces& pieces);

// Makes the names unique, and gives a run's only work a fitting one. A segment's are left as they
// are, until those of all segments are together.
void SettleNames(const std::optional<std::string>& range, std::vector<Phase>& phases);

}  // namespace traceanalyze
