// The bad records that this process has skipped.
#pragma once

#include <string>
#include <vector>

#include "ops/engine/source.h"

namespace tfpicpac {

struct Skipped {
  Origin origin;
  std::string reason;
};

// Prints a warning the first time that a record is noted.
void NoteSkipped(const Origin& origin, const std::string& reason);

// By path and record.
std::vector<Skipped> ListSkipped();

}  // namespace tfpicpac
