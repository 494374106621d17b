#include "data/memory_source.h"

#include <algorithm>

#include "data/genes.h"
#include "runtime/console.h"

namespace tissueformer {

Names MemorySource::obs_keys() const {
  Names keys;
  for (const auto& [key, column] : content_.obs) keys.push_back(key);
  return keys;
}

Column MemorySource::obs(const std::string& key) const {
  return std::ranges::find(content_.obs, key, &NamedColumn::name)->column;
}

Names MemorySource::obsm_keys() const {
  Names keys;
  for (const auto& [key, table] : content_.obsm) keys.push_back(key);
  return keys;
}

Names MemorySource::matrix_keys() const {
  Names keys;
  for (const auto& [key, reader] : content_.matrices) keys.push_back(key);
  return keys;
}

MemorySource::Content without_controls(MemorySource::Content content) {
  const Names names = row_texts(content.var.front().column);
  const auto typed = std::ranges::find(content.var, "feature_types", &NamedColumn::name);
  const Names types = typed != content.var.end() ? row_texts(typed->column) : Names();
  // A matrix of antibodies alone keeps them.
  const bool has_genes = std::ranges::count(types, "Gene Expression") > 0;
  Rows kept;
  Names dropped;
  std::vector<int32_t> new_columns;
  for (int64_t i = 0; i < std::ssize(names); ++i) {
    const bool is_gene = !is_control(names[i]) && (!has_genes || types[i] == "Gene Expression");
    new_columns.push_back(is_gene ? static_cast<int32_t>(kept.size()) : -1);
    is_gene ? kept.push_back(i) : dropped.push_back(names[i]);
  }
  if (dropped.empty()) return content;
  info("{}: leaving out what are not genes: {}", content.name, listing(dropped, 3));
  for (auto& [key, column] : content.var) column = take(column, kept);
  for (auto& [key, reader] : content.matrices) {
    reader = [all = reader, new_columns](auto rows) {
      return join_columns(std::array{all(rows)}, new_columns);
    };
  }
  return content;
}

}  // namespace tissueformer
