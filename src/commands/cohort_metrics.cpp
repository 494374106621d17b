#include "commands/cohort_metrics.h"

#include <algorithm>
#include <cctype>

#include "commands/slide_targets.h"
#include "formats/tables.h"
#include "runtime/error.h"
#include "stats/agreement.h"
#include "stats/survival.h"

namespace tissueformer {
namespace {

constexpr int64_t kFewestCohortSamples = 3;

bool names_slide(const std::string& sample, const SlideTrial& trial) {
  const std::string& name = trial.slide->name;
  return !sample.empty() && (sample == trial.donor ||
                             (name.starts_with(sample) &&
                              std::isalnum(static_cast<unsigned char>(name[sample.size()])) == 0));
}

// The samples that have a slide, and for each method their mean predictions, as the first trial's
// columns.
struct SampleMeans {
  SampleMeans(std::span<const SlideTrial> trials, const Names& samples, const std::string& file) {
    std::map<std::string, std::vector<Eigen::RowVectorXd>> by_method;
    for (int64_t sample = 0; sample < std::ssize(samples); ++sample) {
      std::map<std::string, Eigen::RowVectorXd> sums;
      double patches = 0;
      for (const SlideTrial& trial : trials) {
        if (!names_slide(trimmed(samples[sample]), trial)) continue;
        patches += static_cast<double>(trial.predictions.begin()->second.rows());
        for (const auto& [method, values] : trial.predictions) {
          PathwayTargets own{.tables = trials.front().tables};
          own.take_columns({.tables = trial.tables,
                            .values = values.colwise().sum(),
                            .reliability = Eigen::ArrayXXd(0, values.cols())});
          sums.try_emplace(method, Eigen::RowVectorXd::Zero(own.values.cols())).first->second +=
              own.values.cast<double>();
        }
      }
      if (patches > 0) rows.push_back(sample);
      for (const auto& [method, sum] : sums) by_method[method].emplace_back(sum / patches);
    }
    if (std::ssize(rows) < kFewestCohortSamples) {
      refuse(
          "{}: it shares only {} with the slides. Its samples are named like {}, and the slides "
          "like {}.",
          file, counted(std::ssize(rows), "sample"), listing(samples, 3),
          trials.front().slide->name);
    }
    for (const auto& [method, own] : by_method) {
      if (own.size() < rows.size()) continue;
      Eigen::MatrixXd& all = means[method] = Eigen::MatrixXd(std::ssize(own), own.front().size());
      for (int64_t i = 0; i < all.rows(); ++i) all.row(i) = own[i];
    }
  }

  Rows rows;
  std::map<std::string, Eigen::MatrixXd> means;
};

Rows finite_columns(const Eigen::MatrixXd& values) {
  Rows columns = row_range(values.cols());
  std::erase_if(columns, [&](int64_t column) { return !values.col(column).allFinite(); });
  return columns;
}

Json cohort_row(const std::string& method, const char* analysis, const std::string& group,
                const char* metric, double value, size_t samples) {
  return {{"method", method}, {"analysis", analysis}, {"group", group},
          {"metric", metric}, {"value", value},       {"samples", samples}};
}

Eigen::ArrayXd events_of(const Column& column, const std::string& file) {
  const Names texts = row_texts(column);
  Eigen::ArrayXd events(texts.size());
  for (int64_t row = 0; row < events.size(); ++row) {
    const std::string text = lower_case(trimmed(texts[row]));
    const auto among = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::count(words, text) > 0;
    };
    events[row] = among({"1", "true", "yes", "dead", "deceased"})  ? 1
                  : among({"0", "false", "no", "alive", "living"}) ? 0
                                                                   : NAN;
    if (std::isnan(events[row]) && !spells_missing(text))
      refuse("{}: its column event has '{}'. Use 1 for an event, and 0 for none.", file,
             texts[row]);
  }
  return events;
}

}  // namespace

