#include "rules/confidence.h"

#include <algorithm>
#include <cmath>

namespace traceanalyze {
namespace {

uint64_t CountAssumedSteps(const Program& program, const Forecaster& forecaster) {
  const Outline& outline = program.outline;
  uint64_t steps = 0;
  for (Index phase = 0; phase < outline.phases.size(); ++phase) {
    if (forecaster.PacingOf(phase) == Pacing::kAssumed)
      steps += program.OwnSteps(outline.phases[phase]).size();
  }
  return steps;
}

uint64_t CountOwnBacklog(const Program& program) {
  return std::ranges::count_if(program.backlog, [&](OpIndex op) {
    return program.trace.segment.Owns(program.trace.ops[op]);
  });
}

}  // namespace

void CountOddities(const Evidence& evidence, const Forecaster& forecaster, Diagnosis& diagnosis) {
  const RunModel& model = evidence.model;
  const GraphTallies& tallies = model.graph.tallies;
  diagnosis.anomalies = {
      {"missing_calls", "operations whose call is not in the trace", tallies.missing_calls},
      {"wrapped_ids", "operations whose correlation id several calls have",
       model.trace.ambiguous_joins},
      {"zero_length_operations", "operations of no length", tallies.zero_length_ops},
      {"overlapping_operations", "operations that began before one that they follow had ended",
       tallies.overlapping_ops},
      {"skewed_times", "places where the host's and the GPU's clocks disagree",
       tallies.skewed_times},
      {"graph_gaps", "long gaps in graph launches, where nodes seem to be missing from the trace",
       tallies.graph_gaps},
  };
  diagnosis.inferences = {
      {"graph_edges", "graph edges", tallies.inferred_graph_edges},
      {"stream_dependencies", "waits between streams", tallies.inferred_dependencies},
      {"queue_waits", "waits in shared hardware queues", tallies.inferred_queue_waits},
      {"host_waits", "targets of host waits", tallies.inferred_host_waits},
      {"thread_handoffs", "hand-offs between threads", tallies.inferred_handoffs},
      {"host_functions", "durations of host functions", tallies.inferred_callbacks},
      {"backlog", "operations queued before the capture began, or waiting for such work",
       CountOwnBacklog(evidence.program)},
      {"paced_steps", "steps assumed to be paced, where a fix shortens latency but not the run",
       CountAssumedSteps(evidence.program, forecaster)},
  };
  for (std::vector<Tally>* list : {&diagnosis.anomalies, &diagnosis.inferences}) {
    std::erase_if(*list, [](const Tally& tally) { return tally.count == 0; });
  }
}

void StateConfidence(const Program& program, uint64_t ops, Diagnosis& diagnosis) {
  const auto recording =
      std::ranges::find(diagnosis.critical_path.parts, "recording", &TimePart::key);
  // Less than this is within the difference between two runs.
  diagnosis.recorder_matters = Share(recording->duration, program.CapturedTime()) > 0.05;

  uint64_t anomalies = 0;
  for (const Tally& tally : diagnosis.anomalies) anomalies += tally.count;
  if (diagnosis.doubt || anomalies > ops / 4) {
    diagnosis.confidence = Confidence::kLow;
  } else if (anomalies > 0 || program.trace.losses.Any() ||
             diagnosis.SpentOnWork().UnexplainedShare() > 0.05 ||
             std::abs(diagnosis.replay.error) > 0.02) {
    diagnosis.confidence = Confidence::kMedium;
  }
}

}  // namespace traceanalyze
