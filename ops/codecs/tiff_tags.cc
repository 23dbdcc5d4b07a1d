#include "ops/codecs/tiff_tags.h"

#include <algorithm>
#include <iterator>

namespace tfpicpac {
namespace {

uint64_t LoadUnsigned(const uint8_t* bytes, size_t size, bool big_endian) {
  uint64_t number = 0;
  for (size_t k = 0; k < size; ++k) number = number << 8 | bytes[big_endian ? k : size - 1 - k];
  return number;
}

}  // namespace

size_t TiffBytes::Read(uint64_t offset, size_t count, void* to) const {
  if (offset >= size()) return 0;
  if (!parts) return memory.copy(static_cast<char*>(to), count, offset);
  count = std::min<uint64_t>(count, size() - offset);
  parts->Read(offset, count, to);
  return count;
}

std::string TiffBytes::Read(uint64_t offset, size_t count) const {
  std::string bytes(std::min<uint64_t>(count, size() - std::min(offset, size())), '\0');
  Read(offset, bytes.size(), bytes.data());
  return bytes;
}

uint64_t TiffTag::Number(uint64_t index, uint64_t absent) const {
  if (!is_unsigned || index >= count) return absent;
  uint8_t bytes[8];
  const size_t size = value_size;
  return file.Read(offset + index * size, size, bytes) == size ? LoadUnsigned(bytes, size, big_endian)
                                                               : absent;
}

std::string TiffTag::Text() const { return file.Read(offset, std::min<uint64_t>(count * value_size, 256)); }

// Returns 0 if the number is not wholly inside the file.
uint64_t TiffDirectory::NumberInFile(uint64_t offset, size_t size) const {
  return TiffTag{file_, offset, 1, static_cast<int>(size), true, big_endian_}.Number();
}

uint64_t TiffDirectory::NumberInEntries(size_t at, size_t size) const {
  return LoadUnsigned(Data(entries_) + at, size, big_endian_);
}

std::optional<TiffDirectory> TiffDirectory::First(TiffBytes file) {
  constexpr int kBigTiffVersion = 43;
  const std::string order = file.Read(0, 2);
  if (order != "MM" && order != "II") return std::nullopt;
  TiffDirectory header;
  header.file_ = file;
  header.big_endian_ = order == "MM";
  if (header.NumberInFile(2, 2) == kBigTiffVersion) header.word_ = 8;
  return header.At(header.NumberInFile(header.word_, header.word_));
}

std::optional<TiffDirectory> TiffDirectory::At(uint64_t offset) const {
  if (offset == 0 || offset > file_.size() || count_size() > file_.size() - offset) return std::nullopt;
  const uint64_t count = std::min<uint64_t>(NumberInFile(offset, count_size()), UINT16_MAX);
  TiffDirectory directory = *this;
  directory.offset_ = offset;
  directory.entries_ = file_.Read(offset + count_size(), count * entry_size());
  directory.entries_.resize(directory.entries_.size() / entry_size() * entry_size());
  return directory;
}

std::optional<TiffDirectory> TiffDirectory::Next() const { return At(NumberInFile(offset_ + size(), word_)); }

// An entry is a tag, a type, a count, and a word that holds the values if they fit, or else their offset.
TiffTag TiffDirectory::operator[](int tag) const {
  // By type. BYTE, SHORT, LONG, IFD, LONG8 and IFD8 are the unsigned integers.
  constexpr int kSizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
  constexpr uint32_t kUnsigned = 1 << 1 | 1 << 3 | 1 << 4 | 1 << 13 | 1 << 16 | 1 << 18;
  for (size_t at = 0; at < entries_.size(); at += entry_size()) {
    if (NumberInEntries(at, 2) != static_cast<uint64_t>(tag)) continue;
    const uint64_t type = NumberInEntries(at + 2, 2), count = NumberInEntries(at + 4, word_);
    if (type >= std::size(kSizes) || kSizes[type] == 0 || count > file_.size()) break;
    const uint64_t size = count * kSizes[type], word_at = at + 4 + word_;
    const uint64_t offset = size > word_ ? NumberInEntries(word_at, word_) : offset_ + count_size() + word_at;
    if (offset > file_.size() || size > file_.size() - offset) break;
    return {file_, offset, count, kSizes[type], (kUnsigned >> type & 1) != 0, big_endian_};
  }
  return {};
}

}  // namespace tfpicpac
