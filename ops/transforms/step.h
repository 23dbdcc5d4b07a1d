// A transform, as tfpicpac.transforms describes it. A step touches no pixels: it draws its random choices and
// adds actions to a plan.
#pragma once

#include <memory>
#include <vector>

#include "ops/common/random.h"
#include "ops/common/registry.h"
#include "ops/transforms/plan.h"

namespace tfpicpac {

constexpr int kMaxSide = 1 << 30;

class Step {
 public:
  virtual ~Step() = default;

  virtual void Draw(Plan& plan, RandomGenerator& random) const = 0;

  // The size that every input of this size comes out with. 0x0, in or out, means that it varies.
  virtual Size FixedSize(Size input) const { return input; }
};

// Steps that run one after another.
class Sequence : public Step {
 public:
  explicit Sequence(const Spec& steps);

  void Draw(Plan& plan, RandomGenerator& random) const override;
  Size FixedSize(Size input) const override;

 private:
  std::vector<std::unique_ptr<Step>> steps_;
};

// The size that all of these give to such inputs, or 0x0 if they differ.
Size CommonSize(const std::vector<Sequence>& alternatives, Size input);

// A static StepType makes a step known under the name of its Python class.
using StepType = Registered<std::unique_ptr<Step>(const Spec&)>;

// Readers of the arguments that steps share.
Range ParseRange(const Spec& pair);
Size ParseSize(const Spec& height_and_width);
Sampling ParseSampling(const Spec& step);

// A computed length as a number of pixels: at least 1, and at most kMaxSide, which Plan::Move refuses.
int Side(double length);

// With each side rounded up to a multiple. 0x0 stays as it is.
Size RoundedUp(Size size, int multiple);

}  // namespace tfpicpac
