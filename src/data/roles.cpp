#include "data/roles.h"

#include <algorithm>
#include <array>
#include <span>

#include "runtime/error.h"

namespace tissueformer {
namespace {

using Words = std::span<const std::string_view>;

constexpr auto kSectionWords =
    std::to_array<std::string_view>({"library", "section", "slice", "slide", "core", "sample"});
constexpr auto kSampleWords = std::to_array<std::string_view>({"sample"});
constexpr auto kDonorWords =
    std::to_array<std::string_view>({"donor", "patient", "animal", "mouse", "brain"});
constexpr auto kBatchWords = std::to_array<std::string_view>(
    {"batch", "fov", "roi", "image", "bregma", "replicate", "run", "dataset", "ident", "subject",
     "embryo", "experiment", "specimen", "field", "puck"});
constexpr auto kIdWords = std::to_array<std::string_view>(
    {"id", "ids", "name", "label", "number", "num", "no", "nr", "index", "idx", "key", "code"});

bool is_one_of(std::string_view word, Words words) {
  return std::ranges::find(words, word) != words.end();
}

// The noun must end the name: "brain_section_label" names a section, and "brain_region" neither.
bool is_named_for(const std::string& key, Words nouns) {
  Names words = words_of(key);
  while (!words.empty() && is_one_of(words.back(), kIdWords)) words.pop_back();
  if (words.empty()) return false;
  std::string_view last = words.back();
  if (!is_one_of(last, nouns) && last.ends_with("id")) last.remove_suffix(2);
  return is_one_of(last, nouns);
}

Names columns_named_for(const Source& source, Words nouns) {
  // "x_section" is a coordinate and "in_slide" a flag, whatever their names.
  constexpr int64_t kFewestRowsPerLevel = 5;
  Names found;
  for (const std::string& key : source.obs_keys()) {
    if (!is_named_for(key, nouns)) continue;
    const Column column = source.obs(key);
    if (std::holds_alternative<Column::Booleans>(column.values)) continue;
    const auto levels = std::ssize(to_factor(column).levels);
    const bool is_measure = column.kind() == "real" || column.kind() == "integer";
    if (levels == 0 || (is_measure && levels > 1 && levels * kFewestRowsPerLevel > column.size())) {
      continue;
    }
    found.push_back(key);
  }
  return found;
}

Table coordinate_table(const Source& source, const std::string& key, std::string& origin) {
  constexpr const char* kRemedy = "Give --coords an obsm key, or obs columns as x,y or x,y,z.";
  const Names axes = split(key, ',');
  if (axes.size() == 1) {
    const std::string found = find_key(source, source.obsm_keys(), key, "obsm entry", kRemedy);
    origin = std::format("obsm['{}']", found);
    return source.obsm(found);
  }
  Table table;
  for (const std::string& axis : axes)
    table.push_back({axis, named_column(source, axis, "--coords")});
  origin = std::format("columns {}", key);
  return table;
}

}  // namespace

Coordinates read_coordinates(const Source& source, const std::string& key) {
  Coordinates coordinates;
  const Table table = coordinate_table(source, key, coordinates.origin);
  if (table.size() != 2 && table.size() != 3) {
    refuse("{}: {} has {}, but positions need 2 or 3. Choose others with --coords.", source.name(),
           coordinates.origin, counted(std::ssize(table), "column"));
  }
  coordinates.dimensions = static_cast<int>(table.size());
  coordinates.points.assign(source.row_count(), Point{});
  for (size_t axis = 0; axis < table.size(); ++axis) {
    const auto numbers = to_numbers(table[axis].column);
    if (!numbers || numbers->size() != coordinates.points.size()) {
      refuse("{}: column '{}' of {} does not hold one number a row. Choose others with --coords.",
             source.name(), table[axis].name, coordinates.origin);
    }
    for (size_t row = 0; row < numbers->size(); ++row) {
      coordinates.points[row][axis] = (*numbers)[row];
    }
  }
  return coordinates;
}

Names section_columns(const Source& source) {
  return columns_named_for(source, kSectionWords);
}

Names sample_columns(const Source& source) {
  return columns_named_for(source, kSampleWords);
}

Names donor_columns(const Source& source) {
  return columns_named_for(source, kDonorWords);
}

bool may_name_sections(const std::string& key) {
  return is_named_for(key, kSectionWords) || is_named_for(key, kDonorWords) ||
         is_named_for(key, kBatchWords);
}

bool names_cell_ids(const std::string& key) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"", "id", "index", "cell", "cells", "cellid", "cellname", "celllabel", "barcode", "barcodes",
       "cellbarcode", "spot", "spotid", "entityid", "rownames", "obsnames"});
  return key == "Unnamed: 0" || (key.find_first_of("0123456789") == std::string::npos &&
                                 is_one_of(join(words_of(key), ""), kNames));
}

}  // namespace tissueformer
