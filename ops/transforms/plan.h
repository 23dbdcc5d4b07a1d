// What is to be done to one sample: the steps, with every random choice made and every size known.
#pragma once

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "ops/common/random.h"
#include "ops/geometry/stencil.h"
#include "ops/geometry/warp.h"
#include "ops/pixels/canvas.h"

namespace tfpicpac {

class BatchState;
class Plan;
class Step;
struct Object;
struct Sample;

// Changes values and moves nothing.
using Effect = std::function<void(Canvas&)>;

// Lays another plan's result over the image, with its top left at (x, y). It lies wholly inside.
struct Paste {
  std::shared_ptr<const Plan> partner;
  int x, y;
  double opacity;  // below 1 only if it covers the whole image
};

// Lays some pixels of another plan's result, which has the image's size, over the image.
struct Cutout {
  std::shared_ptr<const Plan> partner;
  std::shared_ptr<const Stencil> stencil;  // those pixels, which are not none
  std::vector<const Object*> objects;      // those of the partner's that come with them, sorted

  // The partner's plan, cropped to the stencil's bounds.
  Plan Cropped() const;
};

using Action = std::variant<Warp, Effect, Paste, Distortion, Cutout>;

template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

// Calls the one of `cases` that takes this kind of action. Every kind needs a case, so a new kind does not
// compile until pixels, labels and targets all handle it.
template <typename... Cases>
void Visit(const Action& action, Cases... cases) {
  std::visit(Overloaded<Cases...>{cases...}, action);
}

// A sample's surroundings: its batch, and where the steps that mix get their other images.
class Partners {
 public:
  // The plan of one more sample, which has taken `steps` with draws from `key`.
  virtual Plan DrawPartner(const std::vector<const Step*>& steps, uint64_t key) = 0;
  virtual BatchState& batch() = 0;

 protected:
  ~Partners() = default;
};

// A plan points into the steps that drew it, and must not outlive them.
class Plan {
 public:
  // `first` takes the stored image to the one that the steps see.
  Plan(const Sample& sample, const Warp& first, int64_t max_pixels, Partners* partners = nullptr)
      : sample_(&sample), size_(first.size), max_pixels_(max_pixels), partners_(partners) {
    taken_.reserve(8);
    actions_.reserve(8);
    actions_.push_back(first);
  }

  const Sample& sample() const { return *sample_; }
  const std::vector<Action>& actions() const { return actions_; }
  // Of the image after the actions so far.
  Size size() const { return size_; }
  // From the image that the first step saw to the present one. It leaves out distortions.
  const Matrix& matrix() const { return matrix_; }

  // Those that a step has taken out of the labels, though they may still be seen. They may be a partner's.
  const std::vector<const Object*>& dropped() const { return dropped_; }
  BatchState& batch() const;

  // Throws if the result would be past the limit on pixels.
  void Move(const Matrix& matrix, Size size, const Sampling& sampling);
  void Recolour(Effect effect) { actions_.push_back(std::move(effect)); }
  // A field that was drawn for another size is resized to this plan's.
  void Distort(Distortion distortion);
  void Cover(Plan partner, int x, int y);
  // The partner has this plan's size. A stencil that was drawn for another `size` is resized to it.
  void CutOut(Plan partner, const Stencil& stencil, Size size, std::vector<const Object*> objects = {});
  // The partner has this plan's size.
  void Blend(Plan partner, double opacity);

  void Drop(const Object& object) { dropped_.push_back(&object); }

  // Draws a step, and remembers it for partners.
  void Take(const Step& step, RandomGenerator& random);
  // Another sample that has come through the same steps as this one, with draws of its own.
  Plan DrawPartner(RandomGenerator& random) const;
  // Keeps later partners' draws apart from those of other samples, when `random` is the whole batch's.
  void SaltPartners(uint64_t own_bits) { partner_salt_ = Derive(partner_salt_, own_bits); }

 private:
  const Sample* sample_;
  std::vector<Action> actions_;
  Size size_;
  Matrix matrix_;
  int64_t max_pixels_;
  Partners* partners_;
  uint64_t partner_salt_ = 0;
  std::vector<const Object*> dropped_;
  std::vector<const Step*> taken_;  // finished steps; one stands for all those within it
};

}  // namespace tfpicpac
