#include "go_asm.h"
#include "textflag.h"

#include "constants.h"
#include "neon_arm64.h"

#define SUM_ACROSS(reg) FADDP4(reg, reg, reg); FADDP4(reg, reg, reg)

#define GAIN(x) \
	VLD1.P 64(R5), [V16.S4, V17.S4, V18.S4, V19.S4]; \
	VLD1.P 64(R6), [V20.S4, V21.S4, V22.S4, V23.S4]; \
	FMUL4(20, 16, x); FMUL4(21, 17, x+1); FMUL4(22, 18, x+2); FMUL4(23, 19, x+3)

// Two registers make the eight lanes that spread works on.
#define HALF_BUTTERFLY(a, b) FSUB4(b, a, 16); FADD4(b, a, a); COPY(16, b)
#define BUTTERFLY(a, b) HALF_BUTTERFLY(2*a, 2*b); HALF_BUTTERFLY(2*a+1, 2*b+1)

#define PEAK(x) \
	FABS4(x, 16); FABS4(x+1, 17); FABS4(x+2, 18); FABS4(x+3, 19); \
	FMAX4(17, 16, 16); FMAX4(19, 18, 18); FMAX4(18, 16, 16); FMAX4(16, 24, 24)

#define ROUND(x, d) FMUL4(25, x, d); FCVTNS4(d, d)

#define PACK(x) \
	ROUND(x, 16); ROUND(x+1, 17); ROUND(x+2, 18); ROUND(x+3, 19); \
	VUZP1 V17.H8, V16.H8, V16.H8; \
	VUZP1 V19.H8, V18.H8, V18.H8; \
	VUZP1 V18.B16, V16.B16, V16.B16; \
	VEOR V31.B16, V16.B16, V16.B16; \
	VST1.P [V16.B16], 16(R5)

TEXT ·quantizeNEON(SB), NOSPLIT, $0-64
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R1
	MOVD  src_Data_base+24(FP), R2
	MOVD  src_Stride+48(FP), R3
	MOVD  gain+56(FP), R4
	MOVD  $limits<>(SB), R5
	VLD2R (R5), [V29.S4, V30.S4]
	VMOVI $const_zero, V31.B16

row:
	MOVD  R2, R5
	MOVD  R4, R6
	EACH_FOUR(GAIN)
	BUTTERFLY(0, 1); BUTTERFLY(2, 3); BUTTERFLY(4, 5); BUTTERFLY(6, 7)
	BUTTERFLY(0, 2); BUTTERFLY(1, 3); BUTTERFLY(4, 6); BUTTERFLY(5, 7)
	BUTTERFLY(0, 4); BUTTERFLY(1, 5); BUTTERFLY(2, 6); BUTTERFLY(3, 7)
	COPY(29, 24)
	EACH_FOUR(PEAK)
	FMAXV4(24, 24)
	FDIVS F24, F30, F25
	DUP4(25, 0, 25)
	FDIVS F30, F24, F24
	FMOVS F24, Group_scale(R0)
	MOVD  R0, R5
	EACH_FOUR(PACK)
	ADD   R3<<2, R2
	ADD   $Group__size, R0
	SUBS  $1, R1
	BNE   row
	RET

#define MIX(i) FMLA4(24, 16+i, i); FMLA4(25, 16+i, 8+i)

// Rows go two at a time. A last odd one is done twice over, with strides of 0.
TEXT ·mixNEON(SB), NOSPLIT, $0-112
	MOVD out_Data_base+0(FP), R0
	MOVD out_Stride+24(FP), R1
	MOVD a_Data_base+32(FP), R2
	MOVD a_Stride+56(FP), R3
	MOVD b_Stride+88(FP), R4
	MOVD rows+96(FP), R5

