// The processor's vector instructions, for the few files that name them.
#pragma once

#include "ops/common/simd.h"

#ifdef TFPICPAC_X86
#include <immintrin.h>
#endif
