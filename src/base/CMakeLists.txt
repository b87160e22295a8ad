find_package(PkgConfig REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)

# The workload program links this too, and none of the libraries below.
traceanalyze_library(quantity SOURCES quantity.cc)

traceanalyze_library(base
  SOURCES
    demangle.cc
    heap.cc
    installation.cc
    intervals.cc
    large_vector.cc
    output.cc
    shell.cc
    side_work.cc
    spelling.cc
    text.cc
    units.cc
  LIBRARIES traceanalyze_quantity absl::str_format absl::strings PkgConfig::utf8proc Threads::Threads)
target_compile_definitions(traceanalyze_base PRIVATE TRACEANALYZE_VERSION="${PROJECT_VERSION}")
