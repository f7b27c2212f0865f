// Exact totals by key. Integer additions commute, so their order leaves no trace.
//
// Each plane has a 64-bit bin for every code. Those from FIRST_DIGIT on are the digits of the sum
// of the positive values, and then of the negative ones' magnitudes. Each digit counts in
// 2^DIGIT_BITS times the unit of the one before. Every value adds to some bin, so no key vanishes.
// One more word after the planes tells that some key had no code.
#pragma requires DIGITS, DIGIT_BITS
#pragma constant FIRST_DIGIT 5

// ROW_COUNTS is kept only if it is wanted.
enum { ROW_COUNTS, ZERO_COUNTS, NAN_COUNTS, INFINITIES_ABOVE, INFINITIES_BELOW };

#define PLANES (FIRST_DIGIT + 2 * DIGITS)
