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

Option number(std::string name, Option::Target target, double lowest, double highest,
              std::string help) {
  return {std::move(name), target, "X", std::move(help), kOptional, {}, lowest, highest};
}

Option counts(std::string name, std::vector<int64_t>* target, double lowest, double highest,
              std::string help) {
  return {std::move(name), target, "N,N", std::move(help), kOptional, {}, lowest, highest};
}

Option resume(bool* target) {
  return {"resume", target, "", "Continue a run that was stopped, from its checkpoint."};
}

Option dictionaries(std::string* target) {
  return {
      "dictionaries", target, "DIR",
      "The folder or hub name of the pretrained model's dictionaries. Default: with the model."};
}

Option results(std::string* target) {
  return {"output", target, "FILE", "The .h5ad or .csv file to write."};
}

Option report(std::string* target) {
  return {"report", target, "FILE",
          "Also write an HTML report. Without a name, it goes beside the output.", kValueOptional};
}

Option seed(int64_t* target) {
  return count("seed", target, 0, 1e15, "The seed of all random draws.");
}

OptionList options_of(RunOptions& o) {
  return {
      count("threads", &o.threads, 1, 1024,
            "Threads to use. Default: the cores, within any quota, shared among ranks."),
      {"quiet", &o.quiet, "", "Print only warnings and errors."},
      {"config", &o.config, "FILE", "A TOML file of options. Options given directly override it."},
  };
}

OptionList options_of(ComputeOptions& o) {
  return {
      {"device", &o.device, "NAME", "cpu, cuda or cuda:N; auto takes the GPU if there is one."},
      choice("precision", &o.precision, {"auto", "int8", "bf16", "fp32"},
             "Of transformer layers. As the hardware allows, auto trains in bf16 and encodes in "
             "int8."),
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
       "The size of a pixel in microns: of an H&E image, of GeoJSON polygons when positions are in "
       "microns, or of the "
       "positions themselves for --bin-um.",
       kOptional,
       {},
       1e-6},
      {"bin_um", &o.files.bin_um, "X",
       "The width of bins in microns: which of Visium HD's to read (default: 8) and, when scoring, "
       "what to pool spots into (default: enough for 1,000 counts, if they are shallow; 0 pools "
       "none)."},
      choice("rows", &o.files.rows, {"auto", "cells", "genes"},
             "What the rows of a count table are."),
      {"coords", &o.coords, "KEY",
       "Positions: an obsm key, or columns as x,y or x,y,z. A column may be of obsm, as KEY[0]."},
  };
}

