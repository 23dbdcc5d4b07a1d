// The images that a sample has beside its own, and what each is for.
#pragma once

#include <limits>
#include <string>

#include "ops/codecs/codec.h"
#include "ops/common/spec.h"

namespace tfpicpac {

// A record keeps the images of these two names in fields, where PicPac finds them.
constexpr char kMaskName[] = "segmentation_masks", kTargetName[] = "targets";

// Returns what a message calls the image of this name, after "its".
std::string Title(const std::string& name);

// A mask is a role too, but it is painted from the layout and never becomes a canvas.
//
//                 interpolation   padding        value_range   colour steps
//   kPhoto        the step's      the step's     yes           yes
//   kTarget       the step's      the step's     yes           no
//   kDepth        nearest         0              no            no
//   kMeasurement  bilinear        no-data, or 0  no            no
enum class Role { kPhoto, kTarget, kDepth, kMeasurement };

inline bool IsPicture(Role role) { return role == Role::kPhoto || role == Role::kTarget; }

// How an output asks for such an image.
struct NamedImage {
  explicit NamedImage(const Spec& spec);

  std::string name;
  bool stated;  // whether the user gave the role. If not, it is a target
  Role role;
  int channels;  // 0 for its role's choice
};

// Whether a target of no stated role is taken for a depth map: it has one channel of more than 8 bits, and
// its image has not.
bool LooksLikeDepth(const ImageInfo& target, const ImageInfo& image);

// While an image with holes is resampled, this stands for them and for padding. Any value that a filter mixes
// with it is then not finite either.
constexpr float kHole = std::numeric_limits<float>::infinity();

// Returns the image in float32, with kHole for the values that mark missing samples: the stated no-data
// value, 0 if `zero_is_hole`, and in a depth map all that is not above 0.
Pixels MarkHoles(const Pixels& image, const ImageInfo& info, Role role, bool zero_is_hole, Arena& arena);

// Returns the value that the holes and padding of such an image come out with.
float HoleValue(const ImageInfo& info, Role role);

}  // namespace tfpicpac
