// The operations of reductions and scans over `S`.
#pragma once

#define EACH_FOLD(define) define(add) define(min) define(max)
#define NEUTRAL_add ((S)0)
#if IS_REAL(S)
#define NEUTRAL_min ((S)INFINITY)
#define NEUTRAL_max ((S)-INFINITY)
#else
#define NEUTRAL_min ((S)GREATEST(S))
#define NEUTRAL_max ((S)LEAST(S))
#endif
