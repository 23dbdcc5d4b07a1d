#include "ops/labels/annotation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "ops/common/error.h"
#include "ops/common/json_reader.h"
#include "ops/geometry/boxes.h"

namespace tfpicpac {
namespace {

using Kind = JsonReader::Kind;

constexpr int kVersion = 1;
constexpr int kEllipseVertices = 64;  // a multiple of 4, so that the ring touches its box
constexpr double kMaxLabel = 1 << 30;

// Every key that any type of shape has, since the type may come after them. NaN is absent.
struct Geometry {
  double x = NAN, y = NAN, width = NAN, height = NAN, w = NAN, h = NAN, a = NAN;
  std::vector<Polygon> rings;
};

Polygon Ellipse(Point centre, double radius_x, double radius_y) {
  static const auto kCircle = [] {
    std::array<Point, kEllipseVertices> circle;
    for (int i = 0; i < kEllipseVertices; ++i) {
      const double angle = 2 * M_PI * i / kEllipseVertices;
      circle[i] = {std::cos(angle), std::sin(angle)};
    }
    return circle;
  }();
  Polygon ring;
  ring.reserve(kCircle.size());
  for (const Point p : kCircle) ring.push_back({centre.x + p.x * radius_x, centre.y + p.y * radius_y});
  return ring;
}

Polygon RotatedRect(const Geometry& g) {
  const Point along{g.w / 2 * std::cos(g.a), g.w / 2 * std::sin(g.a)};
  const Point across{-g.h / 2 * std::sin(g.a), g.h / 2 * std::cos(g.a)};
  Polygon ring = Box{-1, -1, 1, 1}.corners();
  for (Point& p : ring) p = {g.x + p.x * along.x + p.y * across.x, g.y + p.x * along.y + p.y * across.y};
  return ring;
}

Point Checked(Point p) {
  if (!(std::abs(p.x) <= kMaxCoordinate && std::abs(p.y) <= kMaxCoordinate)) {
    Fail(ErrorKind::kBadData, "a coordinate is missing, or over the limit of ", kMaxCoordinate, " pixels");
  }
  return p;
}

class Parser {
 public:
  Parser(Bytes json, Size image) : json_(json), image_(image) {}

  void Read(std::vector<Object>& objects) {
    json_.Object([&](Bytes key) {
      if (key == "tfpicpac") {
        if (json_.Number() > kVersion)
          Fail(ErrorKind::kBadData, "it is of a later version; upgrade tfpicpac");
        extended_ = true;
      } else if (key == "shapes" && json_.Peek() != Kind::kNull) {
        json_.Array([&] {
          if (objects.size() == kMaxObjects) Fail(ErrorKind::kBadData, "over ", kMaxObjects, " shapes");
          if (!ReadShape(objects.emplace_back())) objects.pop_back();
        });
      } else {
        json_.Skip();
      }
    });
    json_.Finish();
  }

 private:
  // False if the shape is nowhere.
  bool ReadShape(Object& object) {
    std::optional<ShapeKind> kind;
    Geometry geometry;
    std::optional<Box> box;
    json_.Object([&](Bytes key) {
      if (key == "type") {
        kind = ReadKind();
      } else if (key == "geometry") {
        ReadGeometry(geometry);
      } else if (key == "label" && json_.Peek() != Kind::kNull) {
        object.label = ReadLabel(object.channel_labels) - 1;
      } else if (key == "tag" && json_.Peek() == Kind::kNumber) {
        object.tag = json_.Number();
      } else if (!extended_ || !ReadExtension(key, object, box)) {
        json_.Skip();
      }
    });
    if (!kind) Fail(ErrorKind::kBadData, "a shape has no type");
    object.kind = *kind;
    if (!Place(geometry, object)) return false;
    if (box) object.box = *box;
    if (object.runs) object.rings.clear();
    return true;
  }

  ShapeKind ReadKind() {
    constexpr Bytes kNames[] = {"rect", "ellipse", "point", "polygon", "polygons", "arect"};
    const auto found = std::find(std::begin(kNames), std::end(kNames), json_.String());
    if (found == std::end(kNames)) {
      Fail(ErrorKind::kBadData, "a shape's type must be rect, ellipse, point, polygon, polygons or arect");
    }
    return static_cast<ShapeKind>(found - kNames);
  }

  double ReadLabel(std::vector<double>& list) {
    std::optional<double> first;
    if (json_.Peek() == Kind::kArray) {
      json_.Array([&] { first = first.value_or(list.emplace_back(json_.Number())); });
    } else {
      first = json_.Number();
    }
    if (std::abs(first.value_or(0)) > kMaxLabel) Fail(ErrorKind::kBadData, "label ", *first, " is too large");
    return first.value_or(0);
  }

