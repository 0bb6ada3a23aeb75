#include <random>

#include "roi/circles.hpp"
#include "roi/components.hpp"
#include "roi/locate.hpp"
#include "roi/outline.hpp"
#include "roi/resample.hpp"
#include "tests/check.hpp"

using namespace palmcore::roi;

template <class Shade>
static Image painted(int width, int height, int channels, Shade shade) {
  Image image(width, height, channels, {}, 1);
  for (int i = 0; i < width * height * channels; ++i) {
    image.pixels[i] =
        std::uint8_t(shade(Point{float(i / channels % width), float(i / channels / width)}));
  }
  return image;
}

TEST(resampling_keeps_a_ramp) {
  for (int channels : {1, 3}) {
    const Image ramp = painted(83, 59, channels, [](Point p) { return 2 * p.x + p.y; });
    const Points points = lattice({9.3f, 8.1f}, {3.7f, 0.4f}, {-0.2f, 2.9f}, 17, 13);
    const std::vector<float> direct = greys(sample(ramp, points));
    const std::vector<float> shrunk = greys(sample(shrink(ramp, 2.3f), points));
    for (std::size_t i = 0; i < points.size(); ++i) {
      CHECK(std::abs(direct[i] - (2 * points.x[i] + points.y[i])) < 1e-3f);
      CHECK(std::abs(shrunk[i] - direct[i]) < 1);
    }
  }
}

TEST(small_holes_are_filled_with_their_islands) {
  const Image target = painted(41, 37, 1, [](Point p) {
    const float radius = length(p - Point{20, 18});
    return radius < 2 || (radius > 5 && radius < 16);
  });
  Components parts(target.pixels, 41, 37);
  parts.fill_holes(0.5f);
  for (const auto& run : parts.runs()) {
    const Point start{float(run.begin % 41), float(run.begin / 41)};
    CHECK(parts.runs()[run.root].set == (length(start - Point{20, 18}) < 16));
  }
}

TEST(the_widest_circle_of_a_disc_is_the_disc) {
  const Image disc = painted(91, 67, 1, [](Point p) { return length(p - Point{50, 31}) < 20; });
  const Circle circle = widest_circles(disc).at(0);
  CHECK(length(circle.centre - Point{50, 31}) == 0 && std::abs(circle.radius - 20) < 1);
}

TEST(the_webs_of_a_drawn_hand_are_found) {
  const auto on_hand = [](Point p) {
    const bool finger = p.y > 40 && p.y < 160 && p.x > 95 && p.x < 205 && int(p.x - 95) % 30 < 20;
    return finger || (p.x > 95 && p.x < 205 && p.y >= 150 && p.y < 265);
  };
  for (int channels : {1, 3}) {
    const Image image = painted(311, 293, channels, [&](Point p) { return on_hand(p) ? 180 : 20; });
    const auto hand = locate_hand(image);
    CHECK(hand && hand->proof > 0 && may_show_outline(image));
    CHECK(length(hand->left - Point{120, 149}) < 3 && length(hand->right - Point{180, 149}) < 3);
  }
}

TEST(noise_of_any_shape_holds_no_hand) {
  std::mt19937 random(1);
  for (int width : {1, 2, 5, 131, 777}) {
    for (int height : {1, 3, 97}) {
      const Image image =
          painted(width, height, 1 + width % 2 * 2, [&](Point) { return random() % 256; });
      CHECK(!locate_hand(image));
    }
  }
}
