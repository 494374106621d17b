#include "histology/evaluation/agreement_means.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "histology/model/target_records.h"

namespace tissueformer::histology {
namespace {

// Gathers the rows of each method under up to two further names.
class ScoreGroups {
 public:
  struct Key {
    HistologyMethod method;
    std::string first = {};
    std::string second = {};

    auto operator<=>(const Key&) const = default;
  };

  void add(const Key& key, const MapAgreement& row) {
    if (!rows_.contains(key)) keys_.push_back(key);
    rows_[key].push_back(row);
  }

  std::vector<Key> keys() const {
    std::vector<Key> ordered = keys_;
    std::ranges::stable_partition(
        ordered, [](const Key& key) { return key.method == HistologyMethod::kTissueformer; });
    return ordered;
  }

  MapAgreement mean(const Key& key) const { return mean_agreement(rows_.at(key)); }

 private:
  std::vector<Key> keys_;
  std::map<Key, std::vector<MapAgreement>> rows_;
};

}  // namespace

MapAgreement to_agreement(const stats::BenchmarkMetrics& metrics) {
  return {.pcc = metrics.pcc,
          .pcc_depth_adjusted = NAN,
          .noise_ceiling = NAN,
          .nrmse = metrics.nrmse,
          .js = metrics.js,
          .mi = metrics.mi,
          .ssim = metrics.ssim,
          .auc = metrics.auc,
          .moran_predicted = NAN,
          .moran_measured = NAN,
          .pcc_outside = NAN};
}

MapAgreement mean_agreement(const std::vector<MapAgreement>& rows) {
  MapAgreement mean;
  for (const AgreementField& field : kAgreementFields) {
    double sum = 0;
    double count = 0;
    for (const MapAgreement& row : rows) {
      if (!std::isfinite(row.*field.value)) continue;
      sum += row.*field.value;
      ++count;
    }
    mean.*field.value = sum / count;
  }
  return mean;
}

std::vector<HistologyFoldScore> means_by_fold(const std::vector<HistologyTargetScore>& scores) {
  ScoreGroups groups;
  for (const HistologyTargetScore& score : scores)
    groups.add({score.method, score.fold, score.table}, score.agreement);
  std::vector<HistologyFoldScore> means;
  for (const ScoreGroups::Key& key : groups.keys()) {
    const auto& [method, fold, table] = key;
    means.push_back(
        {.method = method, .fold = fold, .table = table, .agreement = groups.mean(key)});
  }
  return means;
}

std::vector<HistologyMethodScore> means_by_method(const std::vector<HistologyFoldScore>& scores) {
  ScoreGroups groups;
  for (const HistologyFoldScore& score : scores) {
    if (score.table == scores.front().table) groups.add({score.method}, score.agreement);
  }
  std::vector<HistologyMethodScore> means;
  for (const ScoreGroups::Key& key : groups.keys()) means.push_back({key.method, groups.mean(key)});
  return means;
}

std::vector<TargetMean> means_by_target(const std::vector<HistologyTargetScore>& scores) {
  const bool has_several_tables = std::ranges::any_of(
      scores,
      [&](const HistologyTargetScore& score) { return score.table != scores.front().table; });
  ScoreGroups groups;
  for (const HistologyTargetScore& score : scores)
    groups.add({score.method, has_several_tables ? score.table + ": " + score.name : score.name},
               score.agreement);
  std::vector<TargetMean> means;
  for (const ScoreGroups::Key& key : groups.keys())
    means.push_back({key.method, key.first, groups.mean(key)});
  return means;
}

std::vector<TargetRecord> records_of(const std::vector<TargetMean>& means, int64_t spots) {
  std::vector<TargetRecord> records;
  for (const auto& [method, name, mean] : means) {
    if (method == HistologyMethod::kTissueformer)
      records.push_back(
          judge_target(name, mean.pcc, mean.pcc_depth_adjusted, mean.noise_ceiling, spots));
  }
  return records;
}

}  // namespace tissueformer::histology
