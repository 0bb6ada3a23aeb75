#include <array>

#include "binding.hpp"
#include "roi/detail.hpp"
#include "roi/locate.hpp"
#include "roi/outline.hpp"
#include "roi/resample.hpp"
#include "roi/skin.hpp"

namespace palmcore::python::roi_bindings {
namespace {

using Pair = std::array<float, 2>;
using Bytes = Contiguous<std::uint8_t>;

constexpr int kLargestSize = 4096;
constexpr float kFarthest = 1e9f;

Pair pair_of(roi::Point point) { return {point.x, point.y}; }

roi::Point point_of(Pair pair) {
  require(std::abs(pair[0]) < kFarthest && std::abs(pair[1]) < kFarthest,
          "a position is not finite, or is far outside the image");
  return {pair[0], pair[1]};
}

roi::ImageView image_view(const Bytes& pixels) {
  require(pixels.ndim() == 2 || (pixels.ndim() == 3 && pixels.shape(2) == 3),
          "pixels must have the shape (height, width) or (height, width, 3)");
  require(pixels.size() > 0 && pixels.size() < (1 << 30), "the image is empty or too large");
  return {pixels.data(), int(pixels.shape(1)), int(pixels.shape(0)), pixels.ndim() == 2 ? 1 : 3};
}

template <class T, class Fill>
Contiguous<T> square_array(int size, Fill fill) {
  require(size >= 1 && size <= kLargestSize, "size must be between 1 and 4096");
  Contiguous<T> result({size, size});
  without_gil([&, out = result.mutable_data()] { fill(out); });
  return result;
}

Bytes resize_to_grey(const Bytes& pixels, int size) {
  const roi::ImageView image = image_view(pixels);
  return square_array<std::uint8_t>(size,
                                    [&](auto* out) { roi::resize_to_grey(image, size, out); });
}

roi::Window window_of(const std::array<Pair, 3>& window) {
  return {point_of(window[0]), point_of(window[1]), point_of(window[2])};
}

Bytes warp_to_grey(const Bytes& pixels, std::array<Pair, 3> place, int size) {
  const roi::ImageView image = image_view(pixels);
  const roi::Window window = window_of(place);
  return square_array<std::uint8_t>(
      size, [&](auto* out) { roi::warp_to_grey(image, window, size, out); });
}

void warp_to_warm(const Bytes& pixels, std::array<Pair, 3> place, bool black_outside,
                  Contiguous<float>& colours) {
  require(colours.ndim() == 3 && colours.shape(0) == colours.shape(1) && colours.shape(2) == 3 &&
              colours.shape(0) >= 1 && colours.shape(0) <= kLargestSize,
          "the colours must have the shape (size, size, 3)");
  const roi::ImageView image = image_view(pixels);
  const roi::Window window = window_of(place);
  const int size = int(colours.shape(0));
  float* out = colours.mutable_data();
  without_gil([&] { roi::warp_to_warm(image, window, size, black_outside, out); });
}

Contiguous<bool> warp_mask(const Bytes& region, std::array<Pair, 3> place, int size) {
  const roi::ImageView image = image_view(region);
  const roi::Window window = window_of(place);
  return square_array<bool>(size, [&](auto* out) { roi::warp_mask(image, window, size, out); });
}

roi::Polygon polygon_of(const std::vector<Pair>& corners) {
  roi::Polygon polygon(corners.size());
  std::transform(corners.begin(), corners.end(), polygon.begin(), point_of);
  return polygon;
}

Bytes find_skin(const Bytes& pixels, std::array<Pair, 3> place, int size,
                const std::vector<Pair>& core, const std::vector<Pair>& reach) {
  const roi::ImageView image = image_view(pixels);
  const roi::Window window = window_of(place);
  const roi::Polygon inner = polygon_of(core), outer = polygon_of(reach);
  return square_array<std::uint8_t>(
      size, [&](auto* out) { roi::find_skin(image, window, size, inner, outer, out); });
}

roi::Detail measure_detail(const Bytes& crop, const Contiguous<bool>& mask) {
  const auto fits = [](const auto& array) {
    return array.ndim() == 2 && array.shape(0) == kDetailCrop && array.shape(1) == kDetailCrop;
  };
  require(fits(crop) && fits(mask), "a crop and its mask must be 128x128");
  return roi::measure_detail(crop.data(), reinterpret_cast<const std::uint8_t*>(mask.data()));
}

py::object locate_hand(const Bytes& pixels) {
  const roi::ImageView picture = image_view(pixels);
  std::optional<roi::Hand> hand;
  without_gil([&] { hand = roi::locate_hand(picture); });
  if (!hand) return py::none();
  const roi::Image& region = hand->silhouette;

  return py::make_tuple(Bytes({region.height, region.width}, region.data), pair_of(region.origin),
                        region.pitch, pair_of(hand->left), pair_of(hand->right), hand->breadth,
                        hand->proof, hand->fingers);
}

void bind(py::module_& module) {
  module.def("resize_to_grey", resize_to_grey, "pixels"_a.noconvert(), "size"_a);
  module.def("warp_to_grey", warp_to_grey, "pixels"_a.noconvert(), "window"_a, "size"_a);
  module.def("warp_to_warm", warp_to_warm, "pixels"_a.noconvert(), "window"_a, "black_outside"_a,
             "colours"_a.noconvert());
  module.def("warp_mask", warp_mask, "region"_a.noconvert(), "window"_a, "size"_a);
  module.def("find_skin", find_skin, "pixels"_a.noconvert(), "window"_a, "size"_a, "core"_a,
             "reach"_a);
  module.def(
      "may_show_outline",
      [](const Bytes& pixels) { return roi::may_show_outline(image_view(pixels)); },
      "pixels"_a.noconvert());
  module.def("measure_detail", measure_detail, "crop"_a.noconvert(), "mask"_a.noconvert());
  module.def("locate_hand", locate_hand, "pixels"_a.noconvert());
}

const Topic topic{"roi", bind};

}  // namespace
}  // namespace palmcore::python::roi_bindings
