#include "collector/call_observer.h"

#include "collector/deep/deep_observer.h"
#include "collector/stacks/stack_observer.h"

namespace traceanalyze::collector {

std::vector<std::unique_ptr<CallObserver>> MakeObservers(const Settings& settings,
                                                         Journal& journal) {
  std::vector<std::unique_ptr<CallObserver>> observers;
  if (settings.stacks) observers.push_back(std::make_unique<StackObserver>(journal));
  if (settings.deep) {
    observers.push_back(std::make_unique<DeepObserver>(journal, settings.window.WholeRun(),
                                                       FindParameterQueries()));
  }
  return observers;
}

}  // namespace traceanalyze::collector
