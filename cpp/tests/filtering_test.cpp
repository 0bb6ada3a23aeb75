#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "filtering/border.hpp"
#include "filtering/orientation.hpp"
#include "tests/check.hpp"

using namespace palmcore;

template <class Pixel>
static double response(MatrixView<const Pixel> image, const FilterShape& shape, int angle, int x,
                       int y) {
  const double turn = angle * std::numbers::pi / shape.angles, cos = std::cos(turn),
               sin = std::sin(turn);
  double products = 0, taps = 0, pixels = 0, count = 0;
  for (int dy = -shape.radius; dy <= shape.radius; ++dy) {
    for (int dx = -shape.radius; dx <= shape.radius; ++dx, ++count) {
      const double u = (dx * cos + dy * sin) / shape.alpha, v = (dy * cos - dx * sin) / shape.beta;
      const double tap = (4 * u * u - 2) * std::exp(-u * u - v * v);
      const double pixel = image(reflect(y + dy, image.rows), reflect(x + dx, image.cols));
      products += tap * pixel, taps += tap, pixels += pixel;
    }
  }
  return products - taps * pixels / count;
}

template <class Pixel>
static void check_winners(const FilterShape& shape, std::size_t rows, std::size_t cols) {
  std::mt19937 random(3);
  std::vector<Pixel> pixels(rows * cols);
  for (Pixel& pixel : pixels) pixel = Pixel(random() % 25500 / 100.0);
  const auto image = contiguous_view<const Pixel>(pixels.data(), rows, cols);
  std::vector<std::uint8_t> winners(pixels.size());
  OrientationBank(shape, false).map<Pixel>({image, 1, 0}, winners.data());
  for (std::size_t i = 0; i < winners.size(); i += 1 + winners.size() / 20) {
    const int x = int(i % cols), y = int(i / cols);
    const double chosen = response(image, shape, winners[i], x, y);
    for (int angle = 0; angle < shape.angles; ++angle)
      CHECK(chosen <= response(image, shape, angle, x, y) + 0.5);
  }
}

TEST(orientation_map_takes_the_least_response) {
  for (const FilterShape& shape : {FilterShape{5, 23, 12, 12, true},
                                   {1.5, 4, 3, 17, true},
                                   {1, 2, 1, 1, true},
                                   {9, 30, 48, 4, true}}) {
    for (auto [rows, cols] : {std::pair{1, 1}, {3, 70}, {131, 9}, {70, 65}}) {
      check_winners<std::uint8_t>(shape, rows, cols);
      check_winners<float>(shape, rows, cols);
    }
  }
}
