cmake_policy(VERSION 3.22)

# traceanalyze_embed(TARGET FUNCTION FILE...) builds the files into TARGET, and defines there
#   std::vector<EmbeddedFile> traceanalyze::FUNCTION();
function(traceanalyze_embed target function)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${function}.cc")
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" REGEX "^[^/]" OUTPUT_VARIABLE files)
  add_custom_command(
    OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-DFUNCTION=${function}" "-DFILES=${files}" "-DSOURCE=${source}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${files} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
  target_sources(${target} PRIVATE "${source}")
endfunction()

# The command above runs this file as a script.
if(CMAKE_SCRIPT_MODE_FILE)
  set(rows "")
  foreach(file IN LISTS FILES)
    get_filename_component(name "${file}" NAME)
    file(SIZE "${file}" size)
    file(READ "${file}" hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND rows "      {\"${name}\", {\"${escaped}\", ${size}}},\n")
  endforeach()
  file(WRITE "${SOURCE}" "#include <vector>

#include \"base/embedded_file.h\"

namespace traceanalyze {
std::vector<EmbeddedFile> ${FUNCTION}() {
  return {
${rows}  };
}
}  // namespace traceanalyze
")
endif()