  void ReadGeometry(Geometry& g) {
    json_.Object([&](Bytes key) {
      double* number = key == "x"        ? &g.x
                       : key == "y"      ? &g.y
                       : key == "width"  ? &g.width
                       : key == "height" ? &g.height
                       : key == "w"      ? &g.w
                       : key == "h"      ? &g.h
                       : key == "a"      ? &g.a
                                         : nullptr;
      if (number) {
        *number = json_.Number();
      } else if (key == "points") {
        ReadRings(g.rings);
      } else {
        json_.Skip();
      }
    });
  }

  // A list of vertices, or a list of such lists.
  void ReadRings(std::vector<Polygon>& rings) {
    const auto finish_ring = [&] {
      if (!ring_.empty()) rings.push_back(ring_);
      ring_.clear();
    };
    json_.Array([&] {
      if (json_.Peek() != Kind::kArray) return ReadVertex();
      json_.Array([&] { ReadVertex(); });
      finish_ring();
    });
    finish_ring();
  }

  void ReadVertex() {
    double x = NAN, y = NAN;
    json_.Object([&](Bytes key) {
      if (key == "x") {
        x = json_.Number();
      } else if (key == "y") {
        y = json_.Number();
      } else {
        json_.Skip();
      }
    });
    ring_.push_back(InPixels(x, y));
  }

  bool ReadExtension(Bytes key, Object& object, std::optional<Box>& box) {
    if (key == "id") {
      const double id = json_.Number();
      if (std::abs(id) > 0x1p53) Fail(ErrorKind::kBadData, "id ", id, " is too large");
      object.id = static_cast<int64_t>(id);
    } else if (key == "area") {
      object.area = json_.Number();
    } else if (key == "crowd") {
      object.crowd = json_.Bool();
    } else if (key == "difficult") {
      object.difficult = json_.Bool();
    } else if (key == "box") {
      const auto [x0, y0, x1, y1] = ReadNumbers<4>();
      box = Spanning(InPixels(x0, y0), InPixels(x1, y1));
    } else if (key == "keypoints") {
      json_.Array([&] {
        const auto [x, y, visibility] = ReadNumbers<3>();
        const Point p = visibility > 0 ? InPixels(x, y) : Point{};
        object.keypoints.push_back({p.x, p.y, (visibility > 0) + (visibility > 1)});
      });
    } else if (key == "rle") {
      object.runs = ReadRuns();
    } else {
      return false;
    }
    return true;
  }

  template <size_t kCount>
  std::array<double, kCount> ReadNumbers() {
    std::array<double, kCount> numbers = {};
    size_t count = 0;
    json_.Array([&] { numbers[count++ % kCount] = json_.Number(); });
    if (count != kCount) Fail(ErrorKind::kBadData, "expected ", kCount, " numbers, but found ", count);
    return numbers;
  }

  RunLengths ReadRuns() {
    Point size;
    std::string counts;
    json_.Object([&](Bytes key) {
      if (key == "size") {
        const auto [height, width] = ReadNumbers<2>();
        size = Checked({width, height});
      } else if (key == "counts") {
        counts = json_.String();
      } else {
        json_.Skip();
      }
    });
    return ParseRuns(counts, {static_cast<int>(size.x), static_cast<int>(size.y)});
  }

  bool Place(Geometry& g, Object& object) const {
    switch (object.kind) {
      case ShapeKind::kRect:
      case ShapeKind::kEllipse: {
        const Box box = object.box = Spanning(InPixels(g.x, g.y), InPixels(g.x + g.width, g.y + g.height));
        if (object.kind == ShapeKind::kEllipse) {
          object.rings = {
              Ellipse({(box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2}, box.width() / 2, box.height() / 2)};
        }
        return true;
      }
      case ShapeKind::kPoint: {
        const Point centre = InPixels(g.x, g.y);
        object.rings = {Ellipse(centre, kPointRadius, kPointRadius)};
        if (!extended_) object.keypoints = {{centre.x, centre.y, 2}};
        break;
      }
      case ShapeKind::kRotatedRect:
        object.rings = {RotatedRect(g)};
        for (const Point corner : object.rings[0]) Checked(corner);
        break;
      default:
        object.rings = std::move(g.rings);
        if (object.rings.empty()) return false;
    }
    Box& box = object.box = Bounds(object.rings[0]);
    for (size_t i = 1; i < object.rings.size(); ++i) box = Enclosing(box, Bounds(object.rings[i]));
    return true;
  }

  Point InPixels(double x, double y) const { return Checked({x * image_.width, y * image_.height}); }

  JsonReader json_;
  const Size image_;
  bool extended_ = false;  // in PicPac's own files, the added keys may mean anything
  Polygon ring_;           // grows once, so that each ring is allocated once
};

}  // namespace

std::vector<Object> ParseAnnotation(Bytes json, Size image) {
  std::vector<Object> objects;
  try {
    if (!json.empty()) Parser(json, image).Read(objects);
  } catch (const Error& error) {
    Fail(ErrorKind::kBadData, "the annotation cannot be read: ", error.what());
  }
  return objects;
}

}  // namespace tfpicpac
