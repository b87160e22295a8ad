find_package(ZLIB REQUIRED)

traceanalyze_library(report
  SOURCES
    formats.cc
    keys.cc
    report.cc
    rule_pages.cc
    exports/op_rows.cc
    exports/perfetto.cc
    exports/exposition.cc
    exports/prometheus.cc
    html/html.cc
    html/packed_stacks.cc
    html/packed_timeline.cc
    html/timeline_spans.cc
    json/diagnosis.cc
    json/host.cc
    json/job.cc
    json/json.cc
    json/occupancy.cc
    json/phases.cc
    json/work.cc
    narrative/background.cc
    narrative/fixes.cc
    narrative/focus.cc
    narrative/host.cc
    narrative/job.cc
    narrative/phases.cc
    narrative/phrases.cc
    narrative/promise.cc
    narrative/segments.cc
    narrative/source_lines.cc
    narrative/stories.cc
    narrative/tables.cc
    narrative/verdict.cc
    show/focus_choice.cc
    show/host.cc
    show/listing.cc
    show/phases.cc
    show/ranges.cc
    show/site.cc
    text/document.cc
    text/occupancy.cc
    text/page.cc
    text/sections.cc
    text/text.cc
  LIBRARIES traceanalyze_rules traceanalyze_hazards nlohmann_json::nlohmann_json ZLIB::ZLIB)

file(GLOB rule_pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/rules/*.md")
list(FILTER rule_pages EXCLUDE REGEX "/README\\.md$")
traceanalyze_embed(traceanalyze_report RulePageFiles ${rule_pages})

# The scripts are joined in this order, and share one scope.
traceanalyze_embed(traceanalyze_report HtmlSources
  html/page.html
  html/style.css
  html/units.js
  html/dom.js
  html/canvas.js
  html/data.js
  html/names.js
  html/lanes.js
  html/view.js
  html/blockers.js
  html/timeline.js
  html/pointer.js
  html/keys.js
  html/statistics.js
  html/details.js
  html/search.js
  html/tables.js
  html/links.js
  html/overview.js
  html/rates.js
  html/main.js)
