// Steps that draw one amount, and hand it to a function of ops/pixels.
#pragma once

#include "ops/transforms/step.h"

namespace tfpicpac {

// Every `stride`-th integer from low to high, both included.
class IntegerRange {
 public:
  IntegerRange(const Spec& pair, int least, int most, int stride = 1)
      : low_(pair[0].Integer(least, most)), high_(pair[1].Integer(low_, most)), stride_(stride) {}

  int Draw(RandomGenerator& random) const {
    return low_ + stride_ * random.Below((high_ - low_) / stride_ + 1);
  }

 private:
  int low_, high_, stride_;
};

// `draw(random)` gives the amount for `adjust(canvas, amount)`.
template <typename DrawAmount, typename Adjust>
class Adjustment : public Step {
 public:
  Adjustment(DrawAmount draw, Adjust adjust) : draw_(draw), adjust_(adjust) {}

  void Draw(Plan& plan, RandomGenerator& random) const override {
    plan.Recolour([this, amount = draw_(random)](Canvas& canvas) { adjust_(canvas, amount); });
  }

 private:
  DrawAmount draw_;
  Adjust adjust_;
};

inline std::unique_ptr<Step> AdjustBy(Range range, std::function<void(Canvas&, float)> adjust) {
  const auto draw = [range](RandomGenerator& random) { return random.Uniform(range); };
  return std::unique_ptr<Step>(new Adjustment(draw, std::move(adjust)));
}

inline std::unique_ptr<Step> AdjustBy(IntegerRange range, std::function<void(Canvas&, int)> adjust) {
  const auto draw = [range](RandomGenerator& random) { return range.Draw(random); };
  return std::unique_ptr<Step>(new Adjustment(draw, std::move(adjust)));
}

}  // namespace tfpicpac
