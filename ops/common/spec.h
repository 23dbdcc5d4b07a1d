// Options that Python has validated and written as JSON. A missing key or a wrong type throws
// Error(kBadArgument), and so does a key that nobody reads. Reading marks a key, so a spec is for one thread.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "ops/common/json_reader.h"

namespace tfpicpac {

// Specs live in saved models. Raise this when one may hold something that earlier releases would misread.
// Version 1 has no key "version", and may have keys that nobody reads.
constexpr int kSpecVersion = 2;

class Spec {
 public:
  // Refuses a spec from a newer release.
  static Spec Parse(Bytes json);

  // Returns `make(spec)`, which must read or ignore every key whose value is not null.
  template <typename Make>
  static auto Build(Bytes json, Make make) {
    const Spec spec = Parse(json);
    auto made = make(spec);
    if (spec.Version() > 1) spec.RefuseUnreadKeys();
    return made;
  }

  // Accepts these keys, with all that they hold, where only some uses of the spec read them.
  void Ignore(std::initializer_list<Bytes> keys) const;

  // An absent key reads as null, so that options can be added without breaking saved models.
  const Spec& operator[](Bytes key) const;
  const Spec& operator[](int index) const;

  bool null() const { return kind_ == Kind::kNull; }
  bool is_string() const { return kind_ == Kind::kString; }
  bool is_list() const { return kind_ == Kind::kArray; }
  // False if null.
  bool Flag() const;
  double Number() const;
  int64_t Integer(int64_t min = 0, int64_t max = INT32_MAX) const;
  const std::string& String() const;
  // Empty if null.
  const std::vector<Spec>& Items() const;
  template <typename T>
  std::vector<T> Numbers() const {
    std::vector<T> values;
    for (const Spec& item : Items()) values.push_back(static_cast<T>(item.Number()));
    return values;
  }
  template <typename T = int>
  std::vector<T> Integers(int64_t min = 0, int64_t max = INT32_MAX) const {
    std::vector<T> values;
    for (const Spec& item : Items()) values.push_back(static_cast<T>(item.Integer(min, max)));
    return values;
  }

  // The enumerator whose place among `names` is this string's.
  template <typename Enum>
  Enum Choice(std::initializer_list<Bytes> names) const {
    return static_cast<Enum>(IndexIn(names));
  }

 private:
  using Kind = JsonReader::Kind;

  void Read(JsonReader& reader);
  int64_t Version() const;
  void MarkAllRead() const;
  void RefuseUnreadKeys() const;
  void Require(Kind kind, const char* description) const;
  int IndexIn(std::initializer_list<Bytes> names) const;

  Kind kind_ = Kind::kNull;
  mutable bool read_ = false;
  double number_ = 0;
  std::string key_, string_;
  std::vector<Spec> items_;
};

}  // namespace tfpicpac
