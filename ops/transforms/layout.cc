#include "ops/transforms/layout.h"

namespace tfpicpac {
namespace {

// Of the image that an action starts from. The first action only turns the stored image, and has none.
Size SizeBefore(const Plan& plan, size_t action) {
  std::optional<Size> size;
  while (!size) {
    Visit(
        plan.actions()[--action], [&](const Warp& warp) { size = warp.size; }, [](const Effect&) {},
        [](const Paste&) {});
  }
  return *size;
}

double TotalArea(const Pieces& pieces) {
  double area = 0;
  for (const Polygon& piece : pieces) area += Area(piece);
  return area;
}

// Walks from the output back to the image. `to_here` leads from the output to the result of the action in
// hand.
void Walk(const Plan& plan, size_t end, Pieces pieces, Matrix to_here, double opacity, Layout& layout) {
  const size_t own = layout.placements.size();
  layout.placements.emplace_back();
  double area = TotalArea(pieces);
  for (size_t action = end; --action > 0;) {
    const auto undo_warp = [&](const Warp& warp) {
      to_here = warp.matrix.Inverse() * to_here;
      const auto input = Preimage(to_here, SizeBefore(plan, action));
      if (const Border border = warp.sampling->border; border != Border::kConstant) {
        Pieces margin = Outside(pieces, input);
        if (!margin.empty())
          layout.margins.push_back({&plan, action, std::move(margin), to_here, border, opacity});
      }
      pieces = Inside(std::move(pieces), input);
    };
    const auto undo_paste = [&](const Paste& paste) {
      const Plan& partner = *paste.partner;
      const Matrix to_partner = Matrix::Translation(-paste.x, -paste.y) * to_here;
      const auto covered = Preimage(to_partner, partner.size());
      Walk(partner, partner.actions().size(), Inside(pieces, covered), to_partner, opacity * paste.opacity,
           layout);
      if (paste.opacity == 1) {
        pieces = Outside(pieces, covered);
      } else {
        opacity *= 1 - paste.opacity;
      }
      area = TotalArea(pieces);
    };
    Visit(plan.actions()[action], undo_warp, undo_paste, [](const Effect&) {});
  }
  const Matrix to_source = plan.sample().FromUpright().matrix.Inverse() * to_here;
  Placement placement{&plan.sample(), std::move(pieces), to_source, to_source.Inverse(),
                      opacity,        area * opacity,    {}};
  for (const Polygon& piece : placement.pieces) placement.regions.emplace_back(Mapped(to_source, piece));
  layout.placements[own] = std::move(placement);
}

}  // namespace

Layout Trace(const Plan& plan) { return Trace(plan, plan.actions().size()); }

Layout Trace(const Plan& plan, size_t end) {
  Layout layout{SizeBefore(plan, end), {}, {}};
  const auto corners = layout.size.corners();
  Walk(plan, end, {Polygon(corners.begin(), corners.end())}, {}, 1, layout);
  double total = 0;
  for (const Placement& placement : layout.placements) total += placement.share;
  for (Placement& placement : layout.placements) placement.share /= total > 0 ? total : 1;
  if (!(total > 0)) layout.placements[0].share = 1;
  return layout;
}

}  // namespace tfpicpac
