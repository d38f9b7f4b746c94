#include "go_asm.h"
#include "textflag.h"
#include "vector_amd64.h"

// A pass works on two groups of four vectors, Y0..Y3 and Y4..Y7, step by step in
// turn: the chain of one alone is too long to keep the processor busy.

// x *= w modulo q, on four vectors. The rounded product h and its error x*w - h are
// both integers. For |w| <= q/2 and |x| <= B*q the result is within (1/2 + 3B/16) * q.
#define MULMOD4(a, wa, b, wb, c, wc, d, wd) \
	VMULPD       wa, a, Y8; \
	VMULPD       wb, b, Y9; \
	VMULPD       wc, c, Y10; \
	VMULPD       wd, d, Y11; \
	VMULPD       QINV, Y8, Y12; \
	VMULPD       QINV, Y9, Y13; \
	VFMSUB132PD  wa, Y8, a; \
	VFMSUB132PD  wb, Y9, b; \
	VROUNDPD     $8, Y12, Y12; \
	VROUNDPD     $8, Y13, Y13; \
	VFNMADD231PD Q, Y12, Y8; \
	VFNMADD231PD Q, Y13, Y9; \
	VMULPD       QINV, Y10, Y12; \
	VMULPD       QINV, Y11, Y13; \
	VFMSUB132PD  wc, Y10, c; \
	VFMSUB132PD  wd, Y11, d; \
	VROUNDPD     $8, Y12, Y12; \
	VROUNDPD     $8, Y13, Y13; \
	VFNMADD231PD Q, Y12, Y10; \
	VFNMADD231PD Q, Y13, Y11; \
	VADDPD       Y8, a, a; \
	VADDPD       Y9, b, b; \
	VADDPD       Y10, c, c; \
	VADDPD       Y11, d, d

#define REDUCE2(a, b) \
	VMULPD       QINV, a, Y8; \
	VMULPD       QINV, b, Y9; \
	VROUNDPD     $8, Y8, Y8; \
	VROUNDPD     $8, Y9, Y9; \
	VFNMADD231PD Q, Y8, a; \
	VFNMADD231PD Q, Y9, b

// a, b = a+b, a-b
#define MIX(a, b) \
	VSUBPD  b, a, Y8; \
	VADDPD  b, a, a; \
	VMOVAPD Y8, b

// Two forward stages, with roots u for the first group and v for the second.
// Reducing one vector of four holds all words below 3q.
#define FORWARD(u1, u2, u3, v1, v2, v3) \
	MULMOD4(Y3, u1, Y7, v1, Y1, u1, Y5, v1); \
	REDUCE2(Y0, Y4); \
	MIX(Y2, Y3); \
	MIX(Y6, Y7); \
	MULMOD4(Y2, u2, Y3, u3, Y6, v2, Y7, v3); \
	MIX(Y0, Y1); \
	MIX(Y4, Y5); \
	MIX(Y0, Y2); \
	MIX(Y1, Y3); \
	MIX(Y4, Y6); \
	MIX(Y5, Y7)

// Two inverse stages, short of the products on the odd vectors that end them.
#define INVERSE(u2, u3, v2, v3) \
	MIX(Y0, Y2); \
	MIX(Y1, Y3); \
	MIX(Y4, Y6); \
	MIX(Y5, Y7); \
	MULMOD4(Y2, u2, Y3, u3, Y6, v2, Y7, v3); \
	MIX(Y0, Y1); \
	MIX(Y4, Y5); \
	MIX(Y2, Y3); \
	MIX(Y6, Y7)

// Vector k gets words k, 4+k, 8+k and 12+k.
#define LOAD_TRANSPOSED(at, p, a, b, c, d) \
	VMOVUPD     (at+0)(p), X8; \
	VMOVUPD     (at+32)(p), X9; \
	VMOVUPD     (at+16)(p), X10; \
	VMOVUPD     (at+48)(p), X11; \
	VINSERTF128 $1, (at+64)(p), Y8, Y8; \
	VINSERTF128 $1, (at+96)(p), Y9, Y9; \
	VINSERTF128 $1, (at+80)(p), Y10, Y10; \
	VINSERTF128 $1, (at+112)(p), Y11, Y11; \
	VUNPCKLPD   Y9, Y8, a; \
	VUNPCKHPD   Y9, Y8, b; \
	VUNPCKLPD   Y11, Y10, c; \
	VUNPCKHPD   Y11, Y10, d

#define STORE_TRANSPOSED(at, p, a, b, c, d) \
	VUNPCKLPD  b, a, Y8; \
	VUNPCKHPD  b, a, Y9; \
	VUNPCKLPD  d, c, Y10; \
	VUNPCKHPD  d, c, Y11; \
	VPERM2F128 $0x20, Y10, Y8, a; \
	VPERM2F128 $0x20, Y11, Y9, b; \
	VPERM2F128 $0x31, Y10, Y8, c; \
	VPERM2F128 $0x31, Y11, Y9, d; \
	VMOVUPD    a, (at+0)(p); \
	VMOVUPD    b, (at+32)(p); \
	VMOVUPD    c, (at+64)(p); \
	VMOVUPD    d, (at+96)(p)