pair:
	CMP  $1, R5
	CSEL EQ, ZR, R1, R1
	CSEL EQ, ZR, R3, R3
	CLEAR4(V0, V1, V2, V3); CLEAR4(V4, V5, V6, V7)
	CLEAR4(V8, V9, V10, V11); CLEAR4(V12, V13, V14, V15)
	MOVD R2, R6
	ADD  R3<<2, R2, R7
	MOVD b_Data_base+64(FP), R8
	MOVD depth+104(FP), R9

term:
	VLD1R.P 4(R6), [V24.S4]
	VLD1R.P 4(R7), [V25.S4]
	ADD     $64, R8, R10
	VLD1    (R8), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD1    (R10), [V20.S4, V21.S4, V22.S4, V23.S4]
	MIX(0); MIX(1); MIX(2); MIX(3); MIX(4); MIX(5); MIX(6); MIX(7)
	ADD     R4<<2, R8
	SUBS    $1, R9
	BNE     term

	MOVD   R0, R6
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R6)
	VST1   [V4.S4, V5.S4, V6.S4, V7.S4], (R6)
	ADD    R1<<2, R0, R6
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], 64(R6)
	VST1   [V12.S4, V13.S4, V14.S4, V15.S4], (R6)
	ADD    R1<<3, R0
	ADD    R3<<3, R2
	SUBS   $2, R5
	BGT    pair
	RET

// UNTIL_END repeats from label until R2, which starts at R0, reaches R1.
#define BEGIN ADD R1<<2, R0, R1; MOVD R0, R2
#define UNTIL_END(label) CMP R1, R2; BNE label; MOVD R0, R2

// HORNER sets d to the coefficient plus x times previous.
#define HORNER(coefficient, x, previous, d) COPY(coefficient, d); FMLA4(x, previous, d)

TEXT ·softmaxNEON(SB), NOSPLIT, $0-24
	MOVD    x_base+0(FP), R0
	MOVD    x_len+8(FP), R1
	BEGIN
	MOVD    $exp2<>(SB), R3
	VLD4R.P 16(R3), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD2R   (R3), [V20.S4, V21.S4]
	VLD1    (R0), [V0.S4]
	VMOVI   $0, V1.B16

peak:
	VLD1.P 16(R2), [V2.S4]
	FMAX4(2, 0, 0)
	UNTIL_END(peak)
	FMAXV4(0, 0)
	DUP4(0, 0, 0)

power:
	VLD1   (R2), [V2.S4]
	FSUB4(0, 2, 2)
	FMAX4(16, 2, 2)
	FCVTNS4(2, 3)
	SCVTF4(3, 4)
	FSUB4(4, 2, 2)
	HORNER(18, 2, 17, 4)
	HORNER(19, 2, 4, 5)
	HORNER(20, 2, 5, 4)
	HORNER(21, 2, 4, 5)
	VSHL   $23, V3.S4, V3.S4   // the whole part goes into the exponent
	VADD   V3.S4, V5.S4, V5.S4
	VST1.P [V5.S4], 16(R2)
	FADD4(5, 1, 1)
	UNTIL_END(power)
	SUM_ACROSS(1)
	FMOVS  one<>(SB), F2
	FDIVS  F1, F2, F1
	DUP4(1, 0, 1)

share:
	VLD1   (R2), [V2.S4]
	FMUL4(1, 2, 2)
	VST1.P [V2.S4], 16(R2)
	UNTIL_END(share)
	RET

TEXT ·geluNEON(SB), NOSPLIT, $0-24
	MOVD    x_base+0(FP), R0
	MOVD    x_len+8(FP), R1
	BEGIN
	MOVD    $gelu<>(SB), R3
	VLD4R.P 16(R3), [V16.S4, V17.S4, V18.S4, V19.S4]
	VLD4R   (R3), [V20.S4, V21.S4, V22.S4, V23.S4]
	VMOVI   $0, V24.B16

