#include "go_asm.h"
#include "textflag.h"

#include "neon_arm64.h"

// Both versions of Set.Multiply keep one row's sums in V0 to V15, and use:
//   R0, R1  the row of out, and its stride
//   R2, R3  the group, and how many are left
//   R4, R5  the block, and the next weights in it
//   R6, R7  the next inputs, and the end of them
// ARM multiplies signed bytes, so the inputs' zero is taken off again, and
// Block.start is not needed.

#define BEGIN_ROW \
	CLEAR4(V0, V1, V2, V3); CLEAR4(V4, V5, V6, V7); \
	CLEAR4(V8, V9, V10, V11); CLEAR4(V12, V13, V14, V15); \
	MOVD R4, R5; \
	MOVD R2, R6; \
	ADD $const_Width, R2, R7

#define NEXT_WEIGHTS VLD1.P 64(R5), [V20.B16, V21.B16, V22.B16, V23.B16]

// STEP is one quad of V16 against all columns.
#define STEP(DOT, quad) \
	NEXT_WEIGHTS; DOT(quad, 20, 0); DOT(quad, 21, 1); DOT(quad, 22, 2); DOT(quad, 23, 3); \
	NEXT_WEIGHTS; DOT(quad, 20, 4); DOT(quad, 21, 5); DOT(quad, 22, 6); DOT(quad, 23, 7); \
	NEXT_WEIGHTS; DOT(quad, 20, 8); DOT(quad, 21, 9); DOT(quad, 22, 10); DOT(quad, 23, 11); \
	NEXT_WEIGHTS; DOT(quad, 20, 12); DOT(quad, 21, 13); DOT(quad, 22, 14); DOT(quad, 23, 15)

#define NEXT_INPUTS \
	VLD1.P 16(R6), [V16.B16]; \
	VEOR V31.B16, V16.B16, V16.B16; \
	CMP R7, R6

#define ADD_SCALED(sum, i) SCVTF4(sum+i, sum+i); FMUL4(20+i, sum+i, sum+i); FMLA4(16, sum+i, 24+i)

// The block's scales follow its weights, so R5 has reached them.
#define FINISH(sum) \
	NEXT_WEIGHTS; \
	VLD1 (R6), [V24.S4, V25.S4, V26.S4, V27.S4]; \
	ADD_SCALED(sum, 0); ADD_SCALED(sum, 1); ADD_SCALED(sum, 2); ADD_SCALED(sum, 3); \
	VST1.P [V24.S4, V25.S4, V26.S4, V27.S4], 64(R6)

#define END_ROW \
	FMOVS Group_scale(R2), F16; \
	DUP4(16, 0, 16); \
	MOVD R0, R6; \
	EACH_FOUR(FINISH); \
	ADD R1<<2, R0; \
	ADD $Group__size, R2; \
	SUBS $1, R3

#define WITH_SDOT(quad, weights, sum) SDOT(16, quad, weights, sum)

TEXT ·multiplyDot(SB), NOSPLIT, $0-64
	MOVD  out_Data_base+0(FP), R0
	MOVD  out_Stride+24(FP), R1
	MOVD  in_base+32(FP), R2
	MOVD  in_len+40(FP), R3
	MOVD  weights+56(FP), R4
	VMOVI $const_zero, V31.B16

row:
	BEGIN_ROW

inputs:
	NEXT_INPUTS
	STEP(WITH_SDOT, 0)
	STEP(WITH_SDOT, 1)
	STEP(WITH_SDOT, 2)
	STEP(WITH_SDOT, 3)
	BNE inputs
	END_ROW
	BNE row
	RET

// V17 has the quad in every lane. Two products always fit in 16 bits.
#define WIDENING(unused, weights, sum) \
	SMULL8(17, weights, 18); \
	SMULL28(17, weights, 19); \
	ADDP8(19, 18, 18); \
	SADALP4(18, sum)

TEXT ·multiplyNEON(SB), NOSPLIT, $0-64
	MOVD  out_Data_base+0(FP), R0
	MOVD  out_Stride+24(FP), R1
	MOVD  in_base+32(FP), R2
	MOVD  in_len+40(FP), R3
	MOVD  weights+56(FP), R4
	VMOVI $const_zero, V31.B16

row:
	BEGIN_ROW

inputs:
	NEXT_INPUTS
	DUP4(16, 0, 17); STEP(WIDENING, 0)
	DUP4(16, 1, 17); STEP(WIDENING, 1)
	DUP4(16, 2, 17); STEP(WIDENING, 2)
	DUP4(16, 3, 17); STEP(WIDENING, 3)
	BNE inputs
	END_ROW
	BNE row
	RET