// SPREAD fills a vector on the stack with one word.
#define SPREAD(from, to) \
	VBROADCASTSD from, Y8; \
	VMOVUPD      Y8, to

// The passes at distance d walk AX over a quarter of the bytes, up to CX, with
// DX = 8d, R8 = 24d and R9 = 8d-1.
#define QUARTERS \
	SHLQ $1, CX; \
	SHLQ $3, DX; \
	LEAQ (DX)(DX*2), R8; \
	LEAQ -1(DX), R9; \
	XORQ AX, AX

// LOCATE gives the next group's offset, and the place in the table BX of its roots.
#define LOCATE(offset, roots) \
	MOVQ AX, roots; \
	ANDQ R9, roots; \
	MOVQ AX, offset; \
	SUBQ roots, offset; \
	LEAQ (roots)(offset*4), offset; \
	ADDQ BX, roots; \
	ADDQ $32, AX

#define LOAD4(base, offset, a, b, c, d) \
	LEAQ    (base)(offset*1), R14; \
	VMOVUPD (R14), a; \
	VMOVUPD (R14)(DX*1), b; \
	VMOVUPD (R14)(DX*2), c; \
	VMOVUPD (R14)(R8*1), d

#define STORE4(base, offset, a, b, c, d) \
	LEAQ    (base)(offset*1), R14; \
	VMOVUPD a, (R14); \
	VMOVUPD b, (R14)(DX*1); \
	VMOVUPD c, (R14)(DX*2); \
	VMOVUPD d, (R14)(R8*1)

// The passes of one stage pair Y0..Y3 with Y4..Y7, half the limb (DX bytes) on.
#define LOAD_HALVES(p) \
	VMOVUPD (p), Y0; \
	VMOVUPD 32(p), Y1; \
	VMOVUPD 64(p), Y2; \
	VMOVUPD 96(p), Y3; \
	VMOVUPD (p)(DX*1), Y4; \
	VMOVUPD 32(p)(DX*1), Y5; \
	VMOVUPD 64(p)(DX*1), Y6; \
	VMOVUPD 96(p)(DX*1), Y7

#define MIX_HALVES \
	MIX(Y0, Y4); \
	MIX(Y1, Y5); \
	MIX(Y2, Y6); \
	MIX(Y3, Y7)

#define STORE_HALVES(p) \
	VMOVUPD Y0, (p); \
	VMOVUPD Y1, 32(p); \
	VMOVUPD Y2, 64(p); \
	VMOVUPD Y3, 96(p); \
	VMOVUPD Y4, (p)(DX*1); \
	VMOVUPD Y5, 32(p)(DX*1); \
	VMOVUPD Y6, 64(p)(DX*1); \
	VMOVUPD Y7, 96(p)(DX*1)

// func forwardFirst(out, in *uint64, n int, roots *uint64, c *floatConstants)
TEXT ·forwardFirst(SB), NOSPLIT, $128-40
	MOVQ out+0(FP), DI
	MOVQ in+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ roots+24(FP), BX
	MOVQ c+32(FP), AX
	CONSTANTS(AX)
	LEAQ 31(SP), R8
	ANDQ $-32, R8
	SPREAD(8(BX), (R8))
	SPREAD(16(BX), 32(R8))
	SPREAD(24(BX), 64(R8))

loop:
	LOAD_TRANSPOSED(0, SI, Y0, Y1, Y2, Y3)
	LOAD_TRANSPOSED(128, SI, Y4, Y5, Y6, Y7)
	FORWARD((R8), 32(R8), 64(R8), (R8), 32(R8), 64(R8))
	STORE_TRANSPOSED(0, DI, Y0, Y1, Y2, Y3)
	STORE_TRANSPOSED(128, DI, Y4, Y5, Y6, Y7)
	ADDQ $256, SI
	ADDQ $256, DI
	SUBQ $32, CX
	JNZ  loop
	VZEROUPPER
	RET

// func forward4(x *uint64, n, d int, roots *uint64, c *floatConstants, last bool)
TEXT ·forward4(SB), NOSPLIT, $0-41
	MOVQ x+0(FP), DI
	MOVQ n+8(FP), CX
	MOVQ d+16(FP), DX
	MOVQ roots+24(FP), BX
	MOVQ c+32(FP), AX
	CONSTANTS(AX)
	QUARTERS

loop:
	LOCATE(R10, R11)
	LOCATE(R12, R13)
	LOAD4(DI, R10, Y0, Y1, Y2, Y3)
	LOAD4(DI, R12, Y4, Y5, Y6, Y7)
	FORWARD((R11)(DX*1), (R11)(DX*2), (R11)(R8*1), (R13)(DX*1), (R13)(DX*2), (R13)(R8*1))
	CMPB last+40(FP), $0
	JEQ  store
	REDUCE4(Y0, Y2, Y1, Y3)
	REDUCE4(Y4, Y6, Y5, Y7)

