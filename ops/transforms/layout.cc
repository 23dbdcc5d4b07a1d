#include "ops/transforms/layout.h"

#include <algorithm>

namespace tfpicpac {
namespace {

// Of the image that an action starts from. The first action only turns the stored image, and has none.
Size SizeBefore(const Plan& plan, size_t action) {
  std::optional<Size> size;
  while (!size) {
    Visit(
        plan.actions()[--action], [&](const Warp& warp) { size = warp.size; }, [](const Effect&) {},
        [](const Paste&) {}, [](const Distortion&) {}, [](const Cutout&) {});
  }
  return *size;
}

Window WholeFrame(Size frame, const Passage* passage) {
  const auto corners = frame.corners();
  return {frame, {Polygon(corners.begin(), corners.end())}, {}, passage};
}

std::vector<Region> RegionsOf(const Pieces& pieces, const Matrix& matrix) {
  std::vector<Region> regions;
  for (const Polygon& piece : pieces) regions.emplace_back(Mapped(matrix, piece));
  return regions;
}

// How the result of an action is seen.
struct Sight {
  Window window;
  Matrix to_here;  // from the window's frame to that result
  double opacity = 1;
  const std::vector<const Object*>* pasted = nullptr;
};

// Walks from the result of the actions before `end` back to the image.
void Walk(const Plan& plan, size_t end, Sight sight, Layout& layout) {
  const size_t own = layout.placements.size();
  layout.placements.emplace_back();
  layout.dropped.insert(plan.dropped().begin(), plan.dropped().end());
  Window& window = sight.window;
  Window padded = window;
  for (size_t action = end; --action > 0;) {
    const auto undo_warp = [&](const Warp& warp) {
      sight.to_here = warp.matrix.Inverse() * sight.to_here;
      const auto input = Preimage(sight.to_here, SizeBefore(plan, action));
      if (const Border border = warp.sampling->border; border != Border::kConstant) {
        Margin margin{window, &plan, action, sight.to_here, border, sight.opacity};
        margin.pieces = Outside(window.pieces, input);
        if (!margin.pieces.empty()) layout.margins.push_back(std::move(margin));
      }
      window.pieces = Inside(std::move(window.pieces), input);
    };
    const auto undo_distortion = [&](const Distortion& distortion) {
      if (window.pieces.empty()) return;
      layout.passages.push_back(
          std::make_unique<Passage>(Passage{window, &distortion, sight.to_here, sight.to_here.Inverse(),
                                            RegionsOf(window.pieces, sight.to_here)}));
      window = WholeFrame(distortion.field->size(), layout.passages.back().get());
      sight.to_here = {};
    };
    const auto undo_paste = [&](const Paste& paste) {
      Sight partner = sight;
      partner.to_here = Matrix::Translation(-paste.x, -paste.y) * sight.to_here;
      partner.opacity *= paste.opacity;
      const auto covered = Preimage(partner.to_here, paste.partner->size());
      partner.window.pieces = Inside(window.pieces, covered);
      Walk(*paste.partner, paste.partner->actions().size(), std::move(partner), layout);
      if (paste.opacity == 1) {
        window.pieces = Outside(window.pieces, covered);
      } else {
        sight.opacity *= 1 - paste.opacity;
      }
      padded = window;
    };
    const auto undo_cutout = [&](const Cutout& cutout) {
      Sight partner = sight;
      partner.window.veils.push_back({cutout.stencil.get(), sight.to_here, true});
      // A later cut-out chose among the objects that this one brought.
      if (!partner.pasted) partner.pasted = &cutout.objects;
      Walk(*cutout.partner, cutout.partner->actions().size(), std::move(partner), layout);
      window.veils.push_back({cutout.stencil.get(), sight.to_here, false});
      padded = window;
    };
    Visit(plan.actions()[action], undo_warp, undo_distortion, undo_paste, undo_cutout, [](const Effect&) {});
  }
  const Matrix to_source = plan.sample().FromUpright().matrix.Inverse() * sight.to_here;
  std::vector<Region> regions = RegionsOf(window.pieces, to_source);
  layout.placements[own] = {std::move(window), &plan.sample(),    to_source,          to_source.Inverse(),
                            sight.opacity,     std::move(padded), std::move(regions), sight.pasted};
}

}  // namespace

bool Placement::mirrored() const {
  bool mirrored = to_frame.Determinant() < 0;
  for (const Passage* next = passage; next; next = next->passage)
    mirrored ^= next->to_field.Determinant() < 0;
  return mirrored;
}

bool Placement::Brings(const Object& object) const {
  return !pasted || std::binary_search(pasted->begin(), pasted->end(), &object);
}

std::optional<Point> Placement::Move(Point point) const {
  if (!AnyHolds(regions, point)) return {};
  return Carry(*this, to_frame(point));
}

Layout Trace(const Plan& plan) { return Trace(plan, plan.actions().size()); }

Layout Trace(const Plan& plan, size_t end) {
  Layout layout{SizeBefore(plan, end), {}, {}, {}, {}};
  Walk(plan, end, {WholeFrame(layout.size, nullptr), {}}, layout);
  return layout;
}

std::vector<double> Shares(const Layout& layout) {
  std::vector<double> shares;
  double total = 0;
  for (const Placement& placement : layout.placements) {
    shares.push_back(ShownArea(placement.padded) * placement.opacity);
    total += shares.back();
  }
  for (double& share : shares) share /= total > 0 ? total : 1;
  if (!(total > 0)) shares[0] = 1;
  return shares;
}

}  // namespace tfpicpac