Json bulk_metrics(std::span<const SlideTrial> trials, const std::string& table,
                  const TargetOptions& targets, const SlideOptions& options, const Run& run) {
  const Run bulk{.sources = run.open(table, {.rows = "genes"})};
  const SpotOptions reading{.species = options.species,
                            .qc = {.qc = false},
                            .input = {.gene_map = options.input.gene_map}};
  SpotInput input = SpotInput::read(reading, bulk, Positions::kUnused);
  // Bulk samples have no neighbours and no cell types.
  TargetOptions wanted;
  static_cast<SetOptions&>(wanted) = targets;
  if (const SpotTable& last = trials.front().tables.back(); last.key == "genes")
    wanted.genes = last.columns;
  PathwayTargets truth{.tables = trials.front().tables};
  truth.take_columns(TargetMaker(wanted, input, {}, bulk, options.compute.seed).fitted_on({true}));
  const SampleMeans samples(trials, bulk.sources.front()->row_names(), table);
  Json rows = Json::array();
  for (const auto& [method, means] : samples.means) {
    Eigen::MatrixXd measured = truth.values(samples.rows, Eigen::placeholders::all).cast<double>();
    const Rows columns = finite_columns(measured + means);
    measured = measured(Eigen::placeholders::all, columns).eval();
    Eigen::MatrixXd predicted = means(Eigen::placeholders::all, columns);
    for (const char* group : {"each target", "each sample"}) {
      Json each = Json::array();
      for (int64_t i = 0; i < measured.cols() && measured.rows() > 0; ++i)
        each.push_back(benchmark_metrics(predicted.col(i), measured.col(i), 0));
      for (const Json& mean : mean_rows(each, {})) {
        for (const char* metric : {"pcc", "nrmse", "js", "mi"})
          rows.push_back(
              cohort_row(method, "bulk", group, metric, mean[metric], samples.rows.size()));
      }
      measured.transposeInPlace();
      predicted.transposeInPlace();
    }
  }
  return rows;
}

Json survival_metrics(std::span<const SlideTrial> trials, const Path& file) {
  constexpr double kFewestEvents = 5;
  const Table table = read_table(file);
  const Column* names = find_column(table, {"sample", "patient", "donor", "slide"});
  const Column* stated_times = find_column(table, {"time"});
  const Column* stated_events = find_column(table, {"event"});
  const auto times = stated_times != nullptr ? to_numbers(*stated_times) : std::nullopt;
  if (names == nullptr || !times || stated_events == nullptr)
    refuse(
        "{}: it needs the columns sample, time and event, with numbers for the times. Correct its "
        "header.",
        file.string());
  const Survival all{Eigen::ArrayXd::Map(times->data(), std::ssize(*times)),
                     events_of(*stated_events, file.string())};
  const SampleMeans samples(trials, row_texts(*names), file.string());
  const Column* subtypes = find_column(table, {"subtype"});
  const Names subtype = subtypes != nullptr ? row_texts(*subtypes) : Names(times->size());
  std::map<std::string, Rows> groups;
  for (int64_t i = 0; i < std::ssize(samples.rows); ++i) {
    const int64_t row = samples.rows[i];
    if (!std::isfinite(all.times[row] + all.events[row])) continue;
    groups["all"].push_back(i);
    if (!spells_missing(subtype[row])) groups["subtype " + subtype[row]].push_back(i);
  }
  Json rows = Json::array();
  for (const auto& [group, members] : groups) {
    const Survival own{all.times(samples.rows)(members), all.events(samples.rows)(members)};
    if (own.events.sum() < kFewestEvents) {
      warn("{}: the group '{}' has under {} events, and gets no Cox model.", file.string(), group,
           kFewestEvents);
      continue;
    }
    for (const auto& [method, means] : samples.means) {
      for (const int folds : {5, 0}) {
        const Eigen::ArrayXd risks = cox_risks(means(members, finite_columns(means)), own, folds);
        const char* analysis =
            folds > 0 ? "survival, cross-validated" : "survival, as fitted (optimistic)";
        rows.push_back(cohort_row(method, analysis, group, "c_index", concordance(risks, own),
                                  members.size()));
        rows.push_back(cohort_row(method, analysis, group, "log_rank_p", log_rank_p(risks, own),
                                  members.size()));
      }
    }
  }
  return rows;
}

}  // namespace tissueformer
