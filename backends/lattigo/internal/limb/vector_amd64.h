// Exact modular arithmetic on float64 integers, for a prime q below 2^50.

#define Q Y15
#define QINV Y14

#define CONSTANTS(c) \
	VBROADCASTSD floatConstants_q(c), Q; \
	VBROADCASTSD floatConstants_inverse(c), QINV

// x -= q * round(x/q), which leaves |x| <= q/2 for any |x| < 2^53.
#define REDUCE(x, t) \
	VMULPD       QINV, x, t; \
	VROUNDPD     $8, t, t; \
	VFNMADD231PD Q, t, x

// x *= w modulo q. The rounded product h and its error x*w - h are both integers.
// For |w| <= q/2 and |x| <= B*q the result is within (1/2 + 3B/16) * q.
#define MULMOD(x, w, h, t) \
	VMULPD       w, x, h; \
	VMULPD       QINV, h, t; \
	VFMSUB132PD  w, h, x; \
	VROUNDPD     $8, t, t; \
	VFNMADD231PD Q, t, h; \
	VADDPD       h, x, x
