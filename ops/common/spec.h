// Options that Python has validated and written as JSON. A missing key or a wrong type throws
// Error(kBadArgument).
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "ops/common/json_reader.h"

namespace tfpicpac {

class Spec {
 public:
  static Spec Parse(Bytes json);

  // An absent key reads as null, so that options can be added without breaking saved models.
  const Spec& operator[](Bytes key) const;
  const Spec& operator[](int index) const;

  bool null() const { return kind_ == Kind::kNull; }
  bool is_string() const { return kind_ == Kind::kString; }
  // False if null.
  bool Flag() const;
  double Number() const;
  int64_t Integer(int64_t min = 0, int64_t max = INT32_MAX) const;
  const std::string& String() const;
  // Empty if null.
  const std::vector<Spec>& Items() const;
  std::vector<float> Floats() const;

  // The enumerator whose place among `names` is this string's.
  template <typename Enum>
  Enum Choice(std::initializer_list<Bytes> names) const {
    return static_cast<Enum>(IndexIn(names));
  }

 private:
  using Kind = JsonReader::Kind;

  void Read(JsonReader& reader);
  void Require(Kind kind, const char* description) const;
  int IndexIn(std::initializer_list<Bytes> names) const;

  Kind kind_ = Kind::kNull;
  double number_ = 0;
  std::string key_, string_;
  std::vector<Spec> items_;
};

}  // namespace tfpicpac
