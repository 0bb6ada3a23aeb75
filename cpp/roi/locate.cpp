#include "roi/locate.hpp"

#include "roi/circles.hpp"
#include "roi/consensus.hpp"
#include "roi/proof.hpp"
#include "roi/refine.hpp"
#include "roi/resample.hpp"

namespace palmcore::roi {
namespace {

// Longer sides, in pixels: of the picture that fingers are traced in, and of the silhouettes' grid.
constexpr float kWorkingSide = 480, kGridSide = 128;
// Crisp outlines and large, whole palms are likelier. Costs are on the scale of a web misfit.
constexpr float kFaintnessCost = 10, kSmallnessCost = 8, kCutCost = 3;
// A palm whose cost starts this far above the best reading's is not worth tracing.
constexpr float kHopeless = 3;
// A palm with a radius of fewer grid cells gets a second look, out to kCloseUp radii from it.
constexpr float kSmallPalm = 10, kCloseUp = 4;

// Creases and shading can mimic fingers, so a weak outline must fit a hand more closely.
float worst_misfit(const Silhouette& silhouette, const Silhouette& crispest) {
  return std::min(7 * (silhouette.prominence - 1.1f),
                  10 - 5 * (silhouette.faintness - crispest.faintness));
}

bool nearly_equal(Circle a, Circle b) {
  return length(a.centre - b.centre) + 2 * std::abs(a.radius - b.radius) < 0.15f * a.radius;
}

// Many silhouettes share a palm, and so its rings.
const Rings& rings_around(Circle palm, const ImageView& image, std::vector<Rings>& known) {
  const auto same = std::ranges::find_if(
      known, [&](const Rings& rings) { return nearly_equal(rings.palm, palm); });
  if (same != known.end()) return *same;
  if (known.size() == 4) known.pop_back();
  return known.emplace_back(image, palm);
}

std::vector<Reading> read_silhouettes(const ImageView& image,
                                      std::vector<Silhouette>& silhouettes) {
  std::vector<Reading> readings;
  std::vector<Rings> known;
  float least = INFINITY;
  for (Silhouette& silhouette : silhouettes) {
    const float worst = worst_misfit(silhouette, silhouettes[0]);
    if (worst <= 0) continue;
    for (const Circle circle : widest_circles(silhouette.region)) {
      const float doubt =
          kFaintnessCost * silhouette.faintness - kSmallnessCost * std::log(circle.radius);
      if (doubt >= least + kHopeless) break;
      const Rings& rings = rings_around(circle, image, known);
      const std::vector<Path> paths = trace_paths(rings, silhouette.cue);
      const auto separators = find_separators(image, silhouette.cue, paths, rings.palm.radius);
      const auto webs = choose_webs(separators, silhouette, circle, worst);
      const float misfit = webs ? webs->misfit + texture_misfit(image, *webs) : worst;
      if (misfit >= worst) continue;
      const float cost = doubt + misfit + (image.covers(circle.centre) ? 0 : kCutCost);
      readings.push_back({*webs, cost, &silhouette});
      least = std::min(least, cost);
    }
  }
  return readings;
}

float grid_pitch(const ImageView& image) {
  return std::max(float(std::max(image.width, image.height)) / kGridSide, 1.f) * image.pitch;
}

struct Search {
  std::optional<Hand> hand;
  std::optional<Circle> small_palm;
};

Search search(const ImageView& image) {
  const float cell = grid_pitch(image);
  const Image grid = shrink(image, cell);
  std::vector<Silhouette> silhouettes = find_silhouettes(grid);
  const std::vector<Reading> readings = read_silhouettes(image, silhouettes);
  Search result;
  Circle palm{{}, INFINITY};
  if (!readings.empty()) {
    Reading reading = consensus(readings);
    const float proof = proof_of_hand(grid, reading, readings.size());
    auto& [webs, cost, silhouette] = reading;
    refine_webs(image, silhouette->cue, webs);
    const float fingers = std::max({webs.left.length, webs.middle.length, webs.right.length});
    result.hand = Hand{
        std::move(silhouette->region), webs.left.end, webs.right.end, webs.breadth, proof, fingers};
    palm = {(webs.left.end + webs.right.end) * 0.5f, webs.breadth / 2};
  } else if (!silhouettes.empty()) {
    if (const auto circles = widest_circles(silhouettes[0].region); !circles.empty())
      palm = circles[0];
  }
  if (palm.radius < kSmallPalm * cell) result.small_palm = palm;
  return result;
}

}  // namespace

std::optional<Hand> locate_hand(const ImageView& picture) {
  const float pitch = float(std::max(picture.width, picture.height)) / kWorkingSide;
  Search whole = pitch > 1.25f ? search(shrink(picture, pitch)) : search(picture);
  if (whole.small_palm) {
    const float reach = kCloseUp * whole.small_palm->radius;
    const float finer = std::max(2 * reach / kWorkingSide, 1.f);
    Search close = search(shrink(picture, finer, whole.small_palm->centre, reach));
    // The close-up has less background and a longer frame, so the whole picture may prove more.
    if (close.hand && whole.hand &&
        length(close.hand->left - whole.hand->left) < whole.hand->breadth / 4) {
      close.hand->proof = std::max(close.hand->proof, whole.hand->proof);
    }
    if (close.hand) return std::move(close.hand);
  }
  return std::move(whole.hand);
}

}  // namespace palmcore::roi
