#include "ops/common/spec.h"

#include <algorithm>
#include <cmath>

#include "ops/common/error.h"

namespace tfpicpac {

Spec Spec::Parse(Bytes json) {
  JsonReader reader(json);
  Spec spec;
  spec.Read(reader);
  reader.Finish();
  if (spec.Version() > kSpecVersion) {
    Fail(ErrorKind::kBadArgument,
         "this model or dataset was saved by a newer tfpicpac: its spec has version ", spec.Version(),
         ", and this release reads up to ", kSpecVersion, "; upgrade tfpicpac");
  }
  return spec;
}

int64_t Spec::Version() const {
  const Spec& version = (*this)["version"];
  return version.null() ? 1 : version.Integer(1);
}

void Spec::Ignore(std::initializer_list<Bytes> keys) const {
  for (const Spec& item : items_) {
    if (std::find(keys.begin(), keys.end(), item.key_) != keys.end()) item.MarkAllRead();
  }
}

void Spec::MarkAllRead() const {
  read_ = true;
  for (const Spec& item : items_) item.MarkAllRead();
}

void Spec::RefuseUnreadKeys() const {
  for (const Spec& item : items_) {
    if (kind_ == Kind::kObject && !item.read_ && !item.null()) {
      Fail(ErrorKind::kBadArgument, "nothing reads the option '", item.key_, "'",
           key_.empty() ? "" : Concat(" in '", key_, "'"), "; correct its name or leave it out");
    }
    item.RefuseUnreadKeys();
  }
}

void Spec::Read(JsonReader& reader) {
  const auto add = [&](Bytes key) {
    items_.emplace_back().key_ = key;
    items_.back().Read(reader);
  };
  switch (kind_ = reader.Peek()) {
    case Kind::kNull:
      return reader.Skip();
    case Kind::kBool:
      number_ = reader.Bool();
      return;
    case Kind::kNumber:
      number_ = reader.Number();
      return;
    case Kind::kString:
      string_ = reader.String();
      return;
    case Kind::kArray:
      return reader.Array([&] { add(key_); });
    case Kind::kObject:
      return reader.Object(add);
  }
}

void Spec::Require(Kind kind, const char* description) const {
  if (kind_ != kind) Fail(ErrorKind::kBadArgument, "the option '", key_, "' must be ", description);
}

const Spec& Spec::operator[](Bytes key) const {
  static const Spec absent;
  if (null()) return absent;
  Require(Kind::kObject, "an object");
  const auto found = std::find_if(items_.begin(), items_.end(), [&](const Spec& s) { return s.key_ == key; });
  if (found == items_.end()) return absent;
  found->read_ = true;
  return *found;
}

const Spec& Spec::operator[](int index) const {
  if (index < 0 || static_cast<size_t>(index) >= Items().size()) {
    Fail(ErrorKind::kBadArgument, "the option '", key_, "' must have more than ", index, " items");
  }
  return items_[index];
}

bool Spec::Flag() const {
  if (!null()) Require(Kind::kBool, "true or false");
  return number_ != 0;
}

double Spec::Number() const {
  Require(Kind::kNumber, "a number");
  return number_;
}

int64_t Spec::Integer(int64_t min, int64_t max) const {
  if (Number() != std::floor(number_) || number_ < min || number_ > max) {
    Fail(ErrorKind::kBadArgument, "the option '", key_, "' must be an integer from ", min, " to ", max,
         ", not ", number_);
  }
  return static_cast<int64_t>(number_);
}

const std::string& Spec::String() const {
  Require(Kind::kString, "a string");
  return string_;
}

const std::vector<Spec>& Spec::Items() const {
  if (!null()) Require(Kind::kArray, "a list");
  return items_;
}

int Spec::IndexIn(std::initializer_list<Bytes> names) const {
  const auto found = std::find(names.begin(), names.end(), String());
  if (found == names.end())
    Fail(ErrorKind::kBadArgument, "the option '", key_, "' cannot be '", string_, "'");
  return static_cast<int>(found - names.begin());
}

}  // namespace tfpicpac
