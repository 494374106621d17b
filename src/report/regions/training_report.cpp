#include "report/regions/training_report.h"

#include <fmt/format.h>

#include "expression/group_builder.h"
#include "report/html_report.h"
#include "report/markup.h"
#include "report/model_summary.h"
#include "report/regions/prediction_report.h"
#include "report/regions/records.h"
#include "runtime/enum_names.h"

namespace tissueformer::report {

std::string training_verdict(const std::optional<CellValidation>& validation) {
  if (!validation) return "The model was not validated.";
  std::string caveat;
  if (!validation->donors_known) {
    caveat = "; donors are unknown, so one may be on both sides";
  } else if (validation->within_donor) {
    caveat = ", within one donor";
  }
  std::string text = fmt::format(
      "Validation accuracy is {:.3f} (balanced {:.3f}) on {} of {}{}. "
      "The commonest label scores {:.3f}",
      validation->accuracy, validation->balanced_accuracy, counted(validation->cells, "cell"),
      validation->held_out, caveat, validation->chance_accuracy);
  if (validation->linear_accuracy)
    text += fmt::format(", and a linear model {:.3f}", *validation->linear_accuracy);
  if (validation->accuracy <= validation->chance_accuracy)
    text += ". So the model did no better than chance there";
  return text + ".";
}

std::string settings_sentence(const regions::Fit& fit, std::span<const Tissue> tissues) {
  const regions::ModelConfig& config = fit.model.config;
  std::string text =
      fmt::format("A group of {} has a radius of about {:.4g}, in the unit of the positions.",
                  counted(config.groups.size, "cell"),
                  expression::typical_group_radius(tissues, config.groups.size));
  if (config.linear_components == 0) return text;
  return text +
         fmt::format(" The model uses {}{}, and gives {:.0f}% of the weight to its linear part.",
                     counted(std::ranges::count(fit.model.statistics.selected, 1), "gene"),
                     config.centred ? ", centres each section" : "", 100 * fit.linear_weight);
}

std::string training_summary(const TrainOptions& options, const expression::LabelledTissues& data,
                             const regions::Fit& fit, const TrainResults& results,
                             const Json& training) {
  const Preset preset = fit.model.config.uses_ranks() ? Preset::kPaper : Preset::kDefault;
  std::string text = fmt::format(
      "The {} preset{} took {} on {}, with {}. {}", name_of(preset),
      options.init.empty() ? "" : ", starting from " + options.init + ",",
      counted(fit.recipe.schedule.steps, "step"), counted(fit.training_cells, "labelled cell"),
      counted(std::ssize(data.genes), "gene"), training_verdict(results.validation));
  if (fit.validation && fit.recipe.refit)
    text += " These weights were then trained anew on all cells.";
  text += " " + settings_sentence(fit, data.tissues);
  std::string table = "| Class | Cells |\n|---|--:|\n";
  const auto sizes = data.labels.level_sizes();
  for (size_t i = 0; i < sizes.size(); ++i)
    table +=
        fmt::format("| {} | {} |\n", markdown_text(data.labels.levels[i]), with_commas(sizes[i]));
  return model_summary("A model of " + options.label, text, table + "\n", training);
}

std::string training_report(const std::string& label, const Dataset& dataset,
                            const regions::Predictions& predictions,
                            const regions::LabelComparison& labels, const TrainResults& results,
                            const Json& training) {
  HtmlReport report("A model of " + label, training_verdict(results.validation));
  add_predictions(report, dataset, results.classes, predictions, labels,
                  "Only validation cells have predictions, "
                  "made by weights that never saw them, and before calibration. "
                  "The evaluate command holds out every part in turn, beside baselines.");
  report.add_curves(curves_record(results.curves));
  report.add_facts("How this was made", training);
  return report.render();
}

}  // namespace tissueformer::report
