#include "data/memory_source.h"

#include <algorithm>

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

}  // namespace tissueformer
