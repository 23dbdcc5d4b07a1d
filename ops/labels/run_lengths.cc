#include "ops/labels/run_lengths.h"

#include <algorithm>

#include "ops/common/error.h"

namespace tfpicpac {
namespace {

// A number is written five bits to a character, the lowest first, and its last bit is its sign. From the
// fourth on, each is the difference from the count two places back.
constexpr int kFirstCharacter = '0', kBits = 5, kValue = 0x1F, kSign = 0x10, kMore = 0x20;
constexpr int kMaxCharacters = 7;

}  // namespace

RunLengths ParseRuns(Bytes text, Size size) {
  const int64_t pixels = int64_t{size.width} * size.height;
  if (size.width < 1 || size.height < 1 || pixels > UINT32_MAX) {
    Fail(ErrorKind::kBadData, "a run-length mask cannot be ", size.width, "x", size.height, " pixels");
  }
  RunLengths runs{size, {}};
  int64_t total = 0;
  for (size_t at = 0; at < text.size() && total <= pixels;) {
    int64_t count = 0;
    int read = 0, code = kMore;
    for (; code & kMore; ++read) {
      code = at < text.size() && read < kMaxCharacters ? Data(text)[at++] - kFirstCharacter : -1;
      if (code < 0 || code > (kMore | kValue)) Fail(ErrorKind::kBadData, "the run lengths are garbled");
      count |= int64_t{code & kValue} << kBits * read;
    }
    if (code & kSign) count -= int64_t{1} << kBits * read;
    if (runs.counts.size() > 2) count += runs.counts[runs.counts.size() - 2];
    if (count < 0) Fail(ErrorKind::kBadData, "a run length is negative");
    total += count;
    runs.counts.push_back(count);
  }
  if (total != pixels) {
    Fail(ErrorKind::kBadData, "the run lengths do not add up to ", size.width, "x", size.height, " pixels");
  }
  return runs;
}

std::string FormatRuns(const std::vector<uint32_t>& counts) {
  std::string text;
  for (size_t i = 0; i < counts.size(); ++i) {
    int64_t rest = int64_t{counts[i]} - (i > 2 ? counts[i - 2] : 0);
    for (bool more = true; more;) {
      const int code = rest & kValue;
      rest >>= kBits;
      more = rest != (code & kSign ? -1 : 0);
      text += static_cast<char>(kFirstCharacter + (more ? code | kMore : code));
    }
  }
  return text;
}

Pixels ExpandRuns(const RunLengths& runs, Size size, Arena& arena) {
  const Pixels mask = Pixels::Allocate(arena, size.width, size.height, 1, Depth::kU8);
  std::memset(mask.data, 0, mask.stride * size.height);
  // The first of `to` samples whose centre lies at or past the start of source pixel `at`, of `from`.
  const auto first_sample = [](int64_t at, int64_t from, int64_t to) {
    return (2 * at * to + from - 1) / (2 * from);
  };
  const int64_t width = runs.size.width, height = runs.size.height;
  int64_t start = 0;
  for (size_t i = 0; i < runs.counts.size(); start += runs.counts[i++]) {
    if (i % 2 == 0 || runs.counts[i] == 0) continue;
    const int64_t end = start + runs.counts[i];
    const int64_t right = first_sample((end - 1) / height + 1, width, size.width);
    for (int64_t x = first_sample(start / height, width, size.width); x < right; ++x) {
      const int64_t top = (2 * x + 1) * width / (2 * int64_t{size.width}) * height;
      const int64_t bottom = first_sample(std::min(end - top, height), height, size.height);
      for (int64_t y = first_sample(std::max<int64_t>(start - top, 0), height, size.height); y < bottom;
           ++y) {
        mask.Row(y)[x] = 1;
      }
    }
  }
  return mask;
}

}  // namespace tfpicpac
