#include "ops/kernels/tensor_images.h"

namespace tfpicpac {
namespace {

ValueType TypeOfPixels(const char* name, TF_DataType type) {
  const int size = TF_DataTypeSize(type);
  switch (type) {
    case TF_BOOL:
      return {'b', size};
    case TF_UINT8:
    case TF_UINT16:
    case TF_UINT32:
    case TF_UINT64:
      return {'u', size};
    case TF_INT8:
    case TF_INT16:
    case TF_INT32:
    case TF_INT64:
      return {'i', size};
    case TF_HALF:
    case TF_FLOAT:
    case TF_DOUBLE:
      return {'f', size};
    default:
      Fail(ErrorKind::kBadArgument, name, " must hold strings, whole numbers or floats");
  }
}

bool AreUsableSides(const int64_t* sides) {
  return std::all_of(sides, sides + 3, [](int64_t side) { return side > 0 && side < kMaxSide; });
}

// `sides` are the height, width and channels.
StoredArray ArrayAt(const uint8_t* data, const int64_t* sides, ValueType type) {
  return {data, int(sides[1]), int(sides[0]), int(sides[2]), type, {}};
}

}  // namespace

int64_t CountImages(const Input& images) {
  return images.type() == TF_STRING || images.shape().empty() ? images.count() : images.shape()[0];
}

SampleTable::Images TensorImages(const char* name, const Input& images, int64_t count) {
  if (CountImages(images) != count) {
    Fail(ErrorKind::kBadArgument, "the batch has ", count, " images, but ", CountImages(images), " ", name);
  }
  if (images.type() == TF_STRING) return EncodedImages(images.strings());
  const Shape shape = images.shape();
  if (shape.size() != 4 || !AreUsableSides(&shape[1])) {
    Fail(ErrorKind::kBadArgument, name, " must have the shape [batch, height, width, channels], not ",
         Describe(shape));
  }
  const ValueType type = TypeOfPixels(name, images.type());
  const ptrdiff_t stride = images.count() / std::max<int64_t>(count, 1) * type.size;
  return [images, stacked = StackedImages(ArrayAt(images.values<uint8_t>(), &shape[1], type), stride)](
             int64_t row, Arena& arena) { return stacked(row, arena); };
}

SampleTable::Images PackedImages(const char* name, const Input& values, const Input& shapes, int64_t count) {
  if (shapes.type() != TF_INT64 || shapes.shape() != Shape{count, 3}) {
    Fail(ErrorKind::kBadArgument, "the batch has ", count, " images, but ", CountImages(shapes), " ", name);
  }
  const ValueType type = TypeOfPixels(name, values.type());
  std::vector<StoredArray> arrays;
  int64_t used = 0;
  for (int64_t row = 0; row < count; ++row) {
    const int64_t* sides = shapes.values<int64_t>() + 3 * row;
    if (!AreUsableSides(sides)) {
      Fail(ErrorKind::kBadArgument, "number ", row, " of the ", name,
           " is empty or too large: ", Describe({sides, sides + 3}));
    }
    // Dividing, since the product of three sides may overflow.
    if (sides[0] * sides[1] > (values.count() - used) / sides[2]) break;
    arrays.push_back(ArrayAt(values.values<uint8_t>() + used * type.size, sides, type));
    used += sides[0] * sides[1] * sides[2];
  }
  if (int64_t(arrays.size()) != count || used != values.count()) {
    Fail(ErrorKind::kBadArgument, "each of the ragged ", name,
         " must be a rectangle, but some rows differ in length");
  }
  return [values, arrays = std::move(arrays)](int64_t row, Arena&) { return StoredImage{{}, arrays[row]}; };
}

void RequireOneDepth(const Strings& files) {
  int64_t eight_bit = -1, deep = -1;
  for (int64_t i = 0; i < files.count; ++i) {
    try {
      int64_t& last = Probe(files.at(i), kDefaultMaxPixels).depth == Depth::kU8 ? eight_bit : deep;
      last = i;
    } catch (const Error&) {
      continue;  // the loader reports it
    }
  }
  if (eight_bit >= 0 && deep >= 0) {
    Fail(ErrorKind::kBadArgument, "image ", eight_bit, " of the batch has 8 bits but image ", deep,
         " has more, so white ", "would have two values; pass value_range=(0, 255) to put all on one scale");
  }
}

}  // namespace tfpicpac