OptionList layout_options(InputOptions& o) {
  return file_options(o) +
         OptionList{
             {"section", &o.section, "COLUMN",
              "Neighbours never cross its values; none pools each input, donor by donor. Default: "
              "the first column "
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
      count("steps", &o.steps, 1, 1e9, "Training steps. Default: sized to the data."),
      count("batch_cells", &o.batch_cells, 1, 1 << 20,
            "A step takes this many cells' worth of groups."),
      count("tile_groups", &o.tile_groups, 1, 1024,
            "The paper preset draws this many overlapping groups at a time, which share their "
            "cells' encodings."),
      number("learning_rate", &o.learning_rate, 1e-9, 1,
             "The peak learning rate. Default: the preset's."),
      {"validation",
       &o.validation,
       "FRACTION",
       "The share to validate on, in whole donors, sections or spatial blocks; 0 turns it off.",
       kOptional,
       {},
       0,
       0.5},
      {"balance", &o.balance, "", "Weight each class equally in the loss."},
      {"covariates", &o.covariates, "COLUMNS",
       "Numbers that the model sees of each cell, such as its cortical depth."},
      {"cell_type", &o.cell_type, "COLUMN",
       "Cell types, for --one-type-groups and for evaluate's baselines and breakdown. The model "
       "never sees them."},
      {"one_type_groups", &o.one_type_groups, "", "Form each group from cells of its seed's type."},
      resume(&o.resume),
  };
}

OptionList options_of(OntologyOptions& o) {
  return {
      {"ontology", &o.ontology, "FILE",
       "A tree of terms to lift labels up: a table of id and parent, or the Allen structure "
       "graph."},
      count("lift", &o.lift, 0, 100, "Levels to lift by. Default: 1, unless --lift-to is given."),
      {"lift_to", &o.lift_to, "LIST", "Terms to lift to. Labels outside them stay as they are."},
  };
}

OptionList options_of(SmoothingOptions& o) {
  return {
      choice("smoother", &o.smoother, {"kernel", "svc"},
             "How cells form areas: by a weighted vote, or by the paper's slower support vectors."),
      number("bandwidth", &o.bandwidth, 1e-12, 1e12,
             "The Gaussian's standard deviation, in the positions' unit. Default: from the cells' "
             "spacing."),
      number("min_density", &o.min_density, 0, 1,
             "Mask tissue that has less than this share of the usual density of cells."),
  };
}

OptionList options_of(ExperimentOptions& o) {
  return {
      counts("group_size", &o.group_sizes, 1, 4096,
             "Cells in a group. Several are compared; 1,2,...,256 doubles."),
      counts("training_cells", &o.training_cells, 10, 2e9,
             "Train on random subsets of this many cells. Several are compared."),
      {"baselines", &o.baselines, "LIST", "default, all, none, or the names of methods."},
      count("baseline_cells", &o.baseline_cells, 100, 1e8,
            "Classical baselines learn from at most this many cells."),
      count("scored_cells", &o.scored_cells, 1, 2e9,
            "Score a random sample of this many cells in each fold. Default: all."),
      count("well_sampled", &o.well_sampled, 1, 2e9,
            "Training cells that make a label well sampled. Default: half the mean, and at most "
            "1,000."),
      {"random_validation", &o.random_validation, "",
       "Also hide the labels of a random tenth of the training cells and score on them, as the "
       "paper does."},
  };
}

OptionList spot_options(SpotOptions& o) {
  return OptionList{
             {"qc", &o.qc.qc, "",
              "Whether to leave out poor spots. --no-qc keeps all that have any counts.", kNegated},
             count("min_counts", &o.qc.min_counts, 0, 1e9,
                   "The counts that a spot needs. Default: 500, or at most 10 for panels and small "
                   "bins, or 100 for pooled ones."),
             count("min_genes", &o.qc.min_genes, 0, 1e6,
                   "The genes that a spot must detect. Default: 200, or at most 5 for panels and "
                   "bins."),
             number("max_mito", &o.qc.max_mito, 0, 1,
                    "The largest share of mitochondrial counts. Default: 0.15, or 1 for panels and "
                    "small bins."),
             choice("species", &o.species, {"auto", "human", "mouse"},
                    "Of the data; auto judges by the genes' names."),
         } +
         options_of(o.input) + options_of(o.run);
}

OptionList scoring_options(SpotOptions& o, const OptionList& own) {
  return OptionList{results(&o.output)} + own + OptionList{report(&o.report), seed(&o.seed)} +
         spot_options(o);
}

OptionList set_options(SetOptions& o) {
  return {
      {"sets", &o.sets, "TABLE",
       "hallmark, progeny, a GMT file, or a table of source, target and weight. Several may be "
       "listed. Default: hallmark."},
      {"method", &o.method, "LIST",
       "Any of module, mean, ulm, mlm, aucell, gsea and consensus. Default: module for unweighted "
       "sets, mlm for PROGENy, and else ulm."},
      count("min_set_size", &o.min_set_size, 1, 1e6,
            "Leave out sets with fewer genes in the data."),
      count("permutations", &o.permutations, 0, 1e5,
            "For gsea. With 0 it gives the plain enrichment score."),
  };
}

OptionList reference_options(ReferenceOptions& o) {
  return {
      {"reference", &o.reference, "INPUT",
       "Single cells with their types, to find each type's share of a spot. May be repeated."},
      {"cell_type", &o.cell_type, "COLUMN", "The reference's column of types."},
      {"reference_layer", &o.reference_layer, "NAME", "The reference's matrix of counts."},
      {"profiles", &o.profiles, "TABLE",
       "In place of a reference, each type's mean expression, as genes by types."},
  };
}

OptionList slide_options(SlideOptions& o) {
  return OptionList{
             {"image", &o.image, "FILE",
              "The H&E of an input of spots, in whose pixels they lie. Give it once for each "
              "input."},
             {"features", &o.features, "FILE",
              "In place of an image, its features from TRIDENT or HEST. Give it once for each "
              "input."},
             {"alignment", &o.alignment, "FILE",
              "Xenium Explorer's matrix for the image. Give it once for each input."},
             {"encoder", &o.encoder, "MODEL",
              "A ViT, DINOv2 or ResNet-50, as a folder or hub name. Default: "
              "facebook/dinov2-small, or the model's."},
             choice(
                 "pooling", &o.pooling, {"cls", "mean", "both"},
                 "A ViT's features: its first token, the mean of the others or, by default, both."),
             number("patch_um", &o.patch_um, 4, 4000,
                    "The width of a patch in microns. Default: 112."),
             choice("stain", &o.stain, {"correct", "keep"},
                    "Whether to bring each slide's colours to those of a typical H&E, as is the "
                    "default."),
             {"cache", &o.cache, "DIR",
              "Where features are kept between runs, or none. Default: ~/.cache/tissueformer."},
         } +
         options_of(o.compute);
}

OptionList slide_training_options(HistologyTrainOptions& o) {
  return tissueformer::options_of(o.targets) +
         OptionList{
             {"flows", &o.fit.flows, "LIST",
              "Which attend to which, among pathways (p) and patches (h): any of p2p, p2h, h2p and "
              "h2h, or none. Default: all."},
             choice("token_start", &o.fit.token_start, {"sets", "random"},
                    "Whether pathways' tokens start from their genes' weights."),
             count("steps", &o.fit.steps, 1, 1e9, "Training steps. Default: sized to the data."),
             number("learning_rate", &o.fit.learning_rate, 1e-9, 1, "The peak learning rate."),
             resume(&o.fit.resume),
         } +
         slide_options(o) + spot_options(o);
}

OptionList training_options(TrainOptions& o, std::string output_name, std::string output_help,
                            const OptionList& own) {
  return OptionList{
             {"label", &o.label, "COLUMN",
              "The obs column to learn. Cells without a value give context only.", kRequired},
             {"output", &o.output, std::move(output_name), std::move(output_help), kRequired},
         } +
         own + options_of(o.fit) +
         OptionList{
             {"init", &o.init, "MODEL",
              "A pretrained BERT, such as Geneformer, as a folder or hub name. It implies the "
              "paper preset."},
             dictionaries(&o.dictionaries),
             {"sample", &o.input.sample, "COLUMN",
              "The label belongs to these whole samples, such as patients."},
             choice("label_type", &o.label_type, {"auto", "classes", "numbers"},
                    "Of a sample's label; auto takes over six distinct numbers for a measure."),
             {"batch", &o.batch, "COLUMN",
              "With --sample, add a baseline that sees only this column."},
         } +
         options_of(o.ontology) + options_of(o.input) + options_of(o.compute) + options_of(o.run);
}

template <class Options>
Json describe(const char* name, const char* inputs, const char* summary) {
  constexpr std::array kForms = {"optional", "required", "positional", "value_optional", "negated"};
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
        "corrects for their efficiencies. May be repeated."},
       count("group_size", &o.fit.group_size, 1, 4096,
             "Cells in a group. For the default preset it sets the scale of the neighbourhoods.")});
}

