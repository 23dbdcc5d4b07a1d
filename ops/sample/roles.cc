#include "ops/sample/roles.h"

#include <algorithm>
#include <cmath>

#include "ops/common/simd.h"

namespace tfpicpac {
namespace {

bool IsDeepGrey(const ImageInfo& info) { return info.channels == 1 && info.depth != Depth::kU8; }

// Writers round the ends of float's range.
float AsFloat(double no_data) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  return std::isfinite(no_data) ? std::clamp(no_data, -kLargest, kLargest) : no_data;
}

}  // namespace

std::string Title(const std::string& name) {
  return name == kMaskName ? "mask" : name == kTargetName ? "target" : "image '" + name + "'";
}

NamedImage::NamedImage(const Spec& spec)
    : name(spec["name"].String()),
      stated(!spec["role"].null()),
      role(stated ? spec["role"].Choice<Role>({"photo", "target", "depth", "measurement"}) : Role::kTarget),
      channels(spec["channels"].null() ? 0 : spec["channels"].Integer(1)) {}

bool LooksLikeDepth(const ImageInfo& target, const ImageInfo& image) {
  return IsDeepGrey(target) && !IsDeepGrey(image);
}

Pixels MarkHoles(const Pixels& image, const ImageInfo& info, Role role, bool zero_is_hole, Arena& arena) {
  const Pixels marked = Pixels::Allocate(arena, image.width, image.height, image.channels, Depth::kF32);
  const float marker = info.no_data ? AsFloat(*info.no_data) : zero_is_hole ? 0 : kHole;
  const bool is_depth = role == Role::kDepth;
  const size_t count = size_t(image.width) * image.channels;
  VisitDepth(image.depth, [&](auto zero) {
    Vectorized([=] {
      constexpr float kLargest = std::numeric_limits<float>::max(), kNan = NAN;
      for (int y = 0; y < image.height; ++y) {
        const auto* __restrict from = image.Row<decltype(zero)>(y);
        float* __restrict to = marked.Row<float>(y);
        for (size_t i = 0; i < count; ++i) {
          const float value = static_cast<float>(from[i]);
          // An infinity that is no marker would otherwise come out as one, which may be a valid 0.
          const bool is_finite = std::abs(value) <= kLargest;
          const bool is_hole =
              is_depth ? !(value > 0) | !is_finite | (value == marker) : is_finite & (value == marker);
          to[i] = is_hole ? kHole : is_finite ? value : kNan;
        }
      }
    });
  });
  return marked;
}

float HoleValue(const ImageInfo& info, Role role) {
  return info.no_data && role != Role::kDepth ? AsFloat(*info.no_data) : 0;
}

}  // namespace tfpicpac
