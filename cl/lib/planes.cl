// Exact totals by key. Integer additions commute, so their order leaves no trace.
//
// Each plane has a 64-bit bin for every code. Those from FIRST_DIGIT on are the digits of the sum,
// of which each counts in 2^DIGIT_BITS times the unit of the one before, and may be of either sign.
// One more word after the planes tells that some key had no code.
#pragma requires DIGITS, DIGIT_BITS
#pragma constant FIRST_DIGIT 4

// ROW_COUNTS holds those if they are wanted. Otherwise it marks the keys whose other bins may all
// be zero.
enum { ROW_COUNTS, NAN_COUNTS, INFINITIES_ABOVE, INFINITIES_BELOW };

#define PLANES (FIRST_DIGIT + DIGITS)
