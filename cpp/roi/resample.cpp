#include "roi/resample.hpp"

#include "base/buffer.hpp"
#include "roi/resample_kernels.hpp"

namespace palmcore::roi {
namespace {

// Triangle weights for `count` outputs at first + i * step, over `extent` inputs.
struct Filter {
  Filter(double first, double step, int count, int extent) : starts(count), sizes(count) {
    const double reach = std::max(step, 1.0);
    taps = int(round_up(std::size_t(std::min(std::ceil(2 * reach), double(extent))), 4));
    weights.resize(std::size_t(count) * taps);
    for (int i = 0; i < count; ++i) {
      const double centre = std::clamp(first + i * step, -0.5, extent - 0.5);
      starts[i] = std::max(int(std::floor(centre - reach)) + 1, 0);
      sizes[i] = std::min(std::min(int(std::ceil(centre + reach)), extent) - starts[i], taps);
      float* row = &weights[std::size_t(i) * taps];
      double total = 0;
      for (int tap = 0; tap < sizes[i]; ++tap) {
        total += row[tap] = float(reach - std::abs(starts[i] + tap - centre));
      }
      for (int tap = 0; tap < sizes[i]; ++tap) row[tap] *= float(1 / total);
    }
  }

  std::vector<int> starts, sizes;
  int taps;
  std::vector<float> weights;
};

void resize(const ImageView& image, Filter columns, const Filter& rows, std::uint8_t* out) {
  const auto& kernels = active_resample_kernels();
  const std::size_t channels = image.channels, stride = image.width * channels;
  const int left = columns.starts.front(), width = int(columns.starts.size());
  const std::size_t span = columns.starts.back() + columns.sizes.back() - left;
  for (int& start : columns.starts) start -= left;
  std::vector<float> blended((span + columns.taps + 1) * channels);
  for (std::size_t row = 0; row < rows.starts.size(); ++row, out += width * channels) {
    kernels.blend_rows(image.data + rows.starts[row] * stride + left * channels, stride,
                       &rows.weights[row * rows.taps], rows.sizes[row], span * channels,
                       blended.data());
    kernels.blend_columns(blended.data(), image.channels, columns.starts.data(),
                          columns.weights.data(), columns.taps, width, out);
  }
}

// Centres the output on the pixels from `low` to `high`, so that no side is favoured.
Image shrink_window(const ImageView& image, float pitch, Point low, Point high) {
  const float step = pitch / image.pitch;
  const int width = std::max(int((high.x - low.x) / step + 0.5f), 1);
  const int height = std::max(int((high.y - low.y) / step + 0.5f), 1);
  const Point first = (low + high - Point{float(width - 1), float(height - 1)} * step) * 0.5f;
  Image small(width, height, image.channels, image.to_source(first), pitch);
  resize(image, Filter(first.x, step, width, image.width),
         Filter(first.y, step, height, image.height), small.pixels.data());
  return small;
}

void sample_into(const ImageView& image, const Points& points, Samples& samples) {
  const Point shift = image.from_source({});
  active_resample_kernels().sample(image.data, image.width, image.height, image.channels,
                                   points.x.data(), points.y.data(), points.size(), 1 / image.pitch,
                                   shift.x, shift.y, samples.values.data());
}

// Calls use(row, points, samples) for each row of the window, while the row is in the cache.
template <class Use>
void for_each_row(const ImageView& image, Window window, int size, Use use) {
  const Point across = window.across * (1 / float(size)), down = window.down * (1 / float(size));
  const Point first = window.corner + (across + down) * 0.5f;
  const Points steps = lattice({}, across, down, size, 1);
  Points points(size);
  Samples samples(size, image.channels);
  for (int row = 0; row < size; ++row) {
    const Point start = first + down * float(row);
    for (int i = 0; i < size; ++i) points.x[i] = start.x + steps.x[i];
    for (int i = 0; i < size; ++i) points.y[i] = start.y + steps.y[i];
    sample_into(image, points, samples);
    use(std::size_t(row), points, samples);
  }
}

// Shrinks the image first, to `share` of the points' spacing, where that makes it smaller.
template <class Use>
void for_each_smooth_row(const ImageView& image, Window window, int size, float share, Use use) {
  const auto [corner, across, down] = window;
  const float pitch = share * std::min(length(across), length(down)) / float(size);
  if (pitch <= image.pitch) return for_each_row(image, window, size, use);
  const float extent =
      std::max(std::abs(across.x) + std::abs(down.x), std::abs(across.y) + std::abs(down.y));
  for_each_row(shrink(image, pitch, corner + (across + down) * 0.5f, extent / 2 + 2 * pitch),
               window, size, use);
}

}  // namespace

Samples sample(const ImageView& image, const Points& points) {
  Samples samples(points.size(), image.channels);
  sample_into(image, points, samples);
  return samples;
}

std::vector<float> greys(const Samples& samples) {
  if (samples.channels == 1) return samples.values;
  std::vector<float> out(samples.count);
  const float *first = samples.plane(0), *green = samples.plane(1), *last = samples.plane(2);
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = grey_of(first[i], green[i], last[i]);
  return out;
}

Image shrink(const ImageView& image, float pitch, Point centre, float reach) {
  const auto clipped = [&](float offset) {
    const Point pixel = image.from_source(centre + Point{offset, offset});
    return Point{std::clamp(pixel.x, -0.5f, float(image.width) - 0.5f),
                 std::clamp(pixel.y, -0.5f, float(image.height) - 0.5f)};
  };
  return shrink_window(image, pitch, clipped(-reach), clipped(reach));
}

Image shrink(const ImageView& image, float pitch) {
  return shrink_window(image, pitch, {-0.5f, -0.5f},
                       {float(image.width) - 0.5f, float(image.height) - 0.5f});
}

void resize_to_grey(const ImageView& image, int size, std::uint8_t* out) {
  const auto filter = [size](int extent) {
    const double step = double(extent) / size;
    return Filter(step / 2 - 0.5, step, size, extent);
  };
  if (image.channels == 1) return resize(image, filter(image.width), filter(image.height), out);
  std::vector<std::uint8_t> colour(std::size_t(size) * size * 3);
  resize(image, filter(image.width), filter(image.height), colour.data());
  for (int i = 0; i < size * size; ++i) {
    out[i] = std::uint8_t(grey_of(colour[3 * i], colour[3 * i + 1], colour[3 * i + 2]) + 0.5f);
  }
}

void warp_to_grey(const ImageView& image, Window window, int size, std::uint8_t* out) {
  const auto store = [=](std::size_t row, const Points&, const Samples& samples) {
    const std::vector<float> values = greys(samples);
    std::transform(values.begin(), values.end(), out + row * size,
                   [](float value) { return std::uint8_t(value + 0.5f); });
  };
  // Shrinking to this share and then interpolating blurs as much as one plain resize does.
  for_each_smooth_row(image, window, size, 0.75f, store);
}

void warp_to_warm(const ImageView& image, Window window, int size, bool black_outside, float* out) {
  const auto store = [=](std::size_t row, const Points& points, const Samples& samples) {
    float* colours = out + 3 * row * size;
    active_resample_kernels().to_warm(samples.plane(0), samples.plane(1), samples.plane(2), size,
                                      colours);
    for (int i = 0; black_outside && i < size; ++i) {
      if (!image.covers(points[i])) std::fill_n(colours + 3 * i, 3, 0.f);
    }
  };
  // The networks were trained on plain bilinear samples, so a little aliasing is not worth
  // removing.
  const bool near = length(window.across) < 2.5f * float(size) * image.pitch;
  for_each_smooth_row(image, window, size, near ? 0 : 1, store);
}

void warp_mask(const ImageView& region, Window window, int size, bool* out) {
  const auto store = [=](std::size_t row, const Points& points, const Samples& samples) {
    const ImageView frame = region;
    bool* __restrict bright = out + row * size;
    for (int i = 0, count = size; i < count; ++i) {
      bright[i] = int(frame.covers(points[i])) & (samples.values[i] > 127);
    }
  };
  for_each_row(region, window, size, store);
}

}  // namespace palmcore::roi
