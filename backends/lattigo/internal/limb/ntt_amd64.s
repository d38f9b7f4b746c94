#include "go_asm.h"
#include "textflag.h"
#include "vector_amd64.h"

// a, b = a+b, a-b
#define MIX(a, b, t) \
	VMOVAPD a, t; \
	VADDPD  b, t, a; \
	VSUBPD  b, t, b

// Two forward stages on Y0..Y3. Reducing Y0 alone holds all words below 3q.
#define FORWARD(w1, w2, w3) \
	MULMOD(Y3, w1, Y4, Y5); \
	MULMOD(Y1, w1, Y6, Y7); \
	REDUCE(Y0, Y8); \
	MIX(Y2, Y3, Y4); \
	MULMOD(Y2, w2, Y4, Y5); \
	MULMOD(Y3, w3, Y6, Y7); \
	MIX(Y0, Y1, Y8); \
	MIX(Y0, Y2, Y4); \
	MIX(Y1, Y3, Y6)

// Two inverse stages on Y0..Y3, short of the products on Y1 and Y3 that end them.
#define INVERSE(w2, w3) \
	MIX(Y0, Y2, Y4); \
	MIX(Y1, Y3, Y6); \
	MULMOD(Y2, w2, Y4, Y5); \
	MULMOD(Y3, w3, Y6, Y7); \
	MIX(Y0, Y1, Y8); \
	MIX(Y2, Y3, Y8)

#define REDUCE4 \
	REDUCE(Y0, Y4); \
	REDUCE(Y1, Y5); \
	REDUCE(Y2, Y6); \
	REDUCE(Y3, Y7)

// Yk gets words k, 4+k, 8+k and 12+k.
#define LOAD_TRANSPOSED(p) \
	VMOVUPD     (p), X4; \
	VMOVUPD     32(p), X5; \
	VMOVUPD     16(p), X6; \
	VMOVUPD     48(p), X7; \
	VINSERTF128 $1, 64(p), Y4, Y4; \
	VINSERTF128 $1, 96(p), Y5, Y5; \
	VINSERTF128 $1, 80(p), Y6, Y6; \
	VINSERTF128 $1, 112(p), Y7, Y7; \
	VUNPCKLPD   Y5, Y4, Y0; \
	VUNPCKHPD   Y5, Y4, Y1; \
	VUNPCKLPD   Y7, Y6, Y2; \
	VUNPCKHPD   Y7, Y6, Y3

#define STORE_TRANSPOSED(p) \
	VUNPCKLPD  Y1, Y0, Y4; \
	VUNPCKHPD  Y1, Y0, Y5; \
	VUNPCKLPD  Y3, Y2, Y6; \
	VUNPCKHPD  Y3, Y2, Y7; \
	VPERM2F128 $0x20, Y6, Y4, Y0; \
	VPERM2F128 $0x20, Y7, Y5, Y1; \
	VPERM2F128 $0x31, Y6, Y4, Y2; \
	VPERM2F128 $0x31, Y7, Y5, Y3; \
	VMOVUPD    Y0, (p); \
	VMOVUPD    Y1, 32(p); \
	VMOVUPD    Y2, 64(p); \
	VMOVUPD    Y3, 96(p)

// The passes at distance d walk AX over a quarter of the bytes, up to CX, with
// DX = 8d, R8 = 24d and R9 = 8d-1.
#define QUARTERS \
	SHLQ $1, CX; \
	SHLQ $3, DX; \
	LEAQ (DX)(DX*2), R8; \
	LEAQ -1(DX), R9; \
	XORQ AX, AX

// R10 gets the offset of the first of four words, and Y9..Y11 their roots from BX.
#define LOCATE \
	MOVQ    AX, R11; \
	ANDQ    R9, R11; \
	MOVQ    AX, R10; \
	SUBQ    R11, R10; \
	LEAQ    (R11)(R10*4), R10; \
	ADDQ    BX, R11; \
	VMOVUPD (R11)(DX*1), Y9; \
	VMOVUPD (R11)(DX*2), Y10; \
	VMOVUPD (R11)(R8*1), Y11

#define LOAD4(base) \
	LEAQ    (base)(R10*1), R11; \
	VMOVUPD (R11), Y0; \
	VMOVUPD (R11)(DX*1), Y1; \
	VMOVUPD (R11)(DX*2), Y2; \
	VMOVUPD (R11)(R8*1), Y3

