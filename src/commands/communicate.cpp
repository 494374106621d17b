#include "commands/spot_results.h"
#include "formats/gene_set_files.h"
#include "pathways/communication.h"
#include "runtime/checksum.h"
#include "runtime/threads.h"
#include "stats/quantiles.h"
#include "stats/spatial_weights.h"

namespace tissueformer {

Response communicate(const CommunicateOptions& options, const Run& run) {
  constexpr int64_t kRowsPerWave = 4096;
  run.check_results(options.output);
  const auto resource = read_ligand_receptors(options.pairs);
  SpotInput input = SpotInput::read(options, run, Positions::kRequired);
  const Communication model(resource, options.pairs, input.species, options.min_share, input.spots);
  const Names& names = model.names();
  std::vector<SpotTable> tables = {
      {"score_communicate",
       names,
       {{"method", "cosine"},
        {"pairs",
         {{"origin", options.pairs}, {"hash", Checksum().add(join(names, "\n")).text()}}}}}};
  if (options.permutations > 0) tables.push_back({"pval_communicate", names});
  const auto width = std::ssize(names) * std::ssize(tables);
  SpotResults results(input, std::move(tables), options, run);

  std::vector<double> bandwidths;
  std::vector<double> neighbours;
  input.spots.for_each_section(
      [&](const std::string& /*name*/, const SpotChunk& spots, const NeighbourIndex& index) {
        bandwidths.push_back(options.bandwidth ? *options.bandwidth : index.typical_radius(5));
        const SparseRows weights = gaussian_weights(index, bandwidths.back(), options.include_self);
        neighbours.push_back(static_cast<double>(weights.indices.size()) /
                             static_cast<double>(spots.size()));
        const SparseRows terms = model.terms(spots.values);
        for (int64_t first = 0; first < spots.size(); first += kRowsPerWave) {
          const int64_t count = std::min(kRowsPerWave, spots.size() - first);
          ScoreMatrix values(count, width);
          parallel_for(count, 32, [&](int64_t begin, int64_t end) {
            const Scores scores = model.score(terms, weights, first + begin, first + end,
                                              options.permutations, options.seed);
            values.block(begin, 0, end - begin, std::ssize(names)) = scores.values;
            if (scores.p.size() > 0)
              values.block(begin, std::ssize(names), end - begin, std::ssize(names)) = scores.p;
          });
          results.write({{&spots.rows[first], &spots.rows[first] + count},
                         {},
                         {&spots.depths[first], &spots.depths[first] + count}},
                        values);
          check_interrupt();
        }
      });
  const std::string reach =
      std::format("A bandwidth of {:.4g} gives a spot about {:.1f} neighbours", median(bandwidths),
                  median(neighbours));
  if (median(neighbours) < 2) {
    warn("{}. Raise --bandwidth, which is in the unit of the positions.", reach);
  } else {
    info("{}", reach);
  }
  results.commit("Ligands and receptors");
  return {};
}

}  // namespace tissueformer
