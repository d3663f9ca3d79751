// Stands in for the CUDA toolkit's header when CUDA source is compiled as C++.
#pragma once

// nvcc makes these available without an #include.
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "kwb_cpu/api.h"
#include "kwb_cpu/atomics.h"
#include "kwb_cpu/bits.h"
#include "kwb_cpu/keywords.h"
#include "kwb_cpu/launch.h"
#include "kwb_cpu/maths.h"
#include "kwb_cpu/sync.h"
#include "kwb_cpu/vectors.h"
