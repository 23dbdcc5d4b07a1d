// NumPy's .npy files of shape (height, width) or (height, width, channels). The header is a Python literal,
// which is searched for its three keys and never evaluated.
#include <algorithm>
#include <charconv>

#include "ops/codecs/array.h"
#include "ops/codecs/formats.h"

namespace tfpicpac {
namespace {

Bytes Skip(Bytes text, Bytes letters) {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

// The header from the start of the key's value.
Bytes ValueOf(Bytes header, Bytes key) {
  const size_t at = header.find(key);
  if (at == Bytes::npos) FailDamaged("the .npy header lacks '", key, "'");
  return Skip(Skip(header.substr(at + key.size()), "'\""), ": ");
}

ValueType ParseType(Bytes value) {
  if (StartsWith(value, "[")) FailUnsupported("a .npy array of records");
  if (value.size() < 4) FailDamaged("the .npy header ends early");
  if (value[2] == 'O') FailUnsupported("a .npy array of pickled Python objects");
  ValueType type{value[2], 0, value[1] == '>'};
  std::from_chars(value.data() + 3, value.data() + value.size(), type.size);
  if (!DepthFor(type)) FailUnsupported("a .npy array of anything but integers, bool and float16 to float64");
  return type;
}

void ParseShape(Bytes value, StoredArray& array) {
  int* const sides[] = {&array.height, &array.width, &array.channels};
  int rank = 0;
  // Python 2 wrote an L after each number.
  for (value = Skip(value, "( "); !StartsWith(value, ")"); value = Skip(value, "L, "), ++rank) {
    int64_t side = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), side);
    if (error != std::errc()) FailDamaged("the .npy header has no valid shape");
    value.remove_prefix(end - value.data());
    if (rank < 3) *sides[rank] = CheckedSide(side);
  }
  if (rank != 2 && rank != 3) {
    Fail(ErrorKind::kBadData, "the .npy array is ", rank,
         "-dimensional; save each image with shape (height, width) or (height, width, channels)");
  }
}

}  // namespace

StoredArray ParseNpy(Bytes bytes) {
  if (bytes.size() < 12) FailDamaged("the .npy header ends early");
  const int version = Data(bytes)[6];
  if (version < 1 || version > 3) FailUnsupported("version ", version, " of .npy");
  const size_t start = version == 1 ? 10 : 12;
  const size_t length = version == 1 ? Load<uint16_t>(&bytes[8]) : Load<uint32_t>(&bytes[8]);
  if (length > bytes.size() - start) FailDamaged("the .npy header ends early");
  const Bytes header = bytes.substr(start, length), values = bytes.substr(start + length);

  StoredArray array;
  array.data = Data(values);
  array.type = ParseType(ValueOf(header, "descr"));
  const bool column_major = StartsWith(ValueOf(header, "fortran_order"), "True");
  ParseShape(ValueOf(header, "shape"), array);
  const size_t row = static_cast<size_t>(array.width) * array.channels * array.type.size;
  if (row && values.size() / row < static_cast<size_t>(array.height)) {
    FailTooShort(".npy", bytes, array.width, array.height);
  }
  if (column_major && row) {
    const ptrdiff_t size = array.type.size;
    array.strides = {size, size * array.height, size * array.height * array.width};
  }
  return array;
}

}  // namespace tfpicpac