OptionList options_of(EvaluateOptions& o) {
  return training_options(
      o, "DIR", "The folder for metrics.csv and report.html.",
      OptionList{
          {"hold_out", &o.hold_out, "COLUMN",
           "Hold out each of its values in turn. Default: the donor, else the sample, else the "
           "section."},
          {"query", &o.query, "INPUT",
           "Labelled data, of any panel, to score on in place of folds. May be repeated."},
          count("folds", &o.folds, 2, 1000, "Pool the held-out values into this many folds.")} +
          options_of(o.experiment));
}

OptionList options_of(PredictOptions& o) {
  return OptionList{
             {"model", &o.model, "MODEL", "A folder that train wrote.", kPositional},
             results(&o.output),
             {"sample", &o.input.sample, "COLUMN",
              "For a model of samples, the column that names them. Default: the one it was trained "
              "with."},
             report(&o.report),
         } +
         options_of(o.input) + options_of(o.compute) + options_of(o.run);
}

OptionList options_of(MapOptions& o) {
  return OptionList{
             {"color", &o.color, "COLUMN", "What to show: labels, numbers or a gene.", kRequired},
             {"output", &o.output, "FILE",
              "A .png, .svg, .pdf or .html figure, .geojson for QuPath, or .csv for the areas' "
              "sizes.",
              kRequired},
             {"smooth", &o.smooth, "",
              "Paint labels as smooth areas, and average numbers over nearby cells."},
             {"boundaries", &o.boundaries, "COLUMN",
              "Outline this column's areas in black. Default: those of --color, with --smooth or "
              "--reference."},
             {"reference", &o.reference, "COLUMN",
              "Outline this column's areas in white. An ontology then lifts it, not the others."},
             choice("palette", &o.palette, {"distinct", "similarity"},
                    "With similarity, labels of similar expression get similar colours."),
         } +
         options_of(o.smoothing) + options_of(o.ontology) + options_of(o.input) + options_of(o.run);
}

