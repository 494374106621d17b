#include "commands/options.h"

#include <array>

namespace tissueformer {
namespace {

using enum Option::Form;

OptionList operator+(OptionList first, const OptionList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Option count(std::string name, Option::Target target, double lowest, double highest,
             std::string help) {
  return {std::move(name), target, "N", std::move(help), kOptional, {}, lowest, highest};
}

Option choice(std::string name, std::string* target, Names choices, std::string help) {
  return {std::move(name), target, "NAME", std::move(help), kOptional, std::move(choices)};
}

Option seed(int64_t* target) {
  return count("seed", target, 0, 1e15, "The seed of all random draws.");
}

OptionList options_of(RunOptions& o) {
  return {
      count("threads", &o.threads, 1, 1024, "Threads to use. Default: all cores."),
      {"quiet", &o.quiet, "", "Print only warnings and errors."},
      {"config", &o.config, "FILE", "A TOML file of options. Options given directly override it."},
  };
}

OptionList options_of(ComputeOptions& o) {
  return {
      {"device", &o.device, "NAME", "cpu, cuda or cuda:N; auto takes the GPU if there is one."},
      choice("precision", &o.precision, {"auto", "bf16", "fp32"},
             "Of transformer layers; auto takes bf16 where the hardware has it."),
      seed(&o.seed),
  };
}

OptionList file_options(InputOptions& o) {
  return {
      {"obs", &o.files.obs, "FILE",
       "A table whose columns are joined to the cells by id. Give it once, or once for each "
       "input."},
      {"regions", &o.files.regions, "FILE",
       "GeoJSON polygons, as from QuPath, whose classes become the column region. Give it once for "
       "each input."},
      {"um_per_px",
       &o.files.um_per_px,
       "X",
       "The size of the polygons' pixels, when positions are in microns.",
       kOptional,
       {},
       1e-6},
      {"bin_um", &o.files.bin_um, "X",
       "Which of Visium HD's bins to read, by their width in microns. Default: 8."},
      choice("rows", &o.files.rows, {"auto", "cells", "genes"},
             "What the rows of a count table are."),
      {"coords", &o.coords, "KEY", "Positions: an obsm key, or obs columns as x,y or x,y,z."},
  };
}

OptionList layout_options(InputOptions& o) {
  return file_options(o) +
         OptionList{
             {"section", &o.section, "COLUMN",
              "Neighbours never cross its values; none pools each input. Default: the first column "
              "named "
              "for a library, section, slice, slide, core or sample."},
             {"donor", &o.donor, "COLUMN",
              "No split divides its values while there are enough of them; none ignores donors. "
              "Default: "
              "the first column named for a donor, patient, animal, mouse or brain."},
             {"subset", &o.subset, "COLUMN=A,B",
              "Use only cells with these values. May be repeated."},
         };
}

OptionList options_of(InputOptions& o) {
  return OptionList{
             {"layer", &o.layer, "NAME", "The matrix: X, raw or a layer."},
             choice("value_scale", &o.value_scale,
                    {"auto", "counts", "linear", "log", "log2", "log10", "sqrt", "scaled"},
                    "What was done to the values. Logs are of 1 + x; scaled values are used as "
                    "they are."),
             {"exclude_genes", &o.exclude_genes, "LIST",
              "Genes to leave out, separated by commas."},
             {"gene_map", &o.gene_map, "FILE",
              "A table of two columns that renames genes, such as to their orthologues."},
         } +
         layout_options(o);
}

OptionList options_of(FitOptions& o) {
  return {
      choice("preset", &o.preset, {"default", "paper"},
             "default is small, fast and the more accurate; paper is the published transformer."),
      count("group_size", &o.group_size, 1, 4096,
            "Cells in a group. For the default preset it sets the scale of the neighbourhoods."),
      count("steps", &o.steps, 1, 1e9, "Training steps. Default: sized to the data."),
      count("batch_cells", &o.batch_cells, 1, 1 << 20,
            "A step takes this many cells' worth of groups."),
      {"validation",
       &o.validation,
       "FRACTION",
       "The share to validate on, in whole donors, sections or spatial blocks; 0 turns it off.",
       kOptional,
       {},
       0,
       0.5},
      {"balance", &o.balance, "", "Weight each class equally in the loss."},
      {"resume", &o.resume, "", "Continue a run that was stopped, from its checkpoint."},
  };
}

OptionList training_options(TrainOptions& o, std::string output_name, std::string output_help,
                            const OptionList& own) {
  return OptionList{
             {"label", &o.label, "COLUMN",
              "The obs column to learn. Cells without a value give context only.", kRequired},
             {"output", &o.output, std::move(output_name), std::move(output_help), kRequired},
         } +
         own + options_of(o.fit) + options_of(o.input) + options_of(o.compute) + options_of(o.run);
}

template <class Options>
Json describe(const char* name, const char* inputs, const char* summary) {
  constexpr std::array kForms = {"optional", "required", "positional", "value_optional"};
  Options defaults;
  Json command = {{"name", name}, {"inputs", inputs}, {"summary", summary}};
  for (const Option& option : tissueformer::options_of(defaults)) {
    command["options"].push_back({{"name", option.name},
                                  {"flag", option.flag()},
                                  {"type", option.type_name()},
                                  {"value_name", option.value_name},
                                  {"form", kForms[static_cast<size_t>(option.form)]},
                                  {"choices", option.choices},
                                  {"default", option.value()},
                                  {"help", option.help}});
  }
  return command;
}

}  // namespace

OptionList options_of(InspectOptions& o) {
  return OptionList{{"json", &o.json, "", "Print JSON instead of text."}} + options_of(o.input) +
         options_of(o.run);
}

OptionList options_of(ConvertOptions& o) {
  return OptionList{{"output", &o.output, "FILE", "The .h5ad file to write.", kRequired}} +
         file_options(o.input) + options_of(o.run);
}

OptionList options_of(SimulateOptions& o) {
  return OptionList{
             {"output", &o.output, "DIR", "The folder for the brains' .h5ad files.", kRequired},
             count("brains", &o.brains, 1, 1000, "Brains to simulate."),
             count("cells", &o.cells, 1, 5e7, "Cells in each brain."),
             seed(&o.seed),
         } +
         options_of(o.run);
}

OptionList options_of(TrainOptions& o) {
  return training_options(
      o, "MODEL", "The model folder to write.",
      {{"query", &o.query, "INPUT",
        "Data of another platform that the model is meant for. It takes the shared genes, and "
        "corrects for their efficiencies. May be repeated."}});
}

OptionList options_of(EvaluateOptions& o) {
  return training_options(
      o, "DIR", "The folder for metrics.csv and report.html.",
      {{"hold_out", &o.hold_out, "COLUMN",
        "Hold out each of its values in turn. Default: the donor, else the sample, else the "
        "section."},
       {"query", &o.query, "INPUT",
        "Labelled data, of any panel, to score on in place of folds. May be repeated."},
       count("folds", &o.folds, 2, 1000, "Pool the held-out values into this many folds.")});
}

OptionList options_of(PredictOptions& o) {
  return OptionList{
             {"model", &o.model, "MODEL", "A folder that train wrote.", kPositional},
             {"output", &o.output, "FILE", "The .h5ad or .csv file to write."},
             {"report", &o.report, "FILE",
              "Also write an HTML report. Without a name, it goes beside the output.",
              kValueOptional},
         } +
         options_of(o.input) + options_of(o.compute) + options_of(o.run);
}

OptionList options_of(MapOptions& o) {
  return OptionList{
             {"color", &o.color, "COLUMN", "The obs column to show: labels or numbers.", kRequired},
             {"output", &o.output, "FILE", "The .png, .svg, .pdf or .html file to write.",
              kRequired},
         } +
         layout_options(o.input) + options_of(o.run);
}

Json command_reference() {
  return {
      describe<InspectOptions>("inspect", "one",
                               "Describe an input, and how other commands would read it."),
      describe<ConvertOptions>("convert", "many", "Write inputs of any format as one .h5ad file."),
      describe<SimulateOptions>("simulate", "none",
                                "Write a labelled synthetic cortex, one file a brain."),
      describe<TrainOptions>("train", "many", "Learn a label from sections that have it."),
      describe<PredictOptions>("predict", "many", "Label new sections with a model."),
      describe<EvaluateOptions>("evaluate", "many",
                                "Score the model and linear baselines on held-out tissue."),
      describe<MapOptions>("map", "many", "Draw a column on the tissue, with a legend."),
  };
}

}  // namespace tissueformer
