#include "formats/count_table.h"

#include <algorithm>
#include <array>
#include <regex>
#include <set>

#include "data/genes.h"
#include "data/roles.h"
#include "formats/cell_tables.h"
#include "formats/tables.h"
#include "runtime/error.h"

namespace tissueformer {
namespace {

bool is_one_of(const std::string& name, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, lower_case(name)) != words.end();
}

bool names_genes(const std::string& name) {
  const Names words = words_of(name);
  return !words.empty() && name.find_first_of("0123456789") == std::string::npos &&
         is_one_of(words.front(), {"gene", "genes", "symbol", "feature", "features", "ensembl"});
}

// Numbers that describe a cell and are not its genes.
bool is_cell_annotation(const std::string& name) {
  // "Sample1" may be a cell in a table of genes, and "Slice2" a gene.
  if (name.find_first_of("0123456789") != std::string::npos) return false;
  return names_cell_ids(name) || names_position(name) || may_name_sections(name) ||
         is_one_of(name,
                   {"area", "volume", "cluster", "leiden", "louvain", "label", "region", "domain",
                    "layer", "total", "counts", "total_counts", "n_counts", "n_genes"});
}

// Positive if the names look like genes, negative if like cells, and 0 if it is unclear.
int gene_likeness(const Names& names) {
  static const std::regex barcode("[ACGT]{8}|^[a-p]{8}-[0-9]");
  constexpr size_t kSample = 200;
  std::set<std::string> stems;
  size_t genes = 0;
  size_t cells = 0;
  size_t count = 0;
  for (size_t i = 0; i < names.size(); i += names.size() / kSample + 1, ++count) {
    const std::string name = names[i].substr(0, 100);
    const std::string stem = join(words_of(name), "");
    stems.insert(stem);
    genes += is_ensembl_id(name) || stem == "gene" ? 1 : 0;
    const bool numbered = name.find_first_of("0123456789") == 0 || stem.starts_with("cell") ||
                          stem.starts_with("spot");
    cells += numbered || std::regex_search(name, barcode) ? 1 : 0;
  }
  if (2 * genes > count) return 2;
  if (2 * cells > count) return -2;
  // Gene symbols have many stems, while cells are mostly one stem with a number.
  return count < 4                                      ? 0
         : 3 * stems.size() > count && stems.size() > 2 ? 1
         : stems.size() * 5 <= count                    ? -1
                                                        : 0;
}

}  // namespace

MemorySource::Content read_count_table(const Path& path, const std::string& rows) {
  NumberTable table = read_number_table(path, [](const std::string& name, size_t) {
    return names_genes(name) || is_cell_annotation(name);
  });
  if (table.value_names.empty() || table.values.rows() == 0) {
    refuse(
        "{}: it is not a format that tissueformer reads, or is a table without numbers. See the "
        "manual's list of inputs.",
        path.string());
  }
  Table& side = table.annotations;
  auto index = std::ranges::find_if(side, [](const NamedColumn& each) {
    return names_cell_ids(each.name) || names_genes(each.name);
  });
  if (index == side.end() && !side.empty() && side.front().column.kind() == "text" &&
      !is_cell_annotation(side.front().name)) {
    index = side.begin();
  }
  const bool has_index = index != side.end();
  const std::string corner = has_index ? index->name : "";
  const Names row_names =
      row_texts(has_index ? index->column : Column{row_range(table.values.rows())});
  if (has_index) side.erase(index);
  if (std::ranges::any_of(row_names, [](const std::string& name) {
        return is_one_of(name, {"total", "sum", "grand total"});
      })) {
    refuse("{}: it has a row of totals, which is neither a cell nor a gene. Remove that row.",
           path.string());
  }

  int verdict = gene_likeness(row_names) - gene_likeness(table.value_names);
  if (names_genes(corner)) verdict += 3;
  if (!corner.empty() && lower_case(corner) != "id" && names_cell_ids(corner)) verdict -= 3;
  if (rows == "auto" && verdict == 0) {
    refuse(
        "{}: it is unclear whether its rows ({}) or its columns ({}) are the genes. Say so with "
        "--rows cells or --rows genes.",
        path.string(), listing(row_names, 3), listing(table.value_names, 3));
  }
  const bool rows_are_genes = rows == "auto" ? verdict > 0 : rows == "genes";

  MemorySource::Content content{.name = path.string(),
                                .format = rows_are_genes ? "table of genes" : "table of cells"};
  content.row_names = rows_are_genes ? table.value_names : row_names;
  content.var = {{"_index", {rows_are_genes ? row_names : table.value_names}}};
  content.set_matrix("X", rows_are_genes ? table.values.transposed() : table.values);
  if (rows_are_genes) {
    std::ranges::move(side, std::back_inserter(content.var));
  } else {
    add_cell_table(std::move(side), content);
  }
  return content;
}

}  // namespace tissueformer
