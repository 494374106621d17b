#include <algorithm>

#include "commands/commands.h"
#include "commands/score_tables.h"
#include "data/table_json.h"
#include "formats/csv_output.h"
#include "report/html_report.h"
#include "runtime/error.h"
#include "stats/significance.h"

namespace tissueformer {
namespace {

constexpr int64_t kMostConditions = 50;

// Which donor and condition each row belongs to.
struct Design {
  Design(const Dataset& dataset, const CompareOptions& options) {
    const Source& source = *dataset.inputs().front().source;
    const auto known = dataset.donors();
    if (!known) {
      refuse(
          "{}: no column names its donors, and spots or cells of one donor are not independent. "
          "Give --donor COLUMN.",
          source.name());
    }
    donors = *known;
    conditions = dataset.factor(options.by, "--by");
    const Factor status = dataset.row_status();
    for (size_t row = 0; row < status.codes.size(); ++row) {
      if (status.codes[row] != 0) conditions.codes[row] = Factor::kMissing;
    }
    conditions = to_factor(to_column(std::move(conditions)));
    if (conditions.levels.size() < 2 || conditions.levels.size() > kMostConditions) {
      refuse("{}: '{}' has {}, and from 2 to {} are needed. Correct --by.", source.name(),
             options.by, counted(std::ssize(conditions.levels), "value"), kMostConditions);
    }
    if (options.baseline.empty()) return;
    baseline =
        std::ranges::find(conditions.levels, find_key(source, conditions.levels, options.baseline,
                                                      options.by, "Correct --baseline.")) -
        conditions.levels.begin();
  }

  int64_t donor_count() const { return std::ssize(donors.levels); }
  int64_t unit_count() const { return donor_count() * std::ssize(conditions.levels); }
  // Negative for a row that takes no part.
  int64_t unit_of(int64_t row) const {
    return conditions.codes[row] < 0 ? -1
                                     : conditions.codes[row] * donor_count() + donors.codes[row];
  }