OptionList options_of(ProfileOptions& o) {
  return OptionList{
             {"label", &o.label, "COLUMN", "The areas, such as a prediction.", kRequired},
             {"between", &o.between, "A,B", "The two areas whose boundary is crossed.", kRequired},
             {"output", &o.output, "DIR", "The folder for profile.csv and report.html.", kRequired},
             {"reference", &o.reference, "COLUMN",
              "Also align to this column's boundary. An ontology then lifts it, not --label."},
             {"cell_type", &o.cell_type, "COLUMN", "Cell types, whose densities are profiled."},
             {"types", &o.types, "LIST",
              "Which of them; the first two also give a ratio. Default: the six commonest."},
             {"genes", &o.genes, "LIST", "Genes to profile."},
             number("reach", &o.reach, 1e-12, 1e12,
                    "How far to go to either side. Default: through most of the narrower area."),
             count("bins", &o.bins, 1, 500, "Bands on either side."),
         } +
         options_of(o.smoothing) + options_of(o.ontology) + options_of(o.input) + options_of(o.run);
}

OptionList options_of(PretrainOptions& o) {
  return OptionList{
             {"output", &o.output, "MODEL", "The model folder to write.", kRequired},
             {"init", &o.init, "MODEL",
              "A pretrained BERT to go on from, as a folder or hub name."},
             dictionaries(&o.dictionaries),
             {"orthologs", &o.orthologs, "FILE",
              "A table that pairs the inputs' genes with those of --init, which is of another "
              "species."},
             count("layers", &o.layers, 1, 64, "Of a new model. Default: 6."),
             count("width", &o.width, 64, 4096, "Of a new model. Default: 256."),
             count("max_tokens", &o.max_tokens, 3, 16'384,
                   "Tokens that a cell is cut to, in a new model. Default: 2048."),
             choice("positions", &o.positions, {"learned", "sinusoidal"},
                    "Of a new model; they are learned unless this says otherwise."),
             count("epochs", &o.epochs, 1, 1e5, "Passes over the cells."),
             count("steps", &o.steps, 1, 1e9, "Training steps, in place of --epochs."),
             count("batch_cells", &o.batch_cells, 1, 1 << 20, "Cells in a step."),
             number("learning_rate", &o.learning_rate, 1e-9, 1, "The peak learning rate."),
             {"validation",
              &o.validation,
              "FRACTION",
              "The share of cells to report a held-out loss on, up to 256 cells; 0 turns it off.",
              kOptional,
              {},
              0,
              0.5},
             resume(&o.resume),
         } +
         options_of(o.input) + options_of(o.compute) + options_of(o.run);
}

