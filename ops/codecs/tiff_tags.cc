#include "ops/codecs/tiff_tags.h"

#include <algorithm>
#include <iterator>

#include "ops/codecs/formats.h"

namespace tfpicpac {

uint64_t TiffTag::Number(size_t index, uint64_t absent) const {
  if (!is_unsigned || index >= count()) return absent;
  const uint8_t* bytes = Data(data) + index * value_size;
  uint64_t number = 0;
  for (int k = 0; k < value_size; ++k) number = number << 8 | bytes[big_endian ? k : value_size - 1 - k];
  return number;
}

// Returns 0 if the number is not wholly inside `from`.
uint64_t TiffDirectory::Read(Bytes from, uint64_t at, size_t size) const {
  if (at > from.size()) return 0;
  return TiffTag{from.substr(at, size), static_cast<int>(size), true, big_endian_}.Number();
}

std::optional<TiffDirectory> TiffDirectory::First(Bytes file) {
  constexpr int kBigTiffVersion = 43;
  TiffDirectory header;
  header.file_ = file;
  header.big_endian_ = StartsWith(file, "MM");
  if (!header.big_endian_ && !StartsWith(file, "II")) return std::nullopt;
  if (header.Read(file, 2, 2) == kBigTiffVersion) header.word_ = 8;
  return header.At(header.Read(file, header.word_, header.word_));
}

std::optional<TiffDirectory> TiffDirectory::At(uint64_t offset) const {
  if (offset == 0 || offset > file_.size() || count_size() > file_.size() - offset) return std::nullopt;
  TiffDirectory directory = *this;
  const Bytes rest = file_.substr(offset + count_size());
  const size_t count = std::min<uint64_t>(Read(file_, offset, count_size()), rest.size() / entry_size());
  directory.offset_ = offset;
  directory.entries_ = rest.substr(0, count * entry_size());
  return directory;
}

std::optional<TiffDirectory> TiffDirectory::Next() const { return At(Read(file_, offset_ + size(), word_)); }

// An entry is a tag, a type, a count, and a word that holds the values if they fit, or else their offset.
TiffTag TiffDirectory::operator[](int tag) const {
  // By type. BYTE, SHORT, LONG, IFD, LONG8 and IFD8 are the unsigned integers.
  constexpr int kSizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
  constexpr uint32_t kUnsigned = 1 << 1 | 1 << 3 | 1 << 4 | 1 << 13 | 1 << 16 | 1 << 18;
  for (size_t at = 0; at < entries_.size(); at += entry_size()) {
    if (Read(entries_, at, 2) != static_cast<uint64_t>(tag)) continue;
    const uint64_t type = Read(entries_, at + 2, 2), count = Read(entries_, at + 4, word_);
    if (type >= std::size(kSizes) || kSizes[type] == 0 || count > file_.size()) break;
    const size_t size = count * kSizes[type];
    Bytes data = entries_.substr(at + 4 + word_, word_);
    if (size > word_) data = file_.substr(std::min<uint64_t>(Read(data, 0, word_), file_.size()));
    if (size > data.size()) break;
    return {data.substr(0, size), kSizes[type], (kUnsigned >> type & 1) != 0, big_endian_};
  }
  return {};
}

}  // namespace tfpicpac
