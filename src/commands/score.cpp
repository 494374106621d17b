#include <algorithm>

#include "commands/score_tables.h"
#include "commands/spot_results.h"
#include "formats/gene_set_files.h"
#include "pathways/builtin.h"
#include "runtime/error.h"

namespace tissueformer {
namespace {

constexpr int64_t kSpotsForReliability = 2000;

// The record of the first table that `score` made in this file.
Json stored_record(const Source& source) {
  for (const std::string& key : source.obsm_keys()) {
    if (Json record = table_record(source, key); record.contains("universe")) return record;
  }
  refuse(
      "{}: it holds no scores, and so no gene universe. Give --like an .h5ad file that score "
      "wrote.",
      source.name());
}

// A file's name may hold a comma itself.
Names collections(const Names& lists) {
  Names all;
  for (const std::string& list : lists)
    std::ranges::copy(std::filesystem::exists(list) ? Names{list} : split(list, ','),
                      std::back_inserter(all));
  return all.empty() ? Names{"hallmark"} : all;
}

GeneSets load_collection(const std::string& name, const SpotInput& input) {
  if (!is_builtin(name)) {
    if (!std::filesystem::exists(name))
      refuse("{}: there is no such file. Give --sets hallmark, progeny, or a GMT file or table.",
             name);
    return read_gene_sets(name);
  }
  if (input.species.empty()) {
    refuse(
        "{}: its genes, such as {}, are not clearly human or mouse. Say which with --species, "
        "rename them to "
        "orthologues with --gene-map, or give --sets of their own.",
        input.spots.name(), listing(input.spots.panel().names, 3));
  }
  return builtin_sets(name, input.species);
}

}  // namespace

Response score(const ScoreOptions& given, const Run& run) {
  run.check_results(given.output);
  ScoreOptions options = given;
  std::optional<Universe> universe;
  if (!options.like.empty()) {
    const Json record = stored_record(*run.open(options.like).front());
    universe = Universe::from_json(record["universe"], options.like);
    const Json& limits = record.at("qc");
    options.qc.min_counts = options.qc.min_counts.value_or(limits.at("min_counts"));
    options.qc.min_genes = options.qc.min_genes.value_or(limits.at("min_genes"));
    options.qc.max_mito = options.qc.max_mito.value_or(limits.at("max_mito"));
  }
  SpotInput input = SpotInput::read(options, run, Positions::kOptional);
  Spots& spots = input.spots;
  std::vector<GeneSets> loaded;
  for (const std::string& name : collections(options.sets))
    loaded.push_back(load_collection(name, input));
  if (universe) {
    use_universe(*universe, options.like, spots);
  } else {
    universe = fit_universe(spots);
  }
  std::vector<Network> networks;
  for (const GeneSets& collection : loaded) {
    networks.push_back(match_sets(collection, universe->genes, spots.panel().aliases, input.species,
                                  options.min_set_size));
    info("{}: {} over {}", collection.origin, counted(std::ssize(networks.back().sets), "set"),
         counted(std::ssize(universe->genes), "gene"));
  }
  const Scorer scorer(std::move(networks), *universe,
                      {comma_separated(options.method), options.permutations, options.seed});
  std::vector<SpotTable> tables = scorer.tables();
  for (SpotTable& table : tables) {
    if (!table.record.is_null()) table.record["universe"] = universe->to_json();
  }

  SpotResults results(input, std::move(tables), options, run);
  spots.map(std::cref(scorer), [&](const SpotChunk& chunk, const ScoreMatrix& values) {
    results.write(chunk, values);
  });
  results.commit("Scores", results.has_report()
                               ? scorer.reliability(
                                     spots.sample(kSpotsForReliability, options.seed), options.seed)
                               : Eigen::ArrayXd());
  return {};
}

}  // namespace tissueformer
