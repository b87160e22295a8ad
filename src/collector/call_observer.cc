#include "collector/call_observer.h"

namespace traceanalyze::collector {

std::vector<std::unique_ptr<CallObserver>> MakeObservers(const Settings& /*settings*/,
                                                         Journal& /*journal*/) {
  return {};
}

}  // namespace traceanalyze::collector
