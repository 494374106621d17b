#include <algorithm>
#include <set>

#include "commands/commands.h"
#include "data/roles.h"
#include "runtime/error.h"

namespace tissueformer {
namespace {

constexpr size_t kMostListedValues = 50;

Json describe_column(const Column& column) {
  Json facts = {{"type", column.kind()}};
  if (column.kind() == "real") {
    const auto numbers = to_numbers(column).value_or(Column::Reals());
    facts["missing"] = std::ranges::count_if(numbers, [](double x) { return std::isnan(x); });
    return facts;
  }
  const Factor factor = to_factor(column);
  facts["missing"] = std::ranges::count(factor.codes, Factor::kMissing);
  facts["distinct"] = factor.levels.size();
  if (factor.levels.size() <= kMostListedValues) facts["values"] = factor.levels;
  return facts;
}

void add_layout(const Source& source, const InputOptions& options, Json& facts) {
  facts["coordinates"] = nullptr;
  facts["sections"] = Json::array();
  if (!has_positions(source, options)) return;
  const Layout layout = find_layout(source, options);
  facts["coordinates"] = {{"origin", layout.coordinates_origin}, {"dimensions", layout.dimensions}};
  for (const Section& section : layout.sections) {
    facts["sections"].push_back({{"name", section.name}, {"cells", section.rows.size()}});
  }
  facts["section_columns"] = layout.section_columns;
  facts["donor_column"] = layout.donor_column.empty() ? Json() : Json(layout.donor_column);
}

std::string as_text(const Json& facts) {
  std::string text;
  const auto line = [&](std::string_view name, const std::string& value) {
    text += std::format("{:<13}{}\n", name, value);
  };
  line("input", facts["input"]);
  line("format", facts["format"]);
  line("n_obs", with_commas(facts["n_obs"]));
  line("n_vars",
       std::format("{} ({})", with_commas(facts["n_vars"]), listing(facts["genes"].get<Names>())));
  Names matrices;
  for (const auto& [key, scale] : facts["matrices"].items()) {
    matrices.push_back(std::format("{} ({})", key, scale.get<std::string>()));
  }
  line("values", listing(matrices));
  line("obsm", listing(facts["obsm"].get<Names>()));
  if (const Json& coordinates = facts["coordinates"]; coordinates.is_null()) {
    line("coordinates", "none found; name them with --coords");
  } else {
    line("coordinates", std::format("{}, {}D", coordinates["origin"].get<std::string>(),
                                    coordinates["dimensions"].get<int>()));
    Names names;
    for (const Json& section : facts["sections"]) names.push_back(section["name"]);
    const auto columns = facts["section_columns"].get<Names>();
    line("sections",
         std::to_string(names.size()) +
             (columns.empty() ? "" : " by " + join(columns, " and ") + ": " + listing(names, 5)));
    line("donors", facts["donor_column"].is_null()
                       ? "not named"
                       : "by " + facts["donor_column"].get<std::string>());
  }
  line("columns", std::to_string(facts["columns"].size()));
  for (const auto& [key, column] : facts["columns"].items()) {
    text += std::format("  {:<24} {}", key, column["type"].get<std::string>());
    if (column["missing"] > 0) text += std::format(", {} missing", with_commas(column["missing"]));
    if (column.contains("distinct")) text += ", " + counted(column["distinct"], "value");
    if (column.contains("values")) text += ": " + listing(column["values"].get<Names>(), 5);
    text += '\n';
  }
  return text;
}

Json describe(const Source& source, const InspectOptions& options) {
  const Names keys = source.matrix_keys();
  const std::string layer =
      options.input.layer == "X"
          ? "X"
          : find_key(source, keys, options.input.layer, "matrix", "Choose one with --layer.");
  Names genes = row_texts(source.genes(layer).front().column);
  Json facts = {{"input", source.name()},
                {"format", source.format()},
                {"n_obs", source.row_count()},
                {"n_vars", genes.size()}};
  genes.resize(std::min<size_t>(genes.size(), 5));
  facts["genes"] = genes;
  facts["matrices"] = Json::object();
  for (const std::string& key : keys)
    facts["matrices"][key] = name_of(detect_scale(source, key).scale);
  facts["value_scale"] = facts["matrices"].value(layer, Json());
  facts["columns"] = Json::object();
  for (const std::string& key : source.obs_keys())
    facts["columns"][key] = describe_column(source.obs(key));
  facts["obsm"] = source.obsm_keys();
  add_layout(source, options.input, facts);
  return facts;
}

}  // namespace

Response inspect(const InspectOptions& options, const Run& run) {
  if (run.record["inputs"].size() > 1) refuse("inspect takes one input.");
  Json samples;
  Names texts;
  int64_t cells = 0;
  std::set<std::string> genes;
  for (const auto& source : run.sources) {
    texts.push_back(as_text(samples.emplace_back(describe(*source, options))));
    cells += source->row_count();
    for (const std::string& gene : row_texts(source->genes("X").front().column)) genes.insert(gene);
  }
  const Json facts = samples.size() == 1 ? samples.front()
                                         : Json{{"input", run.record["inputs"][0]},
                                                {"format", "sample sheet"},
                                                {"n_obs", cells},
                                                {"n_vars", genes.size()},
                                                {"samples", samples}};
  return {facts, options.json ? to_text(facts, 2) + "\n" : join(texts, "\n")};
}

}  // namespace tissueformer
