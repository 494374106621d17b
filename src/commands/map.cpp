#include "commands/commands.h"
#include "report/html_report.h"
#include "report/map_figure.h"
#include "runtime/error.h"

namespace tissueformer {
namespace {

constexpr size_t kMostPanels = 400;

}  // namespace

Response map(const MapOptions& options, const Run& run) {
  const std::string format = run.output_format(options.output, {"png", "svg", "pdf", "html"});
  const MapLayer layer = column_layer(run.sources, options.color);
  std::vector<Layout> layouts;
  for (const auto& source : run.sources) layouts.push_back(find_layout(*source, options.input));
  std::vector<const Layout*> views;
  for (const Layout& layout : layouts) views.push_back(&layout);
  const auto sections = place_sections(run.sources, views);
  if (sections.empty()) {
    refuse("{}: no cell is left to draw. Check --subset and --coords.",
           run.sources.front()->name());
  }

  if (format == "html") {
    HtmlReport report("Map of " + layer.name, listing(run.record["inputs"].get<Names>()));
    report.add_map("", sections, {&layer, 1});
    write_file(options.output, report.render());
  } else if (sections.size() > kMostPanels) {
    refuse(
        "{}: a figure holds at most {} sections, and there are {}. Use --subset, or write .html.",
        run.sources.front()->name(), kMostPanels, sections.size());
  } else {
    write_file(options.output, draw_map(sections, layer, format));
  }
  info("Drew {} in {} to {}", layer.name, counted(std::ssize(sections), "section"), options.output);
  return {};
}

}  // namespace tissueformer
