// Keras's ways to write a box as four numbers.
#pragma once

#include "ops/common/spec.h"
#include "ops/geometry/polygon.h"

namespace tfpicpac {

class BoxFormat {
 public:
  // From the fields of tfpicpac._box_formats.BoxFormat.
  explicit BoxFormat(const Spec& spec)
      : form_(spec["form"].Choice<Form>({"corners", "corner_and_size", "centre_and_size"})),
        y_first_(spec["y_first"].Flag()),
        relative_(spec["relative"].Flag()) {}

  bool relative() const { return relative_; }

  template <typename T>
  Box Read(const T* row, Size image) const {
    const auto read_axis = [&](const T* from, int side, double& low, double& high) {
      const double unit = relative_ ? side : 1, first = from[0] * unit, second = from[2] * unit;
      low = form_ == Form::kCentreAndSize ? first - second / 2 : first;
      high = form_ == Form::kCorners ? second : low + second;
    };
    Box box;
    read_axis(row + y_first_, image.width, box.x0, box.x1);
    read_axis(row + !y_first_, image.height, box.y0, box.y1);
    return box;
  }

  void Write(const Box& box, Size image, float* row) const {
    const auto write_axis = [&](double low, double high, int side, float* to) {
      const double unit = relative_ ? side : 1;
      to[0] = (form_ == Form::kCentreAndSize ? (low + high) / 2 : low) / unit;
      to[2] = (form_ == Form::kCorners ? high : high - low) / unit;
    };
    write_axis(box.x0, box.x1, image.width, row + y_first_);
    write_axis(box.y0, box.y1, image.height, row + !y_first_);
  }

 private:
  enum class Form { kCorners, kCornerAndSize, kCentreAndSize };

  Form form_;
  bool y_first_, relative_;
};

}  // namespace tfpicpac