store:
	STORE4(DI, R10, Y0, Y1, Y2, Y3)
	STORE4(DI, R12, Y4, Y5, Y6, Y7)
	CMPQ AX, CX
	JB   loop
	VZEROUPPER
	RET

// func forward2(x *uint64, n int, roots *uint64, c *floatConstants)
TEXT ·forward2(SB), NOSPLIT, $0-32
	MOVQ x+0(FP), DI
	MOVQ n+8(FP), CX
	MOVQ roots+16(FP), BX
	MOVQ c+24(FP), AX
	CONSTANTS(AX)
	LEAQ (CX*4), DX
	ADDQ DX, BX

loop:
	LOAD_HALVES(DI)
	MULMOD4(Y4, (BX), Y5, 32(BX), Y6, 64(BX), Y7, 96(BX))
	MIX_HALVES
	REDUCE4(Y0, Y4, Y1, Y5)
	REDUCE4(Y2, Y6, Y3, Y7)
	STORE_HALVES(DI)
	ADDQ $128, DI
	ADDQ $128, BX
	SUBQ $32, CX
	JNZ  loop
	VZEROUPPER
	RET

// func inverse2(out, in *uint64, n int, roots *uint64, c *floatConstants)
TEXT ·inverse2(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ in+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ roots+24(FP), BX
	MOVQ c+32(FP), AX
	CONSTANTS(AX)
	LEAQ (CX*4), DX
	ADDQ DX, BX

loop:
	LOAD_HALVES(SI)
	MIX_HALVES
	MULMOD4(Y4, (BX), Y5, 32(BX), Y6, 64(BX), Y7, 96(BX))
	STORE_HALVES(DI)
	ADDQ $128, SI
	ADDQ $128, DI
	ADDQ $128, BX
	SUBQ $32, CX
	JNZ  loop
	VZEROUPPER
	RET

// Words stay below 2q from pass to pass, so a sum of four is below 2^53.
//
// func inverse4(out, in *uint64, n, d int, roots *uint64, c *floatConstants)
TEXT ·inverse4(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ in+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ d+24(FP), DX
	MOVQ roots+32(FP), BX
	MOVQ c+40(FP), AX
	CONSTANTS(AX)
	QUARTERS

loop:
	LOCATE(R10, R11)
	LOCATE(R12, R13)
	LOAD4(SI, R10, Y0, Y1, Y2, Y3)
	LOAD4(SI, R12, Y4, Y5, Y6, Y7)
	INVERSE((R11)(DX*2), (R11)(R8*1), (R13)(DX*2), (R13)(R8*1))
	MULMOD4(Y1, (R11)(DX*1), Y5, (R13)(DX*1), Y3, (R11)(DX*1), Y7, (R13)(DX*1))
	REDUCE4(Y0, Y4, Y2, Y6)
	STORE4(DI, R10, Y0, Y1, Y2, Y3)
	STORE4(DI, R12, Y4, Y5, Y6, Y7)
	CMPQ AX, CX
	JB   loop
	VZEROUPPER
	RET

// func inverseLast(x *uint64, n int, roots *uint64, c *floatConstants, factors *[2]float64)
TEXT ·inverseLast(SB), NOSPLIT, $160-40
	MOVQ x+0(FP), DI
	MOVQ n+8(FP), CX
	MOVQ roots+16(FP), BX
	MOVQ c+24(FP), AX
	MOVQ factors+32(FP), DX
	CONSTANTS(AX)
	LEAQ 31(SP), R8
	ANDQ $-32, R8
	SPREAD((DX), (R8))
	SPREAD(8(DX), 32(R8))
	SPREAD(16(BX), 64(R8))
	SPREAD(24(BX), 96(R8))

loop:
	LOAD_TRANSPOSED(0, DI, Y0, Y1, Y2, Y3)
	LOAD_TRANSPOSED(128, DI, Y4, Y5, Y6, Y7)
	INVERSE(64(R8), 96(R8), 64(R8), 96(R8))
	MULMOD4(Y0, (R8), Y1, 32(R8), Y4, (R8), Y5, 32(R8))
	MULMOD4(Y2, (R8), Y3, 32(R8), Y6, (R8), Y7, 32(R8))
	REDUCE4(Y0, Y1, Y4, Y5)
	REDUCE4(Y2, Y3, Y6, Y7)
	STORE_TRANSPOSED(0, DI, Y0, Y1, Y2, Y3)
	STORE_TRANSPOSED(128, DI, Y4, Y5, Y6, Y7)
	ADDQ $256, DI
	SUBQ $32, CX
	JNZ  loop
	VZEROUPPER
	RET
