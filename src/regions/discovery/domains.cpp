#include "regions/discovery/domains.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/dataset/input_checks.h"
#include "regions/discovery/banksy.h"
#include "regions/discovery/batches.h"
#include "regions/discovery/clustering.h"
#include "regions/discovery/embedding.h"
#include "regions/discovery/markers.h"
#include "regions/discovery/niches.h"
#include "regions/discovery/tissue_structure.h"
#include "regions/discovery/tuning.h"
#include "regions/model/labelling.h"
#include "runtime/console.h"
#include "runtime/error.h"
#include "stats/metrics.h"

namespace tissueformer::regions {
namespace {

std::string column_for(int64_t count) {
  return fmt::format("{}_{}", kDomainColumn, count);
}

// Empty if `column` is. `counts` are the numbers of domains, in increasing order.
Factor read_labels(const Dataset& dataset, const std::string& column, const char* flag,
                   std::span<const int64_t> counts) {
  if (column.empty()) return {};
  Names replaced = {kDomainColumn};
  for (size_t i = 1; i < counts.size(); ++i) replaced.push_back(column_for(counts[i]));
  if (std::ranges::count(replaced, lower_case(column)) > 0) {
    refuse("{} names the column '{}', which this command replaces. Rename it first.", flag,
           lower_case(column));
  }
  return dataset.labels(column, flag);
}

// Over the genes that all sections share, and as yet without labels.
expression::LabelledTissues read_tissues(Dataset& dataset, int64_t most_domains) {
  require_one_scale(dataset);
  const GenePanel genes = dataset.shared_genes({});
  dataset.use_genes(genes, "the shared");
  expression::LabelledTissues data{
      .genes = genes.names, .gene_aliases = genes.aliases, .tissues = dataset.tissues()};
  const int64_t cells = dataset.require_used_rows();
  const int64_t needed = discovery::kFewestCellsPerDomain * most_domains;
  if (cells < needed) {
    refuse("{}: it has {}, and that many domains need {}. Ask for fewer, or give more tissue.",
           dataset.inputs().front().source->name(), counted(cells, "cell"), with_commas(needed));
  }
  return data;
}

NeighbourhoodEmbedding embed_expression(const CentredExpression& centred,
                                        const DiscoverOptions& options) {
  NeighbourhoodEmbedding embedding =
      embed_neighbourhoods(centred, options.group_size, options.compute.seed);
  if (embedding.batch_variance > discovery::kMostBatchVariance) {
    warn(
        "Sections differ much in their mean expression, which was removed as a batch effect. If "
        "they cover different regions, use --batch none, or name the true batches.");
  }
  return embedding;
}

NeighbourhoodEmbedding embed_cell_types(const Dataset& dataset, std::span<const Tissue> tissues,
                                        const Factor& types, const DiscoverOptions& options) {
  for (const Tissue& tissue : tissues) {
    if (std::ranges::all_of(tissue.rows, [&](int64_t row) { return types.codes[row] < 0; }))
      refuse("{}: none of its cells has a value in {}. Leave it out, or give it cell types.",
             tissue.name, options.cell_type);
  }
  const double p = type_pattern_p(tissues, types, lower_case(options.batch) == "none");
  if (!(p < discovery::kPatternLevel)) {
    refuse(
        "{}: there are no domains within sections, as neighbouring cells are no more alike in {} "
        "than others (p = {:.2g}). Check --coords and --section. If each section holds one "
        "niche, give --batch none.",
        dataset.inputs().front().source->name(), options.cell_type, p);
  }
  return embed_niches(tissues, types, options.group_size.value_or(discovery::kNicheGroup));
}

void tell_scale(std::span<const Tissue> tissues, int64_t group_size) {
  info(
      "The scale is groups of {} cells, a radius of about {:.4g} in the coordinates' unit. "
      "--group-size sets another",
      group_size, expression::typical_group_radius(tissues, group_size));
}

// Also tells the user of the choice.
int64_t choose_domain_count(const Stabilities& stabilities) {
  const auto counts = suggest_domain_counts(stabilities);
  const std::string warning = instability_warning(stabilities);
  if (warning.empty()) {
    const Names others = to_names(Column::Integers(counts.begin() + 1, counts.end()));
    info("{} are the most stable. --domains sets another number; the next best are: {}",
         counted(counts.front(), "domain"), listing(others, 3));
  } else {
    warn("{} --domains sets another number.", warning);
  }
  return counts.front();
}

// Spreads values of the tissues' cells over the dataset's rows.
template <class Value>
std::vector<Value> values_by_row(const std::vector<Value>& values, std::span<const Tissue> tissues,
                                 int64_t row_count, Value missing) {
  std::vector<Value> by_row(row_count, missing);
  int64_t cell = 0;
  for (const Tissue& tissue : tissues) {
    for (const int64_t row : tissue.rows) {
      by_row[row] = values[cell];
      ++cell;
    }
  }
  return by_row;
}

// Domains are named from 1.
Factor domains_by_row(const std::vector<int32_t>& clusters, std::span<const Tissue> tissues,
                      int64_t row_count) {
  return {.codes = values_by_row(clusters, tissues, row_count, Factor::kMissing),
          .levels = to_names(row_range(std::ranges::max(clusters) + 1, 1))};
}

Predictions predict_domains(const Model& model, std::span<const Tissue> tissues,
                            int64_t row_count) {
  Predictions predictions(row_count);
  for (const Tissue& tissue : tissues) {
    const auto cells = cell_range(tissue.size());
    predictions.set(tissue, cells, label_cells(model, tissue, cells));
  }
  return predictions;
}

DomainAgreement measure_agreement(const Factor& domains, const Factor& reference,
                                  std::span<const PlacedSection> sections) {
  DomainAgreement agreement;
  double sum = 0;
  for (const auto& [name, first_row, section] : sections) {
    std::vector<int32_t> found;
    std::vector<int32_t> known;
    for (const int64_t row : section->rows) {
      found.push_back(domains.codes[first_row + row]);
      known.push_back(reference.codes[first_row + row]);
    }
    const double index = stats::adjusted_rand(found, known);
    if (std::isnan(index)) continue;
    agreement.sections.push_back({name, index});
    sum += index;
  }
  agreement.mean = sum / static_cast<double>(agreement.sections.size());
  return agreement;
}

}  // namespace

std::string finer_column(const FinerDomains& finer) {
  return column_for(finer.count);
}

Discovery discover_domains(Dataset& dataset, const DiscoverOptions& options,
                           const nn::Hardware& hardware) {
  const int64_t seed = options.compute.seed;
  const int64_t row_count = dataset.row_count();
  std::vector<int64_t> counts = options.domains;
  std::ranges::sort(counts);
  Factor reference = read_labels(dataset, options.reference, "--reference", counts);
  const Factor types = read_labels(dataset, options.cell_type, "--cell-type", counts);
  const bool of_types = !options.cell_type.empty();
  expression::LabelledTissues data = read_tissues(dataset, counts.empty() ? 2 : counts.back());

  const auto statistics = expression::measure_genes(data.tissues, discovery::kMostGenes);
  const auto batches = choose_batches(dataset, data.tissues, statistics, options.batch,
                                      /*needs_structure=*/!of_types);
  const CentredExpression centred(data.tissues, statistics, batches);
  NeighbourhoodEmbedding embedding = of_types
                                         ? embed_cell_types(dataset, data.tissues, types, options)
                                         : embed_expression(centred, options);
  if (!options.group_size) tell_scale(data.tissues, embedding.group_size);

  DiscoverResults results;
  results.group_size = embedding.group_size;
  const ClusterMethod method = of_types ? ClusterMethod::kKMeans : ClusterMethod::kMixture;
  if (counts.empty()) {
    results.stabilities =
        measure_stabilities(data.tissues, embedding.points, method,
                            std::max(embedding.group_size, discovery::kUsualGroup), seed);
    counts = {choose_domain_count(results.stabilities)};
  }
  const auto clusters = cluster_domains(embedding.points, method, counts.front(), seed);
  data.labels = domains_by_row(clusters, data.tissues, row_count);

  FitOptions fitting{.group_size = embedding.group_size, .validation = 0};
  // A step's time follows its groups, so smaller groups do not mean more of them.
  fitting.batch_cells *= std::min(embedding.group_size, discovery::kUsualGroup);
  fitting.batch_cells /= discovery::kUsualGroup;
  Fit fit = fit_model(data, {.options = fitting, .hardware = hardware, .seed = seed});
  Predictions predictions = predict_domains(fit.model, data.tissues, row_count);
  std::optional<double> model_agreement;
  if (of_types) {
    model_agreement =
        stats::Confusion(data.class_count(), data.labels.codes, predictions.labels).accuracy();
    results.domains = data.labels;
    results.confidence =
        values_by_row(cluster_confidence(embedding.points, clusters), data.tissues, row_count, NAN);
    results.composition = niche_composition(results.domains, types);
  } else {
    results.domains = {.codes = std::move(predictions.labels), .levels = data.labels.levels};
    results.confidence = std::move(predictions.confidence);
  }
  results.markers = find_markers(centred, results.domains, data.genes);
  for (const int64_t count : std::span(counts).subspan(1)) {
    Factor domains = domains_by_row(cluster_domains(embedding.points, method, count, seed),
                                    data.tissues, row_count);
    auto markers = find_markers(centred, domains, data.genes);
    results.finer.push_back({.count = count,
                             .domains = std::move(domains),
                             .markers = std::move(markers),
                             .agreement = {}});
  }

  if (!options.reference.empty()) {
    const auto sections = dataset.placed_sections();
    const Factor banksy =
        domains_by_row(banksy_domains(centred, counts.front(),
                                      options.group_size.value_or(discovery::kUsualGroup), seed),
                       data.tissues, row_count);
    results.comparison = {.agreement = measure_agreement(results.domains, reference, sections),
                          .banksy_domains = banksy,
                          .banksy_agreement = measure_agreement(banksy, reference, sections)};
    for (FinerDomains& finer : results.finer)
      finer.agreement = measure_agreement(finer.domains, reference, sections);
  }

  std::vector<Rows> section_rows;
  for (Tissue& tissue : data.tissues) section_rows.push_back(std::move(tissue.rows));
  return {.results = std::move(results),
          .fit = std::move(fit),
          .section_rows = std::move(section_rows),
          .embeddings = std::move(embedding.points),
          .reference = std::move(reference),
          .model_agreement = model_agreement};
}

}  // namespace tissueformer::regions
