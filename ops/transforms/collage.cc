#include "ops/transforms/collage.h"

#include <algorithm>

#include "ops/geometry/region.h"
#include "ops/transforms/framing.h"

namespace tfpicpac {
namespace {

Rect PlaceOf(const Paste& paste) {
  const Size size = paste.partner->size();
  return {paste.x, paste.y, paste.x + size.width, paste.y + size.height};
}

Size SizeOf(Rect rect) { return {rect.width(), rect.height()}; }

// Shifts an image from a frame of one size into one of another. Other images hide what lies around it.
void Shift(Cutting& cutting, Size from, int x, int y, Size to) {
  if (x || y || from != to) cutting.actions.push_back(Warp{Matrix::Translation(x, y), to, &kPlain, false});
}

// Whether it is one of the moves, at the end of a cutting's actions, that carry it into an outer collage.
bool IsCarrying(const Action& action) {
  const Warp* warp = std::get_if<Warp>(&action);
  return warp && !warp->fills;
}

// The sides of `rect`, in the output of a warp whose inverse is `back`.
std::array<HalfPlane, 4> SidesOf(Rect rect, const Matrix& back) {
  return Preimage(Matrix::Translation(-rect.x0, -rect.y0) * back, SizeOf(rect));
}

// The least rectangle that holds all that the pastes leave of the image beneath them.
Rect Uncovered(Size sheet, const std::vector<Paste>& pastes) {
  const auto corners = sheet.corners();
  Pieces pieces{Polygon(corners.begin(), corners.end())};
  for (const Paste& paste : pastes) {
    if (paste.opacity == 1) pieces = Outside(pieces, SidesOf(PlaceOf(paste), {}));
  }
  std::optional<Box> bounds;
  for (const Polygon& piece : pieces) {
    for (const Point corner : piece) Grow(bounds, corner);
  }
  return Enclose(bounds.value_or(Box()), {0, 0, sheet.width, sheet.height});
}

// The moves of the sheet on which the images were pasted.
class SheetMoves {
 public:
  explicit SheetMoves(Size sheet) : sheet_(sheet), fold_(sheet) {}

  // Returns false if the warp must see the finished collage. A border that repeats the sheet's edge must.
  bool Add(const Warp& warp) {
    Fold longer = fold_;
    if (!longer.Add(warp) || longer.border() != Border::kConstant) return false;
    fold_ = longer;
    warps_.push_back({warp.matrix, warp.size, warp.sampling, /*fills=*/false});
    return true;
  }

  const Fold& fold() const { return fold_; }

  // Makes a cutting of an image whose actions end at `rect` of the sheet. Returns whether any of it shows.
  bool Carry(Cutting& cutting, Rect rect) const {
    Polygon& shown = cutting.shown = fold_.Visible(fold_.Outlines());
    const auto sides = SidesOf(rect, fold_.matrix().Inverse()), on_sheet = SidesOf(rect, {});
    const auto corners = sheet_.corners();
    for (size_t i = 0; i < sides.size(); ++i) {
      const bool seam = std::any_of(corners.begin(), corners.end(),
                                    [&](Point corner) { return on_sheet[i].Distance(corner) < -0.5; });
      // At the sheet's edge, a pixel that is partly covered blends with the fill.
      Clip(shown, sides[i], seam ? 0 : 0.5);
    }
    const Size size = fold_.size();
    cutting.place = Enclose(shown.empty() ? Box() : Bounds(shown), {0, 0, size.width, size.height});
    Shift(cutting, SizeOf(rect), rect.x0, rect.y0, sheet_);
    cutting.actions.insert(cutting.actions.end(), warps_.begin(), warps_.end());
    Shift(cutting, size, -cutting.place.x0, -cutting.place.y0, SizeOf(cutting.place));
    return !shown.empty();
  }

 private:
  Size sheet_;
  Fold fold_;
  std::vector<Warp> warps_;
};

}  // namespace

std::optional<Collage> PlanCollage(const Sample& sample, const std::vector<Action>& actions, bool fuse) {
  const auto last_paste = std::find_if(actions.rbegin(), actions.rend(), IsPaste);
  if (last_paste == actions.rend()) return std::nullopt;
  const auto before = std::find_if_not(last_paste, actions.rend(), IsPaste);
  std::vector<Paste> pastes;
  auto next = before.base();
  for (; next != last_paste.base(); ++next) pastes.push_back(std::get<Paste>(*next));

  const auto is_warp = [](const Action& action) { return std::holds_alternative<Warp>(action); };
  const Size sheet = std::get<Warp>(*std::find_if(before, actions.rend(), is_warp)).size;
  SheetMoves moves(sheet);
  const auto follow = [&](SheetMoves& moved, const Action& action) {
    return fuse && is_warp(action) && moved.Add(std::get<Warp>(action));
  };
  const auto outer = std::find_if(next, actions.end(), IsCarrying);
  while (next != outer && follow(moves, *next)) ++next;
  // A collage is blank where such moves uncover it, and one that was left over would blend that into the
  // seams.
  if (SheetMoves all = moves; next == outer && std::all_of(outer, actions.end(), [&](const Action& move) {
                                return follow(all, move);
                              })) {
    moves = all;
    next = actions.end();
  }
  Collage collage{moves.fold().size(), {}, moves.fold().Outlines(), size_t(next - actions.begin())};

  // The sample's own image settles the channels and the scale, so at least one pixel of it is made.
  const Rect own = Uncovered(sheet, pastes);
  Cutting bottom{&sample, {actions.begin(), before.base()}, {}, {}, 1};
  Shift(bottom, sheet, -own.x0, -own.y0, SizeOf(own));
  moves.Carry(bottom, own);
  bottom.shown.clear();
  collage.cuttings.push_back(std::move(bottom));
  for (const Paste& paste : pastes) {
    Cutting cutting{&paste.partner->sample(), paste.partner->actions(), {}, {}, paste.opacity};
    if (moves.Carry(cutting, PlaceOf(paste))) collage.cuttings.push_back(std::move(cutting));
  }
  return collage;
}

}  // namespace tfpicpac
