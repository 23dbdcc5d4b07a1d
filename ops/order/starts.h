// The first steps that are set after their datasets were made, as tp.Resume does. A graph holds only a token,
// and looks its step up in this process. So a copy of the graph can never run with a step that is out of
// date.
#pragma once

#include <cstdint>

namespace tfpicpac {

void SetFirstStep(int64_t token, int64_t step);

// Throws if the token is from another process.
int64_t FirstStep(int64_t token);

}  // namespace tfpicpac
