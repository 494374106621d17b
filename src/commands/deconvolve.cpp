#include "commands/priors.h"
#include "commands/spot_results.h"
#include "pathways/deconvolution.h"

namespace tissueformer {

Response deconvolve(const DeconvolveOptions& options, const Run& run) {
  run.check_results(options.output);
  const TypeProfiles profiles = load_profiles(options, options.input, run);
  SpotInput input = SpotInput::read(options, run, Positions::kOptional);
  require_counts(input.spots.dataset(), "deconvolution");
  const Deconvolution model(profiles, input.species, options.seed, input.spots);
  const Json record = {{"method", "rctd"},
                       {"reference", profiles.origin},
                       {"sigma", model.sigma()},
                       {"genes", model.genes()}};
  std::vector<SpotTable> tables = {{"proportions", profiles.types, record}};
  const bool knows_sizes = profiles.sizes.size() > 0;
  if (knows_sizes) tables.push_back({"cell_proportions", profiles.types, record});

  SpotResults results(input, std::move(tables), options, run);
  const auto compute = [&](const SpotChunk& spots) -> ScoreMatrix {
    ScoreMatrix of_counts = model(spots);
    if (!knows_sizes) return of_counts;
    const ScoreMatrix cells = of_counts * profiles.sizes.cast<float>().cwiseInverse().asDiagonal();
    ScoreMatrix both(spots.size(), 2 * cells.cols());
    both << of_counts, cells.rowwise().sum().cwiseInverse().asDiagonal() * cells;
    return both;
  };
  input.spots.map(compute, [&](const SpotChunk& chunk, const ScoreMatrix& values) {
    results.write(chunk, values);
  });
  results.commit("Cell types");
  return {};
}

}  // namespace tissueformer