#define STORE4(base) \
	LEAQ    (base)(R10*1), R11; \
	VMOVUPD Y0, (R11); \
	VMOVUPD Y1, (R11)(DX*1); \
	VMOVUPD Y2, (R11)(DX*2); \
	VMOVUPD Y3, (R11)(R8*1)

// func forwardFirst(out, in *uint64, n int, roots *uint64, c *floatConstants)
TEXT ·forwardFirst(SB), NOSPLIT, $0-40
	MOVQ         out+0(FP), DI
	MOVQ         in+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         roots+24(FP), BX
	MOVQ         c+32(FP), AX
	CONSTANTS(AX)
	VBROADCASTSD 8(BX), Y9
	VBROADCASTSD 16(BX), Y10
	VBROADCASTSD 24(BX), Y11

loop:
	LOAD_TRANSPOSED(SI)
	FORWARD(Y9, Y10, Y11)
	STORE_TRANSPOSED(DI)
	ADDQ $128, SI
	ADDQ $128, DI
	SUBQ $16, CX
	JNZ  loop
	VZEROUPPER
	RET

// func forward4(x *uint64, n, d int, roots *uint64, c *floatConstants, last bool)
TEXT ·forward4(SB), NOSPLIT, $0-41
	MOVQ    x+0(FP), DI
	MOVQ    n+8(FP), CX
	MOVQ    d+16(FP), DX
	MOVQ    roots+24(FP), BX
	MOVQ    c+32(FP), AX
	MOVBQZX last+40(FP), R12
	CONSTANTS(AX)
	QUARTERS

loop:
	LOCATE
	LOAD4(DI)
	FORWARD(Y9, Y10, Y11)
	TESTQ R12, R12
	JZ    store
	REDUCE4

store:
	STORE4(DI)
	ADDQ $32, AX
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

loop:
	VMOVUPD (DI), Y0
	VMOVUPD (DI)(DX*1), Y1
	VMOVUPD (BX)(DX*1), Y9
	MULMOD(Y1, Y9, Y4, Y5)
	MIX(Y0, Y1, Y4)
	REDUCE(Y0, Y4)
	REDUCE(Y1, Y5)
	VMOVUPD Y0, (DI)
	VMOVUPD Y1, (DI)(DX*1)
	ADDQ    $32, DI
	ADDQ    $32, BX
	SUBQ    $8, CX
	JNZ     loop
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

loop:
	VMOVUPD (SI), Y0
	VMOVUPD (SI)(DX*1), Y1
	VMOVUPD (BX)(DX*1), Y9
	MIX(Y0, Y1, Y4)
	MULMOD(Y1, Y9, Y4, Y5)
	VMOVUPD Y0, (DI)
	VMOVUPD Y1, (DI)(DX*1)
	ADDQ    $32, SI
	ADDQ    $32, DI
	ADDQ    $32, BX
	SUBQ    $8, CX
	JNZ     loop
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
	LOCATE
	LOAD4(SI)
	INVERSE(Y10, Y11)
	REDUCE(Y0, Y8)
	MULMOD(Y1, Y9, Y4, Y5)
	MULMOD(Y3, Y9, Y6, Y7)
	REDUCE(Y2, Y8)
	STORE4(DI)
	ADDQ $32, AX
	CMPQ AX, CX
	JB   loop
	VZEROUPPER
	RET

// func inverseLast(x *uint64, n int, roots *uint64, c *floatConstants, factors *[2]float64)
TEXT ·inverseLast(SB), NOSPLIT, $0-40
	MOVQ         x+0(FP), DI
	MOVQ         n+8(FP), CX
	MOVQ         roots+16(FP), BX
	MOVQ         c+24(FP), AX
	MOVQ         factors+32(FP), DX
	CONSTANTS(AX)
	VBROADCASTSD 16(BX), Y10
	VBROADCASTSD 24(BX), Y11
	VBROADCASTSD (DX), Y12
	VBROADCASTSD 8(DX), Y9

loop:
	LOAD_TRANSPOSED(DI)
	INVERSE(Y10, Y11)
	MULMOD(Y0, Y12, Y4, Y5)
	MULMOD(Y1, Y9, Y6, Y7)
	MULMOD(Y2, Y12, Y4, Y5)
	MULMOD(Y3, Y9, Y6, Y7)
	REDUCE4
	STORE_TRANSPOSED(DI)
	ADDQ $128, DI
	SUBQ $16, CX
	JNZ  loop
	VZEROUPPER
	RET
