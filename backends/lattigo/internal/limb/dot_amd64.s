#include "go_asm.h"
#include "textflag.h"
#include "vector_amd64.h"

// A sum of products is held in two parts. The high part (Y0..Y3) starts at a large
// bias, so adding a product rounds it at a fixed place; the low part (Y4..Y7)
// gathers exactly what those roundings drop.
#define BIAS Y13

#define START \
	VMOVAPD BIAS, Y0; \
	VMOVAPD BIAS, Y1; \
	VMOVAPD BIAS, Y2; \
	VMOVAPD BIAS, Y3; \
	VXORPD  Y4, Y4, Y4; \
	VXORPD  Y5, Y5, Y5; \
	VXORPD  Y6, Y6, Y6; \
	VXORPD  Y7, Y7, Y7

#define MAC(from, y, high, low) \
	VMOVUPD     from, Y8; \
	VMOVAPD     high, Y9; \
	VFMADD231PD Y8, y, high; \
	VSUBPD      high, Y9, Y9; \
	VFMADD231PD Y8, y, Y9; \
	VADDPD      Y9, low, low

// FINISH leaves the four reduced sums in Y0..Y3.
#define FINISH \
	VSUBPD BIAS, Y0, Y0; \
	VSUBPD BIAS, Y1, Y1; \
	VSUBPD BIAS, Y2, Y2; \
	VSUBPD BIAS, Y3, Y3; \
	REDUCE4(Y0, Y1, Y2, Y3); \
	VADDPD Y4, Y0, Y0; \
	VADDPD Y5, Y1, Y1; \
	VADDPD Y6, Y2, Y2; \
	VADDPD Y7, Y3, Y3; \
	REDUCE4(Y0, Y1, Y2, Y3)

// func dot(out *uint64, n int, terms *product, count int, c *floatConstants, accumulate bool)
TEXT ·dot(SB), NOSPLIT, $0-41
	MOVQ         out+0(FP), DI
	MOVQ         n+8(FP), CX
	MOVQ         c+32(FP), AX
	CONSTANTS(AX)
	VBROADCASTSD floatConstants_bias(AX), BIAS
	SHLQ         $3, CX
	XORQ         AX, AX

words:
	MOVQ    terms+16(FP), BX
	MOVQ    count+24(FP), DX
	START
	CMPB    accumulate+40(FP), $0
	JEQ     term
	VMOVUPD (DI)(AX*1), Y4
	VMOVUPD 32(DI)(AX*1), Y5
	VMOVUPD 64(DI)(AX*1), Y6
	VMOVUPD 96(DI)(AX*1), Y7

term:
	MOVQ    product_x(BX), SI
	MOVQ    product_mask(BX), R8
	ANDQ    AX, R8
	ADDQ    product_y(BX), R8
	PREFETCHT0 512(R8)
	PREFETCHT0 576(R8)
	VMOVUPD (R8), Y10
	MAC((SI)(AX*1), Y10, Y0, Y4)
	VMOVUPD 32(R8), Y10
	MAC(32(SI)(AX*1), Y10, Y1, Y5)
	VMOVUPD 64(R8), Y10
	MAC(64(SI)(AX*1), Y10, Y2, Y6)
	VMOVUPD 96(R8), Y10
	MAC(96(SI)(AX*1), Y10, Y3, Y7)
	ADDQ    $product__size, BX
	DECQ    DX
	JNZ     term

	FINISH
	VMOVUPD Y0, (DI)(AX*1)
	VMOVUPD Y1, 32(DI)(AX*1)
	VMOVUPD Y2, 64(DI)(AX*1)
	VMOVUPD Y3, 96(DI)(AX*1)
	ADDQ $128, AX
	CMPQ AX, CX
	JB   words
	VZEROUPPER
	RET

// func weigh(w *weighing, fromColumn, toColumn int, c *floatConstants)
TEXT ·weigh(SB), NOSPLIT, $0-32
	MOVQ         w+0(FP), R12
	MOVQ         fromColumn+8(FP), CX
	MOVQ         c+24(FP), AX
	CONSTANTS(AX)
	VBROADCASTSD floatConstants_bias(AX), BIAS
	MOVQ         weighing_out(R12), R10
	MOVQ         (weighing_out+8)(R12), R11

column:
	MOVQ    CX, AX
	SHLQ    $6, AX
	MOVQ    CX, R8
	ANDQ    weighing_columnMask(R12), R8
	IMULQ   weighing_stride(R12), R8
	ADDQ    weighing_weights(R12), R8
	MOVQ    weighing_in(R12), BX
	MOVQ    weighing_terms(R12), DX
	START
	CMPB    weighing_accumulate(R12), $0
	JEQ     term
	VMOVUPD (R10)(AX*1), Y4
	VMOVUPD 32(R10)(AX*1), Y5
	VMOVUPD (R11)(AX*1), Y6
	VMOVUPD 32(R11)(AX*1), Y7

term:
	MOVQ       (BX), SI
	MOVQ       8(BX), DI
	PREFETCHT0 1024(R8)
	VMOVDDUP   (R8), Y10
	VMOVDDUP   8(R8), Y11
	MAC((SI)(AX*1), Y10, Y0, Y4)
	MAC(32(SI)(AX*1), Y11, Y1, Y5)
	MAC((DI)(AX*1), Y10, Y2, Y6)
	MAC(32(DI)(AX*1), Y11, Y3, Y7)
	ADDQ       $16, BX
	ADDQ       $32, R8
	DECQ       DX
	JNZ        term

	FINISH
	VMOVUPD Y0, (R10)(AX*1)
	VMOVUPD Y1, 32(R10)(AX*1)
	VMOVUPD Y2, (R11)(AX*1)
	VMOVUPD Y3, 32(R11)(AX*1)
	INCQ CX
	CMPQ CX, toColumn+16(FP)
	JB   column
	VZEROUPPER
	RET

// func roundedSum(out *uint64, n int, terms *fraction, count int)
TEXT ·roundedSum(SB), NOSPLIT, $0-32
	MOVQ out+0(FP), DI
	MOVQ n+8(FP), CX
	SHLQ $3, CX
	XORQ AX, AX

words:
	MOVQ   terms+16(FP), BX
	MOVQ   count+24(FP), DX
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1

term:
	MOVQ         fraction_numerators(BX), SI
	VBROADCASTSD fraction_inverse(BX), Y2
	VFMADD231PD  (SI)(AX*1), Y2, Y0
	VFMADD231PD  32(SI)(AX*1), Y2, Y1
	ADDQ         $fraction__size, BX
	DECQ         DX
	JNZ          term

	VROUNDPD $8, Y0, Y0
	VROUNDPD $8, Y1, Y1
	VMOVUPD  Y0, (DI)(AX*1)
	VMOVUPD  Y1, 32(DI)(AX*1)
	ADDQ     $64, AX
	CMPQ     AX, CX
	JB       words
	VZEROUPPER
	RET
