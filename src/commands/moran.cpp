#include "stats/moran.h"

#include "commands/score_tables.h"
#include "commands/spot_input.h"
#include "formats/csv_output.h"
#include "pathways/gene_finder.h"
#include "runtime/error.h"
#include "stats/spatial_weights.h"

namespace tissueformer {
namespace {

bool large_enough(const std::string& section, int64_t spots, const MoranOptions& options) {
  const bool enough = spots >= std::max(kFewestMoranSpots, options.neighbours + 2);
  if (!enough) warn("Section {} has only {}, and is left out.", section, counted(spots, "spot"));
  return enough;
}

Table of_genes(const MoranOptions& options, const Run& run) {
  SpotInput input = SpotInput::read(options, run, Positions::kRequired);
  const GenePanel& panel = input.spots.panel();
  Names genes = panel.names;
  if (!options.genes.empty()) {
    const Rows chosen = GeneFinder(panel.names, panel.aliases)
                            .find_all(comma_separated(options.genes), input.spots.name());
    genes = std::get<Names>(take({genes}, chosen).values);
    input.spots.use_genes(genes);
  }
  MoranTable table(genes);
  input.spots.for_each_section(
      [&](const std::string& name, const SpotChunk& spots, const NeighbourIndex& index) {
        if (large_enough(name, spots.size(), options))
          table.add(name, moran_i(nearest_weights(index, options.neighbours, options.grid),
                                  spots.values, std::ssize(genes)));
      });
  input.spots.report_qc();
  return table.table();
}

Table of_scores(const MoranOptions& options, const Run& run) {
  if (!options.genes.empty()) refuse("Give --genes or --table, not both.");
  const Dataset dataset = run.read(options.input);
  const StoredScores scores(dataset, table_keys(dataset, {options.table}).front(), {});
  MoranTable table(scores.columns);
  for (const PlacedSection& placed : dataset.placed_sections()) {
    ScoredSection section(placed, scores);
    if (!large_enough(placed.name, std::ssize(section.rows), options)) continue;
    const auto spot = [&](int64_t i) {
      return std::span(&scores.values(section.rows[i], 0), scores.columns.size());
    };
    const NeighbourIndex index(std::move(section.points));
    table.add(placed.name, moran_i(nearest_weights(index, options.neighbours, options.grid), spot,
                                   scores.values.cols()));
    check_interrupt();
  }
  return table.table();
}

}  // namespace

Response moran(const MoranOptions& options, const Run& run) {
  if (options.output.empty() && !run.takes_tables)
    refuse("--output FILE is required: the .csv file to write.");
  if (!options.output.empty()) run.output_format(options.output, {"csv"});
  Response response{.table = (options.table.empty() ? of_genes : of_scores)(options, run)};
  info(
      "Found Moran's I in {}, a feature and a section each; a feature that is constant in a "
      "section has none",
      counted(response.table.front().column.size(), "case"));
  if (!options.output.empty()) {
    write_file(options.output, csv_table(response.table));
  }
  return response;
}

}  // namespace tissueformer
