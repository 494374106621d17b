#include "commands/labelling_steps.h"

#include <algorithm>
#include <map>

#include "report/palette.h"
#include "runtime/checksum.h"
#include "runtime/error.h"
#include "runtime/threads.h"
#include "stats/splits.h"

namespace tissueformer {
namespace {

constexpr int64_t kMostClasses = 2000;
constexpr int64_t kRareClass = 25;

// The same section twice could fall on both sides of a split, and flatter every score.
void refuse_copies(std::span<const Tissue> tissues) {
  constexpr int64_t kFewestCells = 20;
  std::map<std::pair<int64_t, std::string>, const Tissue*> seen;
  for (const Tissue& tissue : tissues) {
    if (tissue.size() < kFewestCells) continue;
    // A copy may be moved, reordered or normalised, but its cells detect the same genes.
    std::vector<uint32_t> cells(tissue.size());
    parallel_for(tissue.size(), 4096, [&](int64_t begin, int64_t end) {
      CellReader reader(tissue);
      for (int64_t cell = begin; cell < end; ++cell) {
        const SparseRow& row = reader.read(cell);
        const auto top = std::ranges::max_element(row.values) - row.values.begin();
        cells[cell] = Checksum().add(row.columns).add(std::array{top}).value();
      }
    });
    std::ranges::sort(cells);
    const auto [first, added] =
        seen.try_emplace({tissue.size(), Checksum().add(cells).text()}, &tissue);
    if (!added) {
      refuse("{}: it holds the same cells as {}. Give each section once.", tissue.name,
             first->second->name);
    }
  }
}

void check_classes(const LabelledTissues& data, const std::string& label) {
  const std::string& name = data.tissues.front().name;
  if (data.class_count() < 2) {
    refuse("{}: '{}' has {} among the cells in use, and training needs two or more. Check --label.",
           name, label, counted(data.class_count(), "class"));
  }
  if (data.class_count() >
      std::min(kMostClasses, std::max<int64_t>(data.labelled_count() / 2, 20))) {
    refuse(
        "{}: '{}' has {} distinct values, so it is not a set of classes (at most {}). Check "
        "--label.",
        name, label, with_commas(data.class_count()), with_commas(kMostClasses));
  }
  Names rare;
  const auto sizes = data.labels.level_sizes();
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] < kRareClass)
      rare.push_back(std::format("{} ({})", data.labels.levels[i], sizes[i]));
  }
  if (!rare.empty()) {
    warn(
        "These classes have under {} cells and will be learned poorly: {}. --subset can drop them.",
        kRareClass, listing(rare));
  }
}

// A new output appears only when it is whole, so its checkpoints lie beside it.
Path checkpoint_folder(const Path& output) {
  const Path folder = folder_path(output);
  const Path beside = folder.string() + ".checkpoint";
  return std::filesystem::exists(folder) && !std::filesystem::exists(beside)
             ? folder / ".checkpoint"
             : beside;
}

Factor errors_of(const Factor& predicted, const Factor& reference) {
  Factor errors{{}, {"agrees", "differs"}};
  for (size_t row = 0; row < predicted.codes.size(); ++row) {
    const bool known = predicted.codes[row] >= 0 && reference.codes[row] >= 0;
    errors.codes.push_back(!known                                         ? Factor::kMissing
                           : predicted.codes[row] == reference.codes[row] ? 0
                                                                          : 1);
  }
  return errors;
}

}  // namespace

void require_scale(const Dataset& dataset, bool from_counts, std::string_view reason) {
  for (const Dataset::Input& input : dataset.inputs()) {
    if ((input.scale != ValueScale::kScaled) == from_counts) continue;
    refuse("{}: {} holds {} values, which cannot be brought to the scale of {}. {}",
           input.source->name(), input.matrix_key, name_of(input.scale), reason,
           from_counts ? suggest_count_layers(*input.source, input.matrix_key)
                       : "Prepare them alike, or train on counts.");
  }
}

