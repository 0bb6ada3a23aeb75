#include "roi/locate.hpp"

#include "roi/circles.hpp"
#include "roi/refine.hpp"
#include "roi/resample.hpp"

namespace palmcore::roi {
namespace {

// Longer sides, in pixels: of the picture that fingers are traced in, and of the silhouette's grid.
constexpr float kWorkingSide = 480, kGridSide = 128;
// The least palm radius, in pixels, at which the lines between closed fingers show.
constexpr float kTracingRadius = 40;
constexpr float kFaintnessCost = 20, kSmallnessCost = 8, kConvincing = 1, kWorstMisfit = 12;

}  // namespace

std::optional<Hand> locate_hand(const ImageView& picture) {
  const float side = float(std::max(picture.width, picture.height));
  std::optional<Image> reduced;
  if (side > 1.25f * kWorkingSide) reduced = shrink(picture, side / kWorkingSide);
  const ImageView& working = reduced ? *reduced : picture;
  const Image grid = shrink(working, std::max(side / kGridSide, 1.f));

  std::vector<Silhouette> silhouettes = find_silhouettes(grid);
  Silhouette* chosen = nullptr;
  Circle chosen_palm;
  Webs chosen_webs;
  float best = INFINITY;
  for (Silhouette& silhouette : silhouettes) {
    const Cue& cue = silhouette.cue;

    for (const Circle palm : widest_circles(silhouette.region)) {
      const float doubt =
          kFaintnessCost * silhouette.faintness + kSmallnessCost * std::log(side / palm.radius);
      if (doubt + kConvincing >= best) break;
      std::optional<Image> closer;
      if (reduced && palm.radius < kTracingRadius * working.pitch) {
        closer = shrink(picture, std::max(palm.radius / kTracingRadius, 1.f), palm.centre,
                        kSearchReach * palm.radius);
      }
      const ImageView& view = closer ? *closer : working;
      auto separators = trace_separators(view, cue, palm);
      std::optional<Webs> webs = choose_webs(separators, silhouette, palm);
      if (!webs || webs->misfit >= std::min(best - doubt, kWorstMisfit)) continue;
      refine_webs(view, cue, *webs);
      best = doubt + webs->misfit;
      chosen = &silhouette;
      chosen_palm = palm;
      chosen_webs = *webs;
    }
  }
  if (!chosen) return {};
  return Hand{std::move(*chosen), chosen_palm, chosen_webs};
}

}  // namespace palmcore::roi