next:
	VLD1   (R2), [V0.S4]
	FABS4(0, 1)
	FMIN4(16, 1, 1)
	HORNER(18, 1, 17, 2)
	HORNER(19, 1, 2, 3)
	HORNER(20, 1, 3, 2)
	HORNER(21, 1, 2, 3)
	HORNER(22, 1, 3, 2)
	HORNER(23, 1, 2, 3)
	FMUL4(3, 3, 3)
	FMUL4(3, 3, 3)
	FMAX4(24, 0, 0)
	FMLS4(3, 1, 0)
	VST1.P [V0.S4], 16(R2)
	UNTIL_END(next)
	RET

TEXT ·normNEON(SB), NOSPLIT, $0-100
	MOVD   x_base+0(FP), R0
	MOVD   x_len+8(FP), R1
	MOVD   bias_base+24(FP), R3
	MOVD   gain_base+48(FP), R4
	MOVD   shift_base+72(FP), R5
	FMOVS  epsilon+96(FP), F7
	SCVTFS R1, F6
	BEGIN
	VMOVI  $0, V0.B16
	VMOVI  $0, V1.B16

sum:
	VLD1   (R2), [V2.S4]
	VLD1.P 16(R3), [V3.S4]
	FADD4(3, 2, 2)
	VST1.P [V2.S4], 16(R2)
	FADD4(2, 0, 0)
	UNTIL_END(sum)
	SUM_ACROSS(0)
	FDIVS  F6, F0, F0
	DUP4(0, 0, 0)          // mean

squares:
	VLD1.P 16(R2), [V2.S4]
	FSUB4(0, 2, 2)
	FMLA4(2, 2, 1)
	UNTIL_END(squares)
	SUM_ACROSS(1)
	FDIVS  F6, F1, F1
	FADDS  F7, F1, F1
	FSQRTS F1, F1
	FMOVS  one<>(SB), F2
	FDIVS  F1, F2, F1
	DUP4(1, 0, 1)

apply:
	VLD1   (R2), [V2.S4]
	VLD1.P 16(R4), [V3.S4]
	VLD1.P 16(R5), [V4.S4]
	FSUB4(0, 2, 2)
	FMUL4(1, 3, 3)
	FMLA4(3, 2, 4)
	VST1.P [V4.S4], 16(R2)
	UNTIL_END(apply)
	RET

#define DOT(i) SMLAL4(16+i, 20+i, 2*i); SMLAL24(16+i, 20+i, 2*i+1)

TEXT ·dotsNEON(SB), NOSPLIT, $0-80
	MOVD out_base+0(FP), R0
	MOVD out_len+8(FP), R1
	MOVD vectors_base+48(FP), R2
	MOVD stride+72(FP), R3

vector:
	CLEAR4(V0, V1, V2, V3); CLEAR4(V4, V5, V6, V7)
	MOVD query_base+24(FP), R4
	MOVD query_len+32(FP), R5
	MOVD R2, R6

strip:
	VLD1.P 64(R4), [V16.H8, V17.H8, V18.H8, V19.H8]
	VLD1.P 32(R6), [V24.B16, V25.B16]
	SXTL(24, 20); SXTL2(24, 21); SXTL(25, 22); SXTL2(25, 23)
	DOT(0); DOT(1); DOT(2); DOT(3)
	SUBS   $const_Strip, R5
	BGT    strip

	VADD    V1.S4, V0.S4, V0.S4
	VADD    V3.S4, V2.S4, V2.S4
	VADD    V5.S4, V4.S4, V4.S4
	VADD    V7.S4, V6.S4, V6.S4
	VADD    V2.S4, V0.S4, V0.S4
	VADD    V6.S4, V4.S4, V4.S4
	VADD    V4.S4, V0.S4, V0.S4
	VADDV   V0.S4, V0
	SCVTF4(0, 0)
	FMOVS.P F0, 4(R0)
	ADD     R3, R2
	SUBS    $1, R1
	BNE     vector
	RET
