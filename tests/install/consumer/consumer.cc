#include <traceanalyze/region.h>

int main() {
  traceanalyze::Region region("nothing");
  region.End();
}
