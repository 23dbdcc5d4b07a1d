// Laying one image over another.
#pragma once

#include "ops/transforms/plan.h"

namespace tfpicpac {

// `partner` is the paste's plan, rendered. Throws if its values are not of the canvas's kind.
void Overlay(Canvas& canvas, Canvas partner, const Paste& paste);

}  // namespace tfpicpac
