#include "data/genes.h"

#include <algorithm>
#include <set>
#include <utility>

namespace tissueformer {
namespace {

constexpr int32_t kNoGene = -1;

// Each column's name after the rules; empty where it takes no part.
Names column_names(const Column& column, const GeneRules& rules) {
  std::set<std::string> excluded;
  for (const std::string& name : rules.excluded) excluded.insert(lower_case(without_version(name)));
  Names names = row_texts(column);
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string own = without_version(trimmed(std::exchange(names[i], "")));
    const auto renamed = rules.renamed.find(own);
    const std::string& name = renamed == rules.renamed.end() ? own : renamed->second;
    if (!excluded.contains(lower_case(own)) && !excluded.contains(lower_case(name)))
      names[i] = name;
  }
  return names;
}

GeneMatch match_names(const Names& names, const Names& genes) {
  GeneMatch match;
  match.gene_of_column.assign(names.size(), kNoGene);
  match.present.assign(genes.size(), false);
  for (const bool fold_case : {false, true}) {
    std::unordered_map<std::string, int32_t> open_genes;
    for (int32_t gene = 0; gene < std::ssize(genes); ++gene) {
      if (match.present[gene]) continue;
      const auto [at, added] =
          open_genes.try_emplace(fold_case ? lower_case(genes[gene]) : genes[gene], gene);
      if (!added) at->second = kNoGene;
    }
    for (size_t column = 0; column < names.size(); ++column) {
      if (match.gene_of_column[column] != kNoGene) continue;
      const auto found = open_genes.find(fold_case ? lower_case(names[column]) : names[column]);
      if (found == open_genes.end() || found->second == kNoGene) continue;
      match.gene_of_column[column] = found->second;
      match.summed_columns += match.present[found->second] ? 1 : 0;
      match.matched_by_case += fold_case ? 1 : 0;
      match.present[found->second] = true;
    }
  }
  return match;
}

}  // namespace

int64_t GeneMatch::present_count() const {
  return std::count(present.begin(), present.end(), true);
}

std::string without_version(const std::string& name) {
  constexpr size_t kIdDigits = 11;
  constexpr const char* kDigits = "0123456789";
  const size_t first_digit = name.find_first_of(kDigits);
  const size_t dot = name.find('.');
  const bool versioned_id = name.starts_with("ENS") && dot != std::string::npos &&
                            dot == first_digit + kIdDigits &&
                            name.find_first_not_of(kDigits, first_digit) == dot &&
                            name.find_first_not_of(kDigits, dot + 1) == std::string::npos;
  return versioned_id ? name.substr(0, dot) : name;
}

Names gene_list(const Table& var, const GeneRules& rules) {
  Names genes = column_names(var.front().column, rules);
  std::erase(genes, "");
  std::ranges::sort(genes);
  genes.erase(std::ranges::unique(genes).begin(), genes.end());
  return genes;
}

GeneMatch match_genes(const Table& var, const Names& genes, const GeneRules& rules) {
  GeneMatch best = match_names(column_names(var.front().column, rules), genes);
  for (size_t i = 1; i < var.size() && best.present_count() < std::ssize(genes); ++i) {
    if (!std::holds_alternative<Names>(var[i].column.values)) continue;
    GeneMatch match = match_names(column_names(var[i].column, rules), genes);
    if (match.present_count() > best.present_count()) {
      best = std::move(match);
      best.var_column = var[i].name;
    }
  }
  return best;
}

}  // namespace tissueformer
