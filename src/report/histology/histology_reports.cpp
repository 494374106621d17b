#include "report/histology/histology_reports.h"

#include <cmath>
#include <map>

#include "data/table_json.h"
#include "histology/evaluation/agreement_means.h"
#include "histology/model/target_records.h"
#include "report/histology/slide_maps.h"
#include "report/markup.h"
#include "report/model_summary.h"
#include "runtime/enum_names.h"

namespace tissueformer::report {
namespace {

Json loss_curve(const HistologyLoss& loss) {
  Json curve;
  curve["steps"] = loss.steps;
  curve["values"] = loss.values;
  return curve;
}

void add_target_dots(HtmlReport& report, const std::string& heading,
                     const std::vector<histology::TargetMean>& means,
                     const std::vector<TargetRecord>& records, double MapAgreement::* metric) {
  std::multimap<std::string, const histology::TargetMean*> by_target;
  for (const histology::TargetMean& mean : means) by_target.emplace(mean.name, &mean);
  Json dots = Json::array();
  for (const TargetRecord& record : histology::ranked(records)) {
    for (auto [at, end] = by_target.equal_range(record.target); at != end; ++at) {
      Json& dot = dots.emplace_back();
      dot["label"] = histology::marked_name(record);
      dot["series"] = name_of(at->second->method);
      dot["value"] = at->second->agreement.*metric;
    }
  }
  report.add_dots(heading, "Pearson's r, as the mean over the held-out slides.", dots);
}

void add_records(HtmlReport& report, const histology::SlideModel& model) {
  if (model.held_out.empty()) return;
  report.add_table(
      "How well each target is predicted",
      fmt::format(
          "Pearson's r within held-out {} of the training data, and the same with sequencing depth "
          "taken out. The ceiling is what a perfect prediction would score.",
          model.held_out),
      to_json_rows(histology::record_table(histology::ranked(model.records))));
}

// Without the columns of means that no slide has.
Json slide_rows(Table summaries) {
  std::erase_if(summaries, [](const auto& named) {
    const auto* numbers = std::get_if<Column::Reals>(&named.column.values);
    return numbers != nullptr &&
           std::ranges::all_of(*numbers, [](double x) { return std::isnan(x); });
  });
  return to_json_rows(summaries);
}

}  // namespace

Json training_curves(const HistologyLoss& loss) {
  Json curves;
  curves["Loss"]["all slides"] = loss_curve(loss);
  return curves;
}

std::string slide_model_summary(const histology::SlideModel& model, int64_t slide_count) {
  const histology::FeatureRecipe& recipe = model.recipe;
  const Json& training = model.training;
  const Json& qc = training["qc"];
  std::string text =
      fmt::format("On {} it took {} on {} of {}. The encoder is {}, and its licence is {}.",
                  training["date"].get<std::string>(), counted(training["steps"], "step"),
                  counted(training["spots"], "spot"), counted(slide_count, "slide"), recipe.encoder,
                  recipe.licence);
  if (recipe.origin == histology::FeatureOrigin::kEncoder)
    text += fmt::format(" Patches are {:g} microns wide.", recipe.patch_um);
  text += fmt::format(
      " Spots needed {} counts and {} genes, and at most {:g}% mitochondrial counts.",
      to_text(qc["min_counts"]), to_text(qc["min_genes"]), 100 * qc["max_mito"].get<double>());
  text += " " + histology::record_sentence(model.records, model.held_out);
  std::string table = "| Targets | Method | Columns | Hash |\n|---|---|--:|---|\n";
  for (const pathways::SpotTable& targets : model.tables) {
    table += fmt::format("| {} | {} | {} | {} |\n", markdown_text(targets.key),
                         targets.record["method"].get<std::string>(), targets.columns.size(),
                         targets.record["hash"].get<std::string>());
  }
  return model_summary("A model of H&E", text, table + "\n", training);
}

std::string slide_training_report(const histology::SlideModel& model,
                                  std::span<const histology::SlideMap> maps, int64_t slide_count) {
  HtmlReport report("A model of H&E", histology::record_sentence(model.records, model.held_out));
  add_records(report, model);
  add_slide_maps(report, "These are the slides that it was trained on, so they flatter it.", maps,
                 slide_count, model.records);
  report.add_curves(model.training["curves"]);
  Json facts = model.training;
  facts.erase("slides");
  facts.erase("curves");
  facts["features"] = model.recipe.to_json();
  report.add_facts("How this was made", facts);
  return report.render();
}

std::string slide_prediction_report(const std::string& model_name,
                                    const histology::SlideModel& model,
                                    const histology::CohortPrediction& prediction,
                                    const Table& summaries, const Json& facts) {
  const int64_t slide_count = std::ssize(prediction.slides);
  HtmlReport report(
      "Predictions from H&E",
      fmt::format("{}, by the model {}. {}", counted(slide_count, "slide"), model_name,
                  histology::record_sentence(model.records, model.held_out)));
  add_slide_maps(
      report,
      "Compare places within a slide only. Novelty above 1 marks patches unlike the training data.",
      prediction.maps, slide_count, model.records);
  report.add_table("Slides",
                   "With the estimates of whole slides' means that held-out donors support.",
                   slide_rows(summaries));
  add_records(report, model);
  report.add_facts("How this was made", facts);
  return report.render();
}

Json fold_curves(const HistologyEvaluateResults& results) {
  Json curves = Json::object();
  for (const HistologyFold& fold : results.folds) {
    if (fold.loss) curves["Loss"]["without " + fold.name] = loss_curve(*fold.loss);
  }
  return curves;
}

std::string slide_verdict(const HistologyEvaluateResults& results) {
  if (results.overall.empty()) return "There are no spots to score.";
  Names parts;
  for (const auto& [method, agreement] : results.overall) {
    parts.push_back(fmt::format("{} {:.3f} ({:.3f})", name_of(method), agreement.pcc,
                                agreement.pcc_depth_adjusted));
  }
  std::string verdict =
      fmt::format("Mean Pearson's r, and with depth partialled out: {}.", join(parts, ", "));
  const double ceiling = results.overall.front().agreement.noise_ceiling;
  if (!std::isnan(ceiling))
    verdict += fmt::format(" Counting noise allows at most {:.3f}.", ceiling);
  return verdict;
}

std::string slide_evaluation_report(const histology::Evaluation& evaluation,
                                    const histology::EvaluationTables& tables,
                                    const std::string& verdict, const Json& facts) {
  HtmlReport report("Evaluation of a model of H&E", verdict);
  int64_t patches = 0;
  for (const histology::Slide& slide : evaluation.slides) patches += slide.size();
  const auto means = histology::means_by_target(evaluation.results.by_target);
  const std::vector<TargetRecord> records =
      means.empty() ? histology::untested_records(evaluation.maps.front().targets)
                    : histology::records_of(means, patches);
  if (!tables.by_fold.empty()) {
    report.add_table(
        "The model and its baselines",
        "Means over each fold's slides and targets. Ridge is HEST's, and reduced_rank a tuned one, "
        "both on the same features. Colour "
        "sees only the stain, which tells of depth. The ceiling is what a perfect prediction would "
        "score.",
        to_json_rows(tables.by_fold));
    add_target_dots(report, "Each target", means, records, &MapAgreement::pcc);
    add_target_dots(report, "Each target, with depth partialled out", means, records,
                    &MapAgreement::pcc_depth_adjusted);
  }
  if (!tables.cohort.empty()) {
    report.add_table("Whole samples",
                     "Each sample's mean prediction against its bulk RNA or survival. Chance is "
                     "what the same predictions score when they are shuffled among the samples.",
                     to_json_rows(tables.cohort));
  }
  add_slide_maps(report, "Each slide was predicted by a model that had not seen it.",
                 evaluation.maps, std::ssize(evaluation.slides), records);
  const Json curves = fold_curves(evaluation.results);
  if (!curves.empty()) report.add_curves(curves);
  report.add_facts("How this was made", facts);
  return report.render();
}

}  // namespace tissueformer::report
