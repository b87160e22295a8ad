find_package(ZLIB REQUIRED)

traceanalyze_library(report
  SOURCES
    document.cc
    formats.cc
    html.cc
    html_timeline.cc
    json.cc
    json_diagnosis.cc
    json_occupancy.cc
    keys.cc
    narrative_background.cc
    narrative_stories.cc
    narrative_verdict.cc
    op_rows.cc
    page.cc
    perfetto.cc
    phrases.cc
    prometheus.cc
    report.cc
    rule_pages.cc
    source_lines.cc
    tables.cc
    text.cc
    text_occupancy.cc
  LIBRARIES traceanalyze_rules traceanalyze_hazards nlohmann_json::nlohmann_json ZLIB::ZLIB)

file(GLOB rule_pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/rules/*.md")
list(FILTER rule_pages EXCLUDE REGEX "/README\\.md$")
traceanalyze_embed(traceanalyze_report RulePageFiles ${rule_pages})

# The scripts are joined in this order, and share one scope.
traceanalyze_embed(traceanalyze_report HtmlSources
  html/page.html
  html/style.css
  html/units.js
  html/canvas.js
  html/data.js
  html/lanes.js
  html/view.js
  html/timeline.js
  html/input.js
  html/details.js
  html/occupancy.js
  html/rates.js
  html/main.js)
