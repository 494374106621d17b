#pragma once

#include <map>
#include <string>
#include <vector>

namespace tissueformer {

/// Gene sets or regulons, as their authors wrote them.
struct GeneSets {
  /// What messages call the collection: its path, or the name of a built-in one.
  std::string origin;
  /// Each set's genes and their weights.
  std::map<std::string, std::map<std::string, double>> sets;
};

/// Either may be a complex, whose subunits are joined by underscores.
struct LigandReceptor {
  std::string ligand;
  std::string receptor;

  auto operator<=>(const LigandReceptor&) const = default;
};

}  // namespace tissueformer