LabelledTissues read_labelled(Dataset& dataset, const TrainOptions& options,
                              const GenePanel& genes) {
  const Factor labels = dataset.factor(options.label, "--label");
  const bool from_counts = std::ranges::any_of(
      dataset.inputs(), [](const auto& input) { return input.scale != ValueScale::kScaled; });
  require_scale(dataset, from_counts, "the other inputs");
  if (options.fit.preset == "paper") require_scale(dataset, true, "the paper's ranks");

  LabelledTissues data;
  data.genes = genes.names;
  data.gene_aliases = genes.aliases;
  dataset.use_genes(genes, "the shared");
  data.tissues = dataset.tissues();
  dataset.report_unused_rows();
  if (data.tissues.empty()) {
    refuse("{}: no cell has any counts. Check --layer.", dataset.inputs().front().source->name());
  }
  refuse_copies(data.tissues);
  // Joining leaves out the classes that only unused rows have.
  data.labels = concatenate(std::array{restricted_to(labels, data.tissues)});
  data.donors = dataset.donors();
  check_classes(data, options.label);

  int64_t cells = 0;
  for (const Tissue& tissue : data.tissues) cells += tissue.size();
  info("{}: {} on {} of {}, in {}, with {}", options.label, counted(data.class_count(), "class"),
       with_commas(data.labelled_count()), counted(cells, "cell"),
       counted(std::ssize(data.tissues), "section"), counted(std::ssize(data.genes), "gene"));
  return data;
}

FitContext prepare_fit(const TrainOptions& options) {
  const PendingFolder probe(options.output);
  FitContext context{options.fit,
                     choose_hardware(options.compute.device, options.compute.precision),
                     options.compute.seed, checkpoint_folder(options.output)};
  if (options.fit.resume && !std::filesystem::exists(context.checkpoint_folder)) {
    info("There is no checkpoint in {}, so training starts anew",
         context.checkpoint_folder.string());
  }
  return context;
}

Json scores_of(const Confusion& confusion) {
  return {{"accuracy", confusion.accuracy()},
          {"balanced_accuracy", confusion.balanced_accuracy()},
          {"macro_f1", confusion.macro_f1()},
          {"cells", confusion.total()}};
}

Json add_predictions(HtmlReport& report, const Dataset& dataset, const Names& classes,
                     const Predictions& predictions, const Factor& reference,
                     const std::string& note) {
  // The two share one list of labels, so that they share colours and can be compared.
  Factor predicted = concatenate(std::array{Factor{predictions.labels, classes}, reference});
  const Factor truth{{predicted.codes.begin() + dataset.row_count(), predicted.codes.end()},
                     predicted.levels};
  predicted.codes.resize(dataset.row_count());
  Names colours = label_colours(truth.levels);
  if (std::ranges::includes(classes, truth.levels, natural_less)) {
    const Names own = label_colours(classes);
    for (size_t i = 0; i < colours.size(); ++i) {
      colours[i] = own[std::ranges::find(classes, truth.levels[i]) - classes.begin()];
    }
  }

  const auto has_labels = [](const Factor& factor) {
    return std::ranges::any_of(factor.codes, [](int32_t code) { return code >= 0; });
  };
  std::vector<MapLayer> layers;
  if (has_labels(predicted)) layers.push_back({"Prediction", predicted, colours});
  if (has_labels(truth)) layers.push_back({"Reference", truth, colours});
  if (has_labels(predicted)) layers.push_back({"Confidence", {}, {}, predictions.confidence});
  if (layers.size() == 3)
    layers.push_back({"Errors", errors_of(predicted, truth), {"#b7cbe3", "#d1302f"}});
  auto sections = dataset.placed_sections();
  std::ranges::stable_partition(sections, [&](const PlacedSection& placed) {
    return std::ranges::any_of(placed.section->rows, [&](int64_t row) {
      return predicted.codes[placed.first_row + row] >= 0;
    });
  });
  report.add_map(note, sections, layers);

  if (layers.size() < 4) return {};
  const Confusion confusion(std::ssize(truth.levels), truth.codes, predicted.codes);
  report.add_confusion(truth.levels, confusion);
  return {{"classes", truth.levels}, {"counts", confusion_counts(confusion)}};
}

Json run_facts(const Run& run, const Hardware& hardware, double seconds) {
  Json facts = run.record;
  facts["device"] = hardware.device;
  facts["threads"] = thread_count();
  facts["seconds"] = seconds;
  return facts;
}

}  // namespace tissueformer