OptionList options_of(EmbedOptions& o) {
  return OptionList{
             {"model", &o.model, "MODEL",
              "A folder that train or pretrain wrote, or Geneformer as a folder or hub name.",
              kPositional},
             results(&o.output),
             dictionaries(&o.dictionaries),
             count("embedding_layer", &o.embedding_layer, 1, 1000,
                   "The layer of a pretrained model to read, from 1. Default: the last but one, as "
                   "in Geneformer."),
             choice("pooling", &o.pooling, {"mean", "cls"},
                    "Of a pretrained model: the mean of a cell's genes, or its first token."),
             count("group_size", &o.group_size, 1, 4096,
                   "The nearest cells that a pretrained model's neighbourhoods average. Default: "
                   "32."),
         } +
         options_of(o.input) + options_of(o.compute) + options_of(o.run);
}

OptionList options_of(ScoreOptions& o) {
  return scoring_options(
      o, set_options(o) + OptionList{{"like", &o.like, "INPUT",
                                      "Scored data whose gene universe, controls and QC to use, so "
                                      "that the scores can be compared."}});
}

OptionList options_of(CommunicateOptions& o) {
  return scoring_options(
      o, {
             {"pairs", &o.pairs, "TABLE",
              "Columns ligand and receptor, with a complex's subunits as A_B; or an export from "
              "OmniPath.",
              kRequired},
             number("bandwidth", &o.bandwidth, 1e-12, 1e12,
                    "Of the Gaussian over neighbours, in the positions' unit. Default: about the "
                    "spots' spacing."),
             {"include_self", &o.include_self, "", "Count a spot among its own neighbours."},
             number("min_share", &o.min_share, 0, 1,
                    "The share of spots that must detect each partner."),
             count("permutations", &o.permutations, 0, 1e5, "For p-values; 0 gives none."),
         });
}

OptionList options_of(DeconvolveOptions& o) {
  return scoring_options(o, reference_options(o));
}

OptionList options_of(MoranOptions& o) {
  return OptionList{
             {"output", &o.output, "FILE", "The .csv file to write."},
             {"genes", &o.genes, "LIST", "The genes to test. Default: all."},
             {"table", &o.table, "KEY", "Test the columns of this obsm table in place of genes."},
             count("neighbours", &o.neighbours, 1, 100, "The nearest spots that count."),
             {"grid", &o.grid, "", "Spots lie on a lattice: count only neighbours that touch."},
         } +
         spot_options(o);
}

OptionList options_of(CompareOptions& o) {
  return OptionList{
             {"by", &o.by, "COLUMN", "The conditions.", kRequired},
             {"output", &o.output, "DIR", "The folder for comparison.csv and report.html.",
              kRequired},
             {"baseline", &o.baseline, "NAME",
              "The condition that the others are compared with. Default: the first."},
             {"table", &o.table, "LIST",
              "The obsm tables to compare. Default: all scores and proportions, unless --label is "
              "given."},
             {"label", &o.label, "COLUMN", "Compare the shares of these regions or cell types."},
         } +
         layout_options(o.input) + options_of(o.run);
}

OptionList options_of(ContextOptions& o) {
  return OptionList{
             {"output", &o.output, "DIR", "The folder for context.csv and report.html.", kRequired},
             {"table", &o.table, "KEY", "The obsm table of scores. Default: the first."},
             {"columns", &o.columns, "LIST", "Which of its columns take part. Default: all."},
             number("bandwidth", &o.bandwidth, 1e-12, 1e12,
                    "Of the wider area, in the positions' unit. Default: the radius that holds 20 "
                    "spots."),
             {"predict_self", &o.predict_self, "",
              "Let a score be predicted from its own values in other spots."},
             seed(&o.seed),
         } +
         layout_options(o.input) + options_of(o.run);
}

