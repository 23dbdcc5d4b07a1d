#include "ops/pixels/spaces.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

#include "ops/pixels/pointwise.h"

namespace tfpicpac {
namespace {

constexpr float kWhiteX = 0.950456f, kWhiteZ = 1.088754f;
// CIELAB's curve is a straight line below this share of white.
constexpr float kKnee = 0.008856f, kSlope = 7.787f, kOffset = 16.f / 116;

// A smooth function of [0, 1], interpolated from a table. Other arguments, and NaN, are brought into range.
class Curve {
 public:
  explicit Curve(double (*function)(double)) {
    for (int i = 0; i < kSteps + 2; ++i) table_[i] = function(double(i) / kSteps);
  }

  float operator()(float x) const {
    const float at = std::min(std::max(0.f, x), 1.f) * kSteps;
    const int i = static_cast<int>(at);
    return table_[i] + (table_[i + 1] - table_[i]) * (at - i);
  }

 private:
  static constexpr int kSteps = 4096;
  std::array<float, kSteps + 2> table_;
};

}  // namespace

void BgrToHsv(float* first, float* second, float* third, int count) {
  MapPixels(first, second, third, count, [](float& b, float& g, float& r) {
    const float value = std::max(std::max(r, g), b), chroma = value - std::min(std::min(r, g), b);
    const float rise = value == r ? g - b : value == g ? b - r : r - g;
    const float hue = rise * 60 / (chroma + FLT_EPSILON) + (value == r ? 0.f : value == g ? 120.f : 240.f);
    b = hue < 0 ? hue + 360 : hue;
    g = chroma / (std::abs(value) + FLT_EPSILON);
    r = value;
  });
}

void HsvToBgr(float* first, float* second, float* third, int count) {
  MapPixels(first, second, third, count, [](float& h, float& s, float& v) {
    const auto channel = [sixths = h / 60, chroma = s * v, value = v](float phase) {
      const float k = sixths + phase - 6 * std::floor((sixths + phase) / 6);
      return value - chroma * std::max(std::min(std::min(k, 4 - k), 1.f), 0.f);
    };
    h = channel(1), s = channel(3), v = channel(5);
  });
}

void BgrToLab(float* first, float* second, float* third, int count) {
  static const Curve linear(
      [](double v) { return v <= 0.04045 ? v / 12.92 : std::pow((v + 0.055) / 1.055, 2.4); });
  static const Curve root([](double t) { return t > kKnee ? std::cbrt(t) : kSlope * t + kOffset; });
  MapPixels(first, second, third, count, [](float& b, float& g, float& r) {
    b = linear(b), g = linear(g), r = linear(r);
    const float x = root((0.412453f * r + 0.357580f * g + 0.180423f * b) / kWhiteX);
    const float y = root(0.212671f * r + 0.715160f * g + 0.072169f * b);
    const float z = root((0.019334f * r + 0.119193f * g + 0.950227f * b) / kWhiteZ);
    b = 116 * y - 16, g = 500 * (x - y), r = 200 * (y - z);
  });
}

void LabToBgr(float* first, float* second, float* third, int count) {
  static const Curve encoded(
      [](double v) { return v <= 0.0031308 ? v * 12.92 : 1.055 * std::pow(v, 1 / 2.4) - 0.055; });
  MapPixels(first, second, third, count, [](float& l, float& a, float& b) {
    const auto cube = [](float f) {
      return f > kSlope * kKnee + kOffset ? f * f * f : (f - kOffset) / kSlope;
    };
    const float middle = (l + 16) / 116;
    const float x = cube(middle + a / 500) * kWhiteX, y = cube(middle), z = cube(middle - b / 200) * kWhiteZ;
    l = encoded(0.055648f * x - 0.204043f * y + 1.057311f * z);
    a = encoded(-0.969256f * x + 1.875991f * y + 0.041556f * z);
    b = encoded(3.240479f * x - 1.537150f * y - 0.498535f * z);
  });
}

}  // namespace tfpicpac
