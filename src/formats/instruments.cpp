#include "formats/instruments.h"

#include <algorithm>
#include <map>
#include <set>

#include "formats/cell_tables.h"
#include "formats/folder.h"
#include "formats/hdf5.h"
#include "formats/reading.h"
#include "formats/tables.h"
#include "formats/tenx.h"

namespace tissueformer {
namespace {

namespace fs = std::filesystem;
using Content = MemorySource::Content;

// The matrix called `name`, as an .h5 file or a folder, with the path of the folder that holds it.
std::optional<Content> read_matrix(const Path& folder, const std::string& name) {
  std::optional<Content> content;
  if (const auto file = find_member(folder, {name + ".h5"})) {
    content = reading(file->string(), [&] { return read_tenx_h5(*file, *open_hdf5(*file)); });
  } else if (const auto inner = find_member(folder, {name})) {
    content = read_tenx_folder(*inner);
  }
  if (content) content->name = folder.string();
  return content;
}

void add_positions(const Table& table, const Names& ids, const Path& file, Content& content) {
  if (!find_positions(table))
    refuse("{}: it has no columns of positions. Export it again.", file.string());
  add_cell_table(join_on_ids(content.row_names, ids, table, file.string()), content);
}

Names take_first_column(Table& table) {
  Names ids = row_texts(std::move(table.front().column));
  table.erase(table.begin());
  return ids;
}

void add_visium(const Path& spatial, const std::string& library, Content& content) {
  const Path file = member(
      spatial, {"tissue_positions.parquet", "tissue_positions.csv", "tissue_positions_list.csv"});
  // Space Ranger 1 writes no header, and a renamed file may be of either kind.
  const Names columns = {"barcode",   "in_tissue",          "array_row",
                         "array_col", "pxl_row_in_fullres", "pxl_col_in_fullres"};
  const Names header = table_header(file);
  const bool headerless = header.size() == columns.size() && (header[1] == "0" || header[1] == "1");
  Table table = read_table(file, headerless);
  for (size_t i = 0; headerless && i < table.size(); ++i) table[i].name = columns[i];
  const Names barcodes = take_first_column(table);
  add_positions(table, barcodes, file, content);

  Json& entry = content.uns["spatial"][library] = Json::object();
  if (const auto scales = find_member(spatial, {"scalefactors_json.json"})) {
    entry["scalefactors"] = Json::parse(read_file(*scales), nullptr, /*allow_exceptions=*/false);
    const auto is_plain = [](const Json& value) { return value.is_primitive(); };
    if (!entry["scalefactors"].is_object() ||
        !std::ranges::all_of(entry["scalefactors"], is_plain)) {
      refuse("{}: it is damaged. Copy it again.", scales->string());
    }
  }
  for (const std::string size : {"hires", "lowres"}) {
    if (const auto image = find_member(spatial, {"tissue_" + size + "_image.png"});
        image && fs::exists(*image)) {
      content.images["spatial/" + library + "/images/" + size] = *image;
    }
  }
  const Json::json_pointer hires_scale("/scalefactors/tissue_hires_scalef");
  if (const auto hires = content.images.find("spatial/" + library + "/images/hires");
      hires != content.images.end() && entry.contains(hires_scale) &&
      entry[hires_scale].is_number())
    content.slide = {.image = hires->second, .scale = entry[hires_scale]};
  content.format = entry.contains("scalefactors") && entry["scalefactors"].contains("bin_size_um")
                       ? "Visium HD"
                       : "Visium";
}

// Folders are mostly called "outs", and the one above names the sample.
std::string library_name(const Path& folder) {
  Path path = folder_path(folder);
  while (path.filename() == "outs" || path.filename() == "binned_outputs" ||
         path.filename().string().starts_with("square_")) {
    path = path.parent_path();
  }
  return path.has_filename() ? path.filename().string() : "library";
}

// Nothing unless the folder holds Visium HD's square_NNNum folders.
std::optional<Path> choose_bins(const Path& folder, std::optional<double> bin_um) {
  constexpr double kUsualBin = 8;
  std::map<double, Path> bins;
  Names sizes;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (!entry.is_directory() || !name.starts_with("square_") || !name.ends_with("um")) continue;
    bins[std::strtod(&name[name.find('_') + 1], nullptr)] = entry.path();
  }
  for (const auto& [size, path] : bins) sizes.push_back(std::format("{}", size));
  if (bins.empty()) return std::nullopt;
  const double wanted = bin_um.value_or(0) > 0 ? bin_um.value_or(0)
                        : bins.size() == 1     ? bins.begin()->first
                                               : kUsualBin;
  // Wider bins can be pooled from any that divide them.
  const auto chosen = std::find_if(bins.rbegin(), bins.rend(), [&](const auto& each) {
    return std::fmod(wanted, each.first) == 0;
  });
  if (chosen == bins.rend()) {
    refuse("{}: it has no bins of {} microns. Choose one of {} with --bin-um.", folder.string(),
           wanted, listing(sizes));
  }
  return chosen->second;
}

std::optional<Content> read_xenium(const Path& folder) {
  auto content = read_matrix(folder, "cell_feature_matrix");
  if (!content) return std::nullopt;
  const Path file = member(folder, {"cells.parquet", "cells.csv"});
  Table table = read_table(file);
  const Column* ids = find_column(table, {"cell_id"});
  add_positions(table, row_texts(ids != nullptr ? *ids : table.front().column), file, *content);
  content->format = "Xenium";
  content->slide = {.image = find_member(folder, {"he_image.ome.tif"}).value_or(Path()),
                    .alignment = find_member(folder, {"he_imagealignment.csv"}).value_or(Path())};
  content->in_microns = true;
  return content;
}

Content from_counts(const NumberTable& counts, const Path& folder, std::string format) {
  Content content{.name = folder.string(),
                  .format = std::move(format),
                  .var = {{"_index", {counts.value_names}}}};
  content.set_matrix("X", counts.values);
  return content;
}

std::optional<Content> read_merscope(const Path& folder) {
  const auto counts_file = find_member(folder, {"cell_by_gene.csv"});
  if (!counts_file) return std::nullopt;
  const auto counts = read_number_table(
      *counts_file, [](const std::string&, size_t position) { return position == 0; });
  if (counts.annotations.empty())
    refuse("{}: it has no cell ids. Export it again.", counts_file->string());
  Content content = from_counts(counts, folder, "MERSCOPE");
  content.row_names = row_texts(counts.annotations.front().column);
  const Path file = member(folder, {"cell_metadata.csv"});
  Table table = read_table(file);
  const Names ids = take_first_column(table);
  add_positions(table, ids, file, content);
  content.in_microns = true;
  return content;
}

// Cells are numbered within each field of view.
Names cosmx_ids(const Table& table, const Path& file) {
  const Column* fields = find_column(table, {"fov"});
  const Column* cells = find_column(table, {"cell_id"});
  if (fields == nullptr || cells == nullptr)
    refuse("{}: it lacks the column fov or cell_ID. Export it again.", file.string());
  // Newer exports have a text column cell_id beside the number cell_ID.
  if (const auto exact = std::ranges::find(table, "cell_ID", &NamedColumn::name);
      exact != table.end())
    cells = &exact->column;
  Names ids = row_texts(*cells);
  const Names field_names = row_texts(*fields);
  for (size_t i = 0; i < ids.size(); ++i) ids[i] += "_" + field_names[i];
  return ids;
}

std::optional<Content> read_cosmx(const Path& folder) {
  const auto counts_file = find_member(folder, {"exprmat_file.csv"});
  if (!counts_file) return std::nullopt;
  auto counts = read_number_table(*counts_file, [](const std::string& name, size_t) {
    return lower_case(name) == "fov" || lower_case(name) == "cell_id";
  });
  // Cell 0 of each field holds the transcripts outside any cell.
  Rows rows;
  Names cells;
  for (int64_t row = 0; const std::string& id : cosmx_ids(counts.annotations, *counts_file)) {
    if (!id.starts_with("0_")) {
      rows.push_back(row);
      cells.push_back(id);
    }
    ++row;
  }
  counts.values = counts.values.select(rows);
  Content content = from_counts(counts, folder, "CosMx");
  content.row_names = std::move(cells);
  const Path file = member(folder, {"metadata_file.csv"});
  const Table table = read_table(file);
  add_positions(table, cosmx_ids(table, file), file, content);
  return content;
}

}  // namespace