OptionList options_of(TargetOptions& o) {
  return set_options(o) + reference_options(o) +
         OptionList{{"pairs", &o.pairs, "TABLE",
                     "Also predict these ligands and receptors, as communicate scores them."},
                    {"genes", &o.genes, "LIST",
                     "Also predict these genes, or this many of the highest Moran's I. With --sets "
                     "none, they stand alone."},
                    {"mix_panels", &o.mix_panels, "",
                     "Allow panels beside whole transcriptomes, over the genes that they share."}};
}

OptionList options_of(SlideOptions& o) {
  return OptionList{results(&o.output)} + slide_options(o) + options_of(o.input) +
         options_of(o.run);
}

OptionList options_of(HistologyTrainOptions& o) {
  return OptionList{{"output", &o.output, "MODEL", "The model folder to write.", kRequired}} +
         slide_training_options(o);
}

OptionList options_of(HistologyPredictOptions& o) {
  return OptionList{
             {"model", &o.model, "MODEL", "A folder that histology train wrote.", kPositional},
             report(&o.report)} +
         options_of(static_cast<SlideOptions&>(o));
}

OptionList options_of(HistologyEvaluateOptions& o) {
  return OptionList{
             {"output", &o.output, "DIR", "The folder for metrics.csv and report.html.", kRequired},
             {"hold_out", &o.hold_out, "COLUMN",
              "Hold out each of its values in turn. Default: the donor, else the section."},
             count("folds", &o.folds, 2, 1000, "Pool the held-out values into this many folds."),
             {"model", &o.model, "MODEL", "Score this model on all the inputs, in place of folds."},
             {"bulk", &o.bulk, "TABLE",
              "Bulk RNA counts, genes by slides or patients, to compare with each one's mean "
              "prediction."},
             {"survival", &o.survival, "TABLE",
              "Columns sample, time, event and optionally subtype, to fit Cox models of the mean "
              "predictions."},
             {"activities", &o.activities, "TABLE",
              "Pathway activities from elsewhere, as spots by pathways, to correlate with the "
              "predictions."},
         } +
         slide_training_options(o);
}

Json command_reference() {
  return {
      describe<InspectOptions>("inspect", "one",
                               "Describe an input, and how other commands would read it."),
      describe<ConvertOptions>("convert", "many", "Write inputs of any format as one .h5ad file."),
      describe<SimulateOptions>("simulate", "none",
                                "Write a labelled synthetic cortex, one file a brain."),
      describe<TrainOptions>("train", "many",
                             "Learn a label from sections or samples that have it."),
      describe<PredictOptions>("predict", "many", "Label new sections or samples with a model."),
      describe<EvaluateOptions>("evaluate", "many",
                                "Score the model and its baselines on held-out tissue."),
      describe<MapOptions>("map", "many",
                           "Draw a column or gene on the tissue, or export its areas."),
      describe<ProfileOptions>("profile", "many", "Follow cell types and genes across a boundary."),
      describe<PretrainOptions>("pretrain", "many",
                                "Train an encoder of cells to recover masked genes."),
      describe<EmbedOptions>("embed", "many",
                             "Write embeddings of cells and their neighbourhoods."),
      describe<ScoreOptions>("score", "many",
                             "Score pathways or transcription factors in each spot."),
      describe<CommunicateOptions>("communicate", "many",
                                   "Score ligands and receptors around each spot."),
      describe<DeconvolveOptions>("deconvolve", "many", "Estimate the cell types in each spot."),
      describe<MoranOptions>("moran", "many", "Test genes or scores for spatial patterns."),
      describe<CompareOptions>(
          "compare", "many",
          "Test scores or shares of regions between conditions, donor by donor."),
      describe<ContextOptions>("context", "many",
                               "Find how much of each score its surroundings explain."),
      describe<SlideOptions>("histology features", "many",
                             "Encode the H&E patches of spots or whole slides."),
      describe<HistologyTrainOptions>(
          "histology train", "many",
          "Learn pathway activity from sections with both H&E and counts."),
      describe<HistologyPredictOptions>("histology predict", "many",
                                        "Map pathway activity on H&E slides."),
      describe<HistologyEvaluateOptions>(
          "histology evaluate", "many",
          "Score the model of H&E and its baselines on held-out patients."),
  };
}

}  // namespace tissueformer
