find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)

traceanalyze_library(symbols
  SOURCES
    debug_info.cc
    elf_file.cc
    recorded_stacks.cc
    symbol_file.cc
    symbolizer.cc
  LIBRARIES traceanalyze_base traceanalyze_format absl::flat_hash_map absl::strings
            PkgConfig::LIBDW ZLIB::ZLIB)