std::optional<Content> read_instrument_folder(const Path& folder, std::optional<double> bin_um) {
  for (const auto& inner : {choose_bins(folder, bin_um), std::optional(folder / "binned_outputs"),
                            std::optional(folder / "outs")}) {
    if (!inner || !fs::is_directory(*inner)) continue;
    auto content = read_instrument_folder(*inner, bin_um);
    if (content) content->name = folder.string();
    return content;
  }
  auto content = read_matrix(folder, "filtered_feature_bc_matrix");
  if (!content) content = read_tenx_folder(folder);
  if (content) {
    if (fs::is_directory(folder / "spatial"))
      add_visium(folder / "spatial", library_name(folder), *content);
    return content;
  }
  for (const auto read : {read_xenium, read_merscope, read_cosmx}) {
    if (!content) content = read(folder);
  }
  return content;
}

std::optional<double> scale_factor(const Source& source, const std::string& name) {
  const Json libraries = source.uns("spatial");
  const Json::json_pointer path("/scalefactors/" + name);
  std::set<double> values;
  for (const Json& library : libraries) {
    if (library.contains(path) && library[path].is_number())
      values.insert(library[path].get<double>());
  }
  return values.size() == 1 ? std::optional(*values.begin()) : std::nullopt;
}

}  // namespace tissueformer
