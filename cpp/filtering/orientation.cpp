#include "filtering/orientation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <type_traits>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "filtering/border.hpp"

namespace palmcore {
namespace {

constexpr std::size_t kTileRows = 128, kTileCols = 64;
// With fewer levels than this, rounding the taps would change more than near-ties.
constexpr double kLeastIntegerTap = 8000;
constexpr int kMostScreenedAngles = 64, kLargestScreenedRadius = 48;

// Subtracting the first filter from all of them keeps the winner and saves a sum.
Quadrants differences_from_first(const FilterShape& shape, bool negated) {
  if (shape.radius < 1 || shape.radius > kMaxFilterRadius || shape.angles < 1 ||
      shape.angles > kMaxAngles || !(shape.alpha >= 1e-3 && shape.beta >= 1e-3)) {
    throw std::invalid_argument("the filter's size, widths or number of angles is out of range");
  }
  Quadrants quadrants = anisotropic_quadrants(shape);
  const std::vector<double> first = quadrants.even.front();
  quadrants.even.erase(quadrants.even.begin());
  const double sign = negated ? -1 : 1;
  for (auto& part : quadrants.even) {
    for (std::size_t i = 0; i < part.size(); ++i) part[i] = sign * (part[i] - first[i]);
  }
  for (auto& part : quadrants.odd) {
    for (double& tap : part) tap *= sign;
  }
  return quadrants;
}

// Real pixels that are all whole numbers from 0 to 255 take the integer path, which
// gives what the same image gives as uint8.
template <class Real>
bool narrow_to_bytes(const Real* pixels, std::size_t count, std::int16_t* whole) {
  constexpr std::size_t kChunk = 512;
  constexpr Real kRounder = std::is_same_v<Real, float> ? 0x1.8p23 : 0x1.8p52;
  using Bits = std::conditional_t<std::is_same_v<Real, float>, std::uint32_t, std::uint64_t>;
  for (std::size_t begin = 0; begin < count; begin += kChunk) {
    Bits wrong = 0;
    for (std::size_t i = begin; i < std::min(begin + kChunk, count); ++i) {
      const Real rounded = pixels[i] + kRounder;
      const Bits value = std::bit_cast<Bits>(rounded) - std::bit_cast<Bits>(kRounder);
      wrong |= value >> 8 | std::bit_cast<Bits>(rounded - kRounder - pixels[i]) << 1;
      whole[i] = std::int16_t(value);
    }
    if (wrong) return false;
  }
  return true;
}

// Brings pixels of any offset and magnitude to where float arithmetic loses least.
template <class Real>
void narrow_to_floats(const Real* pixels, std::size_t count, bool centre, float* real) {
  using Bits = std::conditional_t<std::is_same_v<Real, float>, std::int32_t, std::int64_t>;
  Bits largest = 0;  // Magnitudes order as their bits do, with infinity and NaN last.
  for (std::size_t i = 0; i < count; ++i) {
    largest = std::max(largest, std::bit_cast<Bits>(std::abs(pixels[i])));
  }
  const Real peak = std::bit_cast<Real>(largest);
  if (!std::isfinite(peak)) throw std::invalid_argument("images holds NaN or infinite pixels");
  const Real scale = std::ldexp(
      Real(1), -std::max(peak > 0 ? std::ilogb(peak) : 0, std::numeric_limits<Real>::min_exponent));
  const Real a = pixels[count / 5], b = pixels[count / 2], c = pixels[count - 1 - count / 7];
  const Real median = centre ? std::clamp(a, std::min(b, c), std::max(b, c)) * scale : 0;
  for (std::size_t i = 0; i < count; ++i) real[i] = float(pixels[i] * scale - median);
}

// Compares rough counts of operations for each lane.
template <class Pixel>
bool screening_pays(const ScreenView& screen, int rows) {
  const double sums = screen.angles - 1, side = screen.radius + 1;
  const double direct = rows * sums * side * side * (std::is_integral_v<Pixel> ? 0.6 : 1);
  return 1.3 * screen.length * (sums * (side + 16) + 30) < direct;
}

template <class Pixel, class Kernels>
auto kernel_for(const Kernels& kernels) {
  if constexpr (std::is_integral_v<Pixel>) {
    return kernels.whole;
  } else {
    return kernels.real;
  }
}

}  // namespace

template <class Pixel>
OrientationBank::Filters<Pixel>::Filters(const FilterShape& shape, const Quadrants& differences)
    : bank(differences) {
  if (shape.angles > kMostScreenedAngles || shape.radius > kLargestScreenedRadius) return;
  for (int length : {kShortTransform, kLongTransform}) {
    screens.emplace_back(bank.view(), shape.zero_mean, length);
  }
}

template <class Pixel>
void OrientationBank::Filters<Pixel>::map(int angles, const Pixel* first,
                                          OrientationTile tile) const {
  thread_local Scratch<float> memory;
  const int radius = bank.view().radius;
  const std::size_t for_strips = (tile.rows + 2 * radius) * (2 * radius + 1) * 16;
  tile.scratch = memory.at_least(
      std::max(for_strips, screens.empty() ? 0 : screens.back().scratch_size(tile.cols)));
  // The largest filters leave a screen room for only half of a tile.
  const int band =
      screens.empty() || tile.rows <= screens.back().rows() ? tile.rows : kTileRows / 2;
  for (int rows_left = tile.rows; rows_left > 0; rows_left -= band) {
    tile.rows = std::min(band, rows_left);
    const auto screen = std::find_if(screens.begin(), screens.end(),
                                     [&](const Screen& each) { return each.rows() >= tile.rows; });
    bool undecided = true;
    if (screen != screens.end() && screening_pays<Pixel>(screen->view(), tile.rows)) {
      undecided = kernel_for<Pixel>(active_screen_kernels())(screen->view(), first, tile);
    } else {
      std::fill_n(tile.indices, tile.rows * tile.cols, kUndecided);
    }
    if (undecided)
      kernel_for<Pixel>(active_orientation_kernels())(bank.view(), angles, first, tile);
    first += tile.rows * tile.stride, tile.indices += tile.rows * tile.cols;
    tile.top -= tile.rows, tile.bottom -= tile.rows;
  }
}

OrientationBank::OrientationBank(const FilterShape& shape, bool dark_lines)
    : OrientationBank(shape, differences_from_first(shape, dark_lines)) {}

OrientationBank::OrientationBank(const FilterShape& shape, const Quadrants& differences)
    : shape_(shape), whole_(shape, differences), real_(shape, differences) {}

template <class Pixel>
void OrientationBank::map(StackView<const Pixel> images, std::uint8_t* indices) const {
  using Real = std::conditional_t<std::is_integral_v<Pixel>, float, Pixel>;
  const std::size_t height = images.first.rows, width = images.first.cols;
  const int radius = shape_.radius, margin = radius + 1;
  // Huge banks get low tiles, so that an interrupt is seen in time.
  const std::size_t tile_rows = radius * radius * shape_.angles > 100'000 ? 8 : kTileRows;
  const std::size_t across = (width + kTileCols - 1) / kTileCols;
  const std::size_t tiles = across * ((height + tile_rows - 1) / tile_rows);
  const bool whole_is_precise = whole_.bank.largest_tap() >= kLeastIntegerTap;

  parallel_for(images.count * tiles, 1, [&](std::size_t task, std::size_t) {
    const std::size_t image = task / tiles;
    const std::size_t top = task % tiles / across * tile_rows, left = task % across * kTileCols;
    const std::size_t kept_rows = std::min(tile_rows, height - top);
    const std::size_t kept_cols = std::min(kTileCols, width - left);
    const int rows = int(round_up(kept_rows, 4)), cols = int(round_up(kept_cols, 32));
    const int stride = cols + 2 * margin, first = radius * stride + margin;
    const std::size_t count = std::size_t(rows + 2 * radius) * stride;
    const auto copy_to = [&](auto* out) {
      copy_reflected(images[image], std::ptrdiff_t(top) - radius, std::ptrdiff_t(left) - margin,
                     rows + 2 * radius, stride, out);
    };

    thread_local Scratch<std::int16_t> whole_memory;
    thread_local Scratch<Real> raw_memory;
    thread_local Scratch<float> real_memory;
    std::int16_t* whole = whole_memory.at_least(count);
    Real* raw = raw_memory.at_least(count);
    float* real = real_memory.at_least(count);
    std::uint8_t winners[kTileRows * kTileCols];
    const OrientationTile tile{.stride = stride,
                               .rows = rows,
                               .cols = cols,
                               .scratch = nullptr,
                               .indices = winners,
                               .top = top == 0 ? 0 : -1,
                               .bottom = top + kept_rows == height ? int(kept_rows) - 1 : -1,
                               .left = left == 0 ? 0 : -1,
                               .right = left + kept_cols == width ? int(kept_cols) - 1 : -1};

    bool is_whole = whole_is_precise;
    if (is_whole && std::is_integral_v<Pixel>) {
      copy_to(whole);
    } else {
      copy_to(raw);
      is_whole = is_whole && narrow_to_bytes(raw, count, whole);
    }
    if (is_whole) {
      whole_.map(shape_.angles, whole + first, tile);
    } else {
      narrow_to_floats(raw, count, shape_.zero_mean, real);
      real_.map(shape_.angles, real + first, tile);
    }
    for (std::size_t row = 0; row < kept_rows; ++row) {
      std::memcpy(indices + (image * height + top + row) * width + left, winners + row * cols,
                  kept_cols);
    }
  });
}

template void OrientationBank::map(StackView<const std::uint8_t>, std::uint8_t*) const;
template void OrientationBank::map(StackView<const float>, std::uint8_t*) const;
template void OrientationBank::map(StackView<const double>, std::uint8_t*) const;

}  // namespace palmcore
