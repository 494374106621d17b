#include "histology/evaluation/sample_means.h"

#include <cctype>

#include "runtime/error.h"
#include "runtime/text.h"

namespace tissueformer::histology {
namespace {

constexpr int64_t kFewestCohortSamples = 3;

bool names_slide(const std::string& sample, const SlideTrial& trial) {
  if (sample.empty()) return false;
  if (sample == trial.donor) return true;
  const std::string& name = trial.slide->name;
  return name.starts_with(sample) &&
         std::isalnum(static_cast<unsigned char>(name[sample.size()])) == 0;
}

// The values at these places, rounded to single precision as predictions are; NaN for -1.
Eigen::RowVectorXd at_places(const Eigen::RowVectorXd& values, const Rows& places) {
  Eigen::RowVectorXd chosen(std::ssize(places));
  for (int64_t i = 0; i < chosen.size(); ++i)
    chosen[i] = places[i] < 0 ? NAN : static_cast<float>(values[places[i]]);
  return chosen;
}

// Each slide's mean prediction, as the first trial's columns.
std::vector<MethodMeans> slide_means(std::span<const SlideTrial> trials) {
  MethodMeans shared;
  for (const SlideTrial& trial : trials) {
    const Rows places = matching_columns(trials.front().tables, trial.tables);
    for (const auto& [method, mean] : trial.training_means) {
      const Eigen::RowVectorXd part = at_places(mean, places) / static_cast<double>(trials.size());
      const auto [sum, is_new] = shared.try_emplace(method, part);
      if (!is_new) sum->second += part;
    }
  }
  std::vector<MethodMeans> all;
  for (const SlideTrial& trial : trials) {
    const Rows places = matching_columns(trials.front().tables, trial.tables);
    MethodMeans& own = all.emplace_back();
    for (const auto& [method, mean] : trial.means) {
      if (shared.contains(method)) {
        own[method] = at_places(mean - trial.training_means.at(method), places) + shared[method];
      } else {
        own[method] = at_places(mean, places);
      }
    }
  }
  return all;
}

// The mean over these trials, each weighted by its patches.
MethodMeans pooled_means(std::span<const SlideTrial> trials, std::span<const MethodMeans> of_slides,
                         const Rows& chosen) {
  MethodMeans sums;
  std::map<HistologyMethod, double> patches;
  for (const int64_t i : chosen) {
    const auto count = static_cast<double>(trials[i].slide->size());
    for (const auto& [method, mean] : of_slides[i]) {
      sums.try_emplace(method, Eigen::RowVectorXd::Zero(mean.size()));
      sums[method] += count * mean;
      patches[method] += count;
    }
  }
  for (auto& [method, sum] : sums) sum /= patches[method];
  return sums;
}

// A model that gives all slides one mean leaves differences of rounding, which must not be
// correlated with anything.
void drop_rounding(Eigen::MatrixXd& means) {
  const double tolerance =
      1e-5 * means.array().isFinite().select(means.array().abs(), 0).maxCoeff();
  for (auto column : means.colwise()) {
    if (column.allFinite() && column.maxCoeff() - column.minCoeff() <= tolerance)
      column.setConstant(column[0]);
  }
}

}  // namespace

SampleMeans sample_means(std::span<const SlideTrial> trials, const Names& samples,
                         const std::string& file) {
  const std::vector<MethodMeans> of_slides = slide_means(trials);
  SampleMeans result;
  std::map<HistologyMethod, std::vector<Eigen::RowVectorXd>> of_samples;
  for (int64_t sample = 0; sample < std::ssize(samples); ++sample) {
    const std::string name = trimmed(samples[sample]);
    Rows own = row_range(std::ssize(trials));
    std::erase_if(own, [&](int64_t i) { return !names_slide(name, trials[i]); });
    if (own.empty()) continue;
    const std::string& donor = trials[own.back()].donor;
    result.rows.push_back(sample);
    result.patients.push_back(donor.empty() ? name : donor);
    for (const auto& [method, mean] : pooled_means(trials, of_slides, own))
      of_samples[method].push_back(mean);
  }
  if (std::ssize(result.rows) < kFewestCohortSamples) {
    refuse(
        "{}: it shares only {} with the slides. Its samples are named like {}, and the slides like "
        "{}.",
        file, counted(std::ssize(result.rows), "sample"), listing(samples, 3),
        trials.front().slide->name);
  }
  for (const auto& [method, rows] : of_samples) {
    if (rows.size() < result.rows.size()) continue;
    Eigen::MatrixXd means(std::ssize(rows), rows.front().size());
    for (int64_t i = 0; i < means.rows(); ++i) means.row(i) = rows[i];
    drop_rounding(means);
    result.by_method[method] = std::move(means);
  }
  return result;
}

}  // namespace tissueformer::histology
