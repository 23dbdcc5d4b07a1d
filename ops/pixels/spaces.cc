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

// The powers below are polynomials in a square or fourth root, which need no table and so are vectorised.
// Each is a least-squares fit at Chebyshev's points, within 2e-6 over the range that it serves. Arguments
// outside [0, 1], and NaN, are brought into it.

float Polynomial(float x, const std::array<float, 7>& c) {
  const float square = x * x;
  return (c[0] + c[1] * x) + square * ((c[2] + c[3] * x) + square * ((c[4] + c[5] * x) + square * c[6]));
}

float WithinOne(float x) { return std::min(std::max(0.f, x), 1.f); }

// sRGB's value as linear light: a power of 2.4.
float SrgbToLinear(float value) {
  const float v = WithinOne(value), base = (v + 0.055f) * (1 / 1.055f);
  const float power = Polynomial(std::sqrt(base), {0.031961944f, 1.37983716f, -1.00264549f, 1.23396778f,
                                                   -1.04617834f, 0.510214031f, -0.107158162f});
  return v <= 0.04045f ? v * (1 / 12.92f) : base * base * power;
}

float LinearToSrgb(float light) {
  const float v = WithinOne(light);
  const float power =
      Polynomial(std::sqrt(std::sqrt(v)), {-0.00439850101f, 0.133424401f, 1.28936839f, -0.795342386f,
                                           0.605595589f, -0.290153384f, 0.0615069158f});
  return v <= 0.0031308f ? v * 12.92f : std::min(1.055f * power - 0.055f, 1.f);
}

// CIELAB's cube root.
float LabRoot(float share) {
  const float t = WithinOne(share);
  const float root = Polynomial(
      std::sqrt(std::sqrt(t)),
      {-0.0109193558f, 0.467576236f, 1.01202047f, -0.907703459f, 0.695837617f, -0.322417289f, 0.0656063557f});
  return t > kKnee ? root : kSlope * t + kOffset;
}

float LabCube(float f) { return f > kSlope * kKnee + kOffset ? f * f * f : (f - kOffset) * (1 / kSlope); }

// value = kCurve(value), in three rows. Short loops overlap the waits for roots better than one long one.
template <float (*kCurve)(float)>
void ApplyCurve(float* first, float* second, float* third, int count) {
  Vectorized([=] {
    for (float* row : {first, second, third}) {
      for (int x = 0; x < count; ++x) row[x] = kCurve(row[x]);
    }
  });
}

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
  ApplyCurve<SrgbToLinear>(first, second, third, count);
  MapPixels(first, second, third, count, [](float& b, float& g, float& r) {
    const float x = (0.412453f * r + 0.357580f * g + 0.180423f * b) * (1 / kWhiteX);
    const float y = 0.212671f * r + 0.715160f * g + 0.072169f * b;
    const float z = (0.019334f * r + 0.119193f * g + 0.950227f * b) * (1 / kWhiteZ);
    b = x, g = y, r = z;
  });
  ApplyCurve<LabRoot>(first, second, third, count);
  MapPixels(first, second, third, count, [](float& x, float& y, float& z) {
    const float lightness = 116 * y - 16, a = 500 * (x - y), b = 200 * (y - z);
    x = lightness, y = a, z = b;
  });
}

void LabToBgr(float* first, float* second, float* third, int count) {
  MapPixels(first, second, third, count, [](float& l, float& a, float& b) {
    const float middle = (l + 16) * (1.f / 116);
    const float x = LabCube(middle + a * (1.f / 500)) * kWhiteX, y = LabCube(middle);
    const float z = LabCube(middle - b * (1.f / 200)) * kWhiteZ;
    l = 0.055648f * x - 0.204043f * y + 1.057311f * z;
    a = -0.969256f * x + 1.875991f * y + 0.041556f * z;
    b = 3.240479f * x - 1.537150f * y - 0.498535f * z;
  });
  ApplyCurve<LinearToSrgb>(first, second, third, count);
}

}  // namespace tfpicpac
