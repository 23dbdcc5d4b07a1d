#include "ops/pixels/look_up.h"

#include "ops/common/vectors.simd.h"

HWY_BEFORE_NAMESPACE();
namespace tfpicpac::HWY_NAMESPACE {
namespace {

// A shuffle looks the lower four bits up in 16 entries, and each higher bit then picks between two halves.
template <int kEntries, typename D>
HWY_INLINE Vec<D> EntriesOf(D d, Vec<D> bytes, const uint8_t* table) {
  if constexpr (kEntries == 16) {
    return TableLookupBytes(LoadDup128(d, table), bytes & Set(d, 15));
  } else {
    constexpr int kHalf = kEntries / 2;
    return IfThenElse(TestBit(bytes, Set(d, kHalf)), EntriesOf<kHalf>(d, bytes, table + kHalf),
                      EntriesOf<kHalf>(d, bytes, table));
  }
}

// Does as many whole vectors as there are, and returns what is left.
template <typename D>
HWY_INLINE uint8_t* LookUpVectors(D d, uint8_t* at, const uint8_t* end, const uint8_t* table) {
  for (; size_t(end - at) >= Lanes(d); at += Lanes(d)) StoreU(EntriesOf<256>(d, LoadU(d, at), table), d, at);
  return at;
}

void LookUpPlane(const Pixels plane, const LevelTable table) {
  for (int y = 0; y < plane.height; ++y) {
    uint8_t *at = plane.Row(y), *const end = at + plane.width;
    if constexpr (kHasWider) at = LookUpVectors(Wide<uint8_t>(), at, end, table.data());
    for (at = LookUpVectors(du8, at, end, table.data()); at < end; ++at) *at = table[*at];
  }
}

}  // namespace
}  // namespace tfpicpac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tfpicpac {

void LookUp(const Pixels& plane, const LevelTable& table) { TFPICPAC_DISPATCH(LookUpPlane)(plane, table); }

}  // namespace tfpicpac
#endif