  Factor donors;
  Factor conditions;
  int64_t baseline = 0;
};

struct Measures {
  std::string table;
  Names names;
  /// Units x names; NaN where a donor lacks a condition.
  Eigen::ArrayXXd means;
  bool are_shares;
};

Measures mean_scores(const Dataset& dataset, const Design& design, const std::string& key) {
  const StoredScores scores(dataset, key, {});
  Eigen::ArrayXXd sums = Eigen::ArrayXXd::Zero(scores.values.cols(), design.unit_count());
  Eigen::ArrayXXd counts = sums;
  for (int64_t row = 0; row < dataset.row_count(); ++row) {
    const int64_t unit = design.unit_of(row);
    if (unit < 0) continue;
    const auto own = scores.values.row(row).transpose().array().cast<double>();
    sums.col(unit) += own.isFinite().select(own, 0);
    counts.col(unit) += own.isFinite().cast<double>();
  }
  return {key, scores.columns, (sums / counts).transpose(), key.ends_with("proportions")};
}

Measures label_shares(const Dataset& dataset, const Design& design, const std::string& column) {
  const Factor labels = dataset.factor(column, "--label");
  if (labels.levels.size() > kMostMapLabels)
    refuse("'{}' has {} labels, and the limit is {}. Correct --label.", column,
           labels.levels.size(), kMostMapLabels);
  Eigen::ArrayXXd counts = Eigen::ArrayXXd::Zero(design.unit_count(), std::ssize(labels.levels));
  for (int64_t row = 0; row < dataset.row_count(); ++row) {
    if (design.unit_of(row) >= 0 && labels.codes[row] >= 0)
      ++counts(design.unit_of(row), labels.codes[row]);
  }
  return {column, labels.levels, counts.colwise() / counts.rowwise().sum().eval(), true};
}

// Each condition against the baseline. P-values are adjusted over all of them.
void add_tests(const Measures& measures, const Design& design, Json& rows) {
  // The arcsine of a share's root has about the same variance whatever the share.
  const Eigen::ArrayXXd tested =
      measures.are_shares ? measures.means.sqrt().asin() : measures.means;
  const int64_t donors = design.donor_count();
  const auto of = [&](const Eigen::ArrayXXd& all, int64_t condition, int64_t name) {
    return all.col(name).segment(condition * donors, donors);
  };
  std::vector<Json> own;
  std::vector<double> p;
  for (int64_t condition = 0; condition < std::ssize(design.conditions.levels); ++condition) {
    for (int64_t name = 0; name < tested.cols() && condition != design.baseline; ++name) {
      const auto before = of(measures.means, design.baseline, name);
      const auto after = of(measures.means, condition, name);
      const auto mean = [](const auto& x) {
        return x.isFinite().select(x, 0).sum() / static_cast<double>(x.isFinite().count());
      };
      const TTest test = compare_means(std::span(of(tested, design.baseline, name).data(), donors),
                                       std::span(of(tested, condition, name).data(), donors));
      own.push_back({{"table", measures.table},
                     {"name", measures.names[name]},
                     {"condition", design.conditions.levels[condition]},
                     {"baseline", design.conditions.levels[design.baseline]},
                     {"difference", mean(after) - mean(before)},
                     {"padj", NAN},
                     {"p", test.p},
                     {"t", std::isnan(test.p) ? NAN : test.difference / test.standard_error},
                     {"mean", mean(after)},
                     {"baseline_mean", mean(before)},
                     {"donors", after.isFinite().count()},
                     {"baseline_donors", before.isFinite().count()}});
      p.push_back(test.p);
    }
  }
  adjust_p(std::span(p));
  for (size_t i = 0; i < own.size(); ++i) own[i]["padj"] = p[i];
  std::ranges::stable_sort(own, {},
                           [](const Json& row) { return std::fmin(row["p"].get<double>(), 2); });
  for (Json& row : own) rows.push_back(std::move(row));
}

void add_donor_means(const Measures& measures, const Design& design, Json& rows) {
  for (int64_t name = 0; name < measures.means.cols(); ++name) {
    for (int64_t unit = 0; unit < design.unit_count(); ++unit) {
      if (std::isnan(measures.means(unit, name))) continue;
      rows.push_back({{"table", measures.table},
                      {"name", measures.names[name]},
                      {"donor", design.donors.levels[unit % design.donor_count()]},
                      {"condition", design.conditions.levels[unit / design.donor_count()]},
                      {"value", measures.means(unit, name)}});
    }
  }
}

// The donors of the measures with the least p-values.
Json dots_of(const Json& tests, const Json& donors, const std::string& table) {
  constexpr size_t kMostShown = 20;
  Names shown;
  Json dots = Json::array();
  for (const Json& test : tests) {
    if (test["table"] != table || shown.size() == kMostShown ||
        std::ranges::count(shown, test["name"].get<std::string>()) > 0)
      continue;
    shown.push_back(test["name"]);
    for (const Json& row : donors) {
      if (row["table"] == table && row["name"] == test["name"])
        dots.push_back(
            {{"label", row["name"]}, {"series", row["condition"]}, {"value", row["value"]}});
    }
  }
  return dots;
}

}  // namespace

Response compare(const CompareOptions& options, const Run& run) {
  run.check_output(options.output);
  PendingFolder folder(options.output);
  const Dataset dataset = run.read(options.input, Positions::kUnused);
  const Design design(dataset, options);
  std::vector<Measures> all;
  if (!options.label.empty()) all.push_back(label_shares(dataset, design, options.label));
  if (options.label.empty() || !options.table.empty()) {
    for (const std::string& key : table_keys(dataset, options.table))
      all.push_back(mean_scores(dataset, design, key));
  }
  Json tests = Json::array();
  Json donors = Json::array();
  for (const Measures& measures : all) {
    add_tests(measures, design, tests);
    add_donor_means(measures, design, donors);
  }
  const auto lacks_donors = [](const Json& test) {
    return test["donors"] < 2 || test["baseline_donors"] < 2;
  };
  if (std::ranges::all_of(tests, lacks_donors)) {
    refuse(
        "{}: a test needs two donors in each condition of '{}'. Check --donor, or give more "
        "inputs.",
        run.sources.front()->name(), options.by);
  }
  const auto untested = std::ranges::count_if(
      tests, [](const Json& test) { return std::isnan(test["p"].get<double>()); });
  if (untested > 0)
    warn("No p-value for {}: the values are constant, or a condition has one donor.",
         counted(untested, "comparison"));

  const std::string verdict =
      std::format("{} of {} have an adjusted p-value below 0.05, with the donor as the unit.",
                  std::ranges::count_if(
                      tests, [](const Json& test) { return test["padj"].get<double>() < 0.05; }),
                  counted(std::ssize(tests) - untested, "comparison"));
  HtmlReport report("Comparison by " + options.by, verdict);
  for (const Measures& measures : all)
    report.add_dots(measures.table, "Each dot is one donor's mean. The least p-values come first.",
                    dots_of(tests, donors, measures.table));
  report.add_table("Tests", "P-values are adjusted within each table.", tests);
  report.add_facts("How this was made", run.record);
  Response response{.table = from_json_rows(tests)};
  write_file(folder.path() / "comparison.csv", csv_table(response.table));
  write_file(folder.path() / "donors.csv", csv_table(from_json_rows(donors)));
  write_file(folder.path() / "report.html", report.render());
  folder.commit();
  info("{}\nWrote comparison.csv, donors.csv and report.html to {}", verdict, options.output);
  return response;
}

}  // namespace tissueformer
