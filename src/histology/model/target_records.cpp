#include "histology/model/target_records.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/table_of.h"
#include "runtime/enum_names.h"
#include "runtime/text.h"

namespace tissueformer::histology {

TargetRecord judge_target(std::string target, double pcc, double pcc_depth_adjusted,
                          double noise_ceiling, int64_t spots) {
  constexpr double kLeastCorrelation = 0.1;
  const double least = std::max(kLeastCorrelation, 3 / std::sqrt(static_cast<double>(spots)));
  // Where all spots are equally deep, the adjusted r is NaN and says nothing.
  const bool is_predictable = pcc >= least && !(pcc_depth_adjusted < least);
  return {.target = std::move(target),
          .verdict = is_predictable ? TargetVerdict::kPredictable : TargetVerdict::kNotPredictable,
          .pcc = pcc,
          .pcc_depth_adjusted = pcc_depth_adjusted,
          .noise_ceiling = noise_ceiling};
}

std::vector<TargetRecord> untested_records(const Names& targets) {
  std::vector<TargetRecord> records;
  for (const std::string& target : targets)
    records.push_back(
        {.target = target, .pcc = NAN, .pcc_depth_adjusted = NAN, .noise_ceiling = NAN});
  return records;
}

std::vector<TargetRecord> ranked(std::vector<TargetRecord> records) {
  std::ranges::stable_sort(records, {}, [](const TargetRecord& record) {
    return std::pair(record.verdict, std::isnan(record.pcc) ? 1 : -record.pcc);
  });
  return records;
}

std::string marked_name(const TargetRecord& record) {
  if (record.verdict != TargetVerdict::kNotPredictable) return record.target;
  return fmt::format("{} ({})", record.target, name_of(record.verdict));
}

Table record_table(const std::vector<TargetRecord>& records) {
  return TableOf(records)
      .add("target", &TargetRecord::target)
      .add("verdict", [](const TargetRecord& record) { return name_of(record.verdict); })
      .add("pcc", &TargetRecord::pcc)
      .add("pcc_depth_adjusted", &TargetRecord::pcc_depth_adjusted)
      .add("noise_ceiling", &TargetRecord::noise_ceiling);
}

std::string record_sentence(std::span<const TargetRecord> records, const std::string& held_out) {
  if (held_out.empty())
    return "The model was not validated, so it is not known which of its maps mean anything.";
  const auto count =
      std::ranges::count(records, TargetVerdict::kPredictable, &TargetRecord::verdict);
  std::string text = fmt::format("On held-out {}, {} of {} could be predicted.", held_out, count,
                                 counted(std::ssize(records), "target"));
  if (count == 0) return text;
  const TargetRecord best = ranked({records.begin(), records.end()}).front();
  return text + fmt::format(" The best was {}, with r = {:.2f}.", best.target, best.pcc);
}

}  // namespace tissueformer::histology
