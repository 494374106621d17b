#include "data/layout.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "data/overlay.h"
#include "data/roles.h"
#include "runtime/console.h"
#include "runtime/error.h"

namespace tissueformer {
namespace {

void apply_subset(const Source& source, const std::string& rule, std::vector<RowStatus>& status) {
  const size_t equals = rule.find('=');
  if (equals == std::string::npos) refuse("--subset needs COLUMN=A,B, but got '{}'.", rule);
  const std::string key = find_key(source, source.obs_keys(), trimmed(rule.substr(0, equals)),
                                   "obs column", "Correct --subset.");
  const Factor factor = to_factor(source.obs(key));
  const std::string whole = trimmed(rule.substr(equals + 1));
  // A value may hold a comma itself, as "Primary visual area, layer 4" does.
  const Names wanted = match_key(factor.levels, whole).empty() ? split(whole, ',') : Names{whole};
  std::vector<bool> kept(factor.levels.size());
  for (const std::string& value : wanted) {
    const auto level = std::ranges::find(factor.levels, match_key(factor.levels, value));
    if (level != factor.levels.end()) {
      kept[level - factor.levels.begin()] = true;
    } else {
      warn("{}: no row has {}={}. Its values are: {}.", source.name(), key, value,
           listing(factor.levels));
    }
  }
  for (size_t row = 0; row < status.size(); ++row) {
    if (factor.codes[row] < 0 || !kept[factor.codes[row]]) status[row] = RowStatus::kOutsideSubset;
  }
}

void divide(Layout& layout, const std::string& key, const Factor& factor) {
  std::vector<Section> parts;
  for (Section& held : layout.sections) {
    const Section section = std::move(held);
    std::map<int32_t, Section> by_level;
    for (size_t i = 0; i < section.rows.size(); ++i) {
      Section& part = by_level[factor.codes[section.rows[i]]];
      part.rows.push_back(section.rows[i]);
      if (layout.dimensions > 0) part.points.push_back(section.points[i]);
    }
    const bool refines = !layout.section_columns.empty();
    for (auto& [level, part] : by_level) {
      if (level < 0 && !refines && layout.dimensions > 0) {
        for (const int64_t row : part.rows) layout.status[row] = RowStatus::kNoSection;
        continue;
      }
      const std::string value = level < 0 ? "NA" : factor.levels[level];
      part.name = !refines              ? value
                  : by_level.size() > 1 ? section.name + " / " + value
                                        : section.name;
      part.rows.shrink_to_fit();
      part.points.shrink_to_fit();
      parts.push_back(std::move(part));
    }
  }
  if (layout.section_columns.empty() || parts.size() > layout.sections.size()) {
    layout.section_columns.push_back(key);
  }
  layout.sections = std::move(parts);
}

// Divides the sections by one more column if some of them prove to be overlays.
bool separate_overlays(const Source& source, Layout& layout) {
  std::vector<OverlayProbe> probes;
  for (const Section& section : layout.sections)
    probes.emplace_back(NeighbourIndex(section.points));

  Names keys = source.obs_keys();
  std::ranges::stable_partition(keys, may_name_sections);
  for (const std::string& key : keys) {
    if (std::ranges::count(layout.section_columns, key) > 0) continue;
    const Column column = source.obs(key);
    const bool named = may_name_sections(key);
    if (!named && !column.codes) continue;
    const Factor factor = to_factor(column);
    if (std::ssize(factor.levels) * 20 > column.size()) continue;
    for (size_t i = 0; i < probes.size(); ++i) {
      const auto part = [&](int32_t cell) { return factor.codes[layout.sections[i].rows[cell]]; };
      if (named ? probes[i].parts_overlap(part) : probes[i].parts_interpenetrate(part)) {
        info("{}: the values of '{}' lie over each other, so each is taken for a section",
             source.name(), key);
        divide(layout, key, factor);
        return true;
      }
    }
  }

  // No column tells, but files are joined section after section, so runs of rows may.
  for (size_t i = 0; i < probes.size(); ++i) {
    const int64_t size = std::ssize(layout.sections[i].rows);
    for (const int64_t runs : {2, 6, 24}) {
      if (probes[i].parts_interpenetrate([&](int32_t cell) { return cell * runs / size; })) {
        refuse(
            "{}: its rows look like several sections laid over each other, and no obs column tells "
            "them apart. Add one and name it with --section, or give --section none if they do "
            "share one space.",
            source.name());
      }
    }
  }
  return false;
}

// The rows that take part, as one section.
Layout whole_input(const Source& source, const InputOptions& options) {
  Layout layout;
  layout.status.assign(source.row_count(), RowStatus::kUsed);
  for (const std::string& rule : options.subset) apply_subset(source, rule, layout.status);
  Section whole;
  if (options.positions == Positions::kRequired ||
      (options.positions == Positions::kOptional && has_positions(source, options))) {
    Coordinates coordinates = read_coordinates(source, options.coords);
    layout.coordinates_origin = coordinates.origin;
    layout.dimensions = coordinates.dimensions;
    whole.points = std::move(coordinates.points);
  }
  whole.rows.reserve(source.row_count());
  for (int64_t row = 0; row < source.row_count(); ++row) {
    if (layout.status[row] != RowStatus::kUsed) continue;
    if (layout.dimensions > 0) {
      if (!std::isfinite(squared_distance(whole.points[row], {}))) {
        layout.status[row] = RowStatus::kNoPosition;
        continue;
      }
      whole.points[whole.rows.size()] = whole.points[row];
    }
    whole.rows.push_back(row);
  }
  if (layout.dimensions > 0) whole.points.resize(whole.rows.size());
  if (!whole.rows.empty()) layout.sections.push_back(std::move(whole));
  return layout;
}

std::string find_donor_column(const Source& source, const std::string& option) {
  if (lower_case(option) == "none") return {};
  if (!option.empty()) {
    return find_key(source, source.obs_keys(), option, "obs column", "Correct --donor.");
  }
  const Names found = donor_columns(source);
  return found.empty() ? "" : found.front();
}

}  // namespace

const Names& row_status_names() {
  static const Names names = {"ok", "outside subset", "no position", "no section", "no counts"};
  return names;
}

bool has_positions(const Source& source, const InputOptions& options) {
  return options.coords != InputOptions().coords ||
         !match_key(source.obsm_keys(), options.coords).empty();
}

Layout find_layout(const Source& source, const InputOptions& options) {
  Layout layout = whole_input(source, options);
  layout.donor_column = find_donor_column(source, options.donor);
  if (std::ranges::count(source.obs_keys(), kInputColumn) > 0) {
    divide(layout, kInputColumn, to_factor(source.obs(kInputColumn)));
  }

  const bool pooled = lower_case(options.section) == "none";
  Names keys = pooled ? Names() : section_columns(source);
  keys.resize(std::min<size_t>(keys.size(), 1));
  if (!options.section.empty() && !pooled) {
    keys = {
        find_key(source, source.obs_keys(), options.section, "obs column", "Correct --section.")};
  }
  // Two donors or samples are never one tissue, though both may have a "section 1".
  if (!layout.donor_column.empty()) keys.push_back(layout.donor_column);
  if (!options.sample.empty()) {
    keys.push_back(
        find_key(source, source.obs_keys(), options.sample, "obs column", "Correct --sample."));
  }
  for (const std::string& key : keys) divide(layout, key, to_factor(source.obs(key)));
  while (options.section.empty() && layout.dimensions > 0 && separate_overlays(source, layout)) {
  }
  return layout;
}

std::vector<PlacedSection> place_sections(const Sources& sources,
                                          std::span<const Layout* const> layouts) {
  const Names inputs = short_names(sources);
  std::vector<PlacedSection> all;
  Names qualified;
  std::set<std::string> distinct;
  int64_t first_row = 0;
  for (size_t i = 0; i < sources.size(); first_row += sources[i++]->row_count()) {
    for (const Section& section : layouts[i]->sections) {
      const bool whole = section.name.empty();
      all.push_back({whole ? inputs[i] : section.name, first_row, &section});
      qualified.push_back(whole ? inputs[i] : inputs[i] + " / " + section.name);
      distinct.insert(all.back().name);
    }
  }
  for (size_t i = 0; distinct.size() < all.size() && i < all.size(); ++i)
    all[i].name = qualified[i];
  return all;
}

}  // namespace tissueformer
