// What is to be done to one sample: the steps, with every random choice made and every size known.
#pragma once

#include <functional>
#include <variant>
#include <vector>

#include "ops/colour/canvas.h"
#include "ops/geometry/warp.h"

namespace tfpicpac {

struct Sample;

// Changes values and moves nothing.
using Effect = std::function<void(Canvas&)>;

using Action = std::variant<Warp, Effect>;

// A plan points into the steps that drew it, and must not outlive them.
class Plan {
 public:
  // `first` takes the stored image to the one that the steps see.
  Plan(const Sample& sample, const Warp& first, int64_t max_pixels)
      : sample_(&sample), size_(first.size), max_pixels_(max_pixels) {
    actions_.reserve(8);
    actions_.push_back(first);
  }

  const Sample& sample() const { return *sample_; }
  const std::vector<Action>& actions() const { return actions_; }
  // Of the image after the actions so far.
  Size size() const { return size_; }
  // From the image that the first step saw to the present one.
  const Matrix& matrix() const { return matrix_; }

  // Throws if the result would be past the limit on pixels.
  void Move(const Matrix& matrix, Size size, const Sampling& sampling);
  void Recolour(Effect effect) { actions_.push_back(std::move(effect)); }

 private:
  const Sample* sample_;
  std::vector<Action> actions_;
  Size size_;
  Matrix matrix_;
  int64_t max_pixels_;
};

}  // namespace tfpicpac
