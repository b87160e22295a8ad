traceanalyze_library(report
  SOURCES
    formats.cc
    json.cc
    json_diagnosis.cc
    json_occupancy.cc
    keys.cc
    narrative_background.cc
    narrative_stories.cc
    narrative_verdict.cc
    page.cc
    phrases.cc
    report.cc
    source_lines.cc
    text.cc
    text_occupancy.cc
  LIBRARIES traceanalyze_analysis traceanalyze_hazards nlohmann_json::nlohmann_json)

file(GLOB rule_pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/rules/*.md")
list(FILTER rule_pages EXCLUDE REGEX "/README\\.md$")
traceanalyze_embed(traceanalyze_report RulePages ${rule_pages})
