#include "commands/histology/histology_options.h"

#include "commands/common_options.h"
#include "commands/spots/spot_options.h"
#include "histology/encoders/registry.h"

namespace tissueformer::commands {

OptionList slide_options(SlideOptions& o) {
  return {
      option::file(
          "image", &o.image,
          "The H&E of an input of spots, in whose pixels they lie. Give it once for each input."),
      option::file(
          "features", &o.features,
          "In place of an image, its features from TRIDENT or HEST. Give it once for each input."),
      option::file("alignment", &o.alignment,
                   "Xenium Explorer's matrix for the image. Give it once for each input."),
      option::path(
          "encoder", &o.encoder, "MODEL",
          "A " + histology::architecture_names() +
              ", as a folder or hub name. Default: facebook/dinov2-small, or the model's."),
      option::choice("pooling", &o.pooling,
                     "A ViT's features: its first token, the mean of the others, both, or "
                     "statistics of its middle layers. Default: what suits the encoder."),
      option::number("patch_um", &o.patch_um, 4, 4000,
                     "The width of a patch in microns. Default: 112."),
      option::choice(
          "stain", &o.stain,
          "Whether to bring each slide's colours to those of a typical H&E, as is the default."),
      option::path(
          "cache", &o.cache, "DIR",
          "Where features are kept between runs, or none. Default: ~/.cache/tissueformer."),
  };
}

OptionList target_options(TargetOptions& o) {
  const OptionList own = {
      option::table("pairs", &o.pairs,
                    "Also predict these ligands and receptors, as communicate scores them."),
      option::list("genes", &o.genes,
                   "Also predict these genes, or this many of the highest Moran's I. With --sets "
                   "none, they stand alone."),
      option::flag("mix_panels", &o.mix_panels,
                   "Allow panels beside whole transcriptomes, over the genes that they share."),
  };
  return set_options(o.sets) + reference_options(o.cell_types) + own;
}

OptionList slide_training_options(HistologyTrainOptions& o) {
  const OptionList fit = {
      option::list(
          "flows", &o.fit.flows,
          "Which attend to which, among pathways (p) and patches (h): any of p2p, p2h, h2p "
          "and h2h, or none. Default: all."),
      option::choice("token_start", &o.fit.token_start,
                     "Whether pathways' tokens start from their genes' weights."),
      option::count("steps", &o.fit.steps, 1, 1e9, "Training steps. Default: sized to the data."),
      option::number("learning_rate", &o.fit.learning_rate, 1e-9, 1, "The peak learning rate."),
      resume_option(&o.fit.resume),
  };
  return target_options(o.targets) + fit + slide_options(o.slides) + compute_options(o.compute) +
         spot_options(o.spots) + input_options(o.input) + run_options(o.run);
}

}  // namespace tissueformer::commands
