// Exact modular arithmetic on float64 integers, for a prime q below 2^50.

#define Q Y15
#define QINV Y14

#define CONSTANTS(c) \
	VBROADCASTSD floatConstants_q(c), Q; \
	VBROADCASTSD floatConstants_inverse(c), QINV

// x -= q * round(x/q) on four vectors, which leaves |x| <= q/2 for any |x| < 2^53.
// It uses Y8..Y11.
#define REDUCE4(a, b, c, d) \
	VMULPD       QINV, a, Y8; \
	VMULPD       QINV, b, Y9; \
	VMULPD       QINV, c, Y10; \
	VMULPD       QINV, d, Y11; \
	VROUNDPD     $8, Y8, Y8; \
	VROUNDPD     $8, Y9, Y9; \
	VROUNDPD     $8, Y10, Y10; \
	VROUNDPD     $8, Y11, Y11; \
	VFNMADD231PD Q, Y8, a; \
	VFNMADD231PD Q, Y9, b; \
	VFNMADD231PD Q, Y10, c; \
	VFNMADD231PD Q, Y11, d
