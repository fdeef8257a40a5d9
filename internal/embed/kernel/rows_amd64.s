#include "go_asm.h"
#include "textflag.h"

#include "constants.h"

#define SIGN_OFF(reg) VPCMPEQD reg, reg, reg; VPSRLD $1, reg, reg

// ACROSS combines the lanes of reg, and leaves the result in all of them.
#define ACROSS(OP, reg, spare) \
	VPERM2F128 $1, reg, reg, spare; OP spare, reg, reg; \
	VPSHUFD $0x4E, reg, spare; OP spare, reg, reg; \
	VPSHUFD $0xB1, reg, spare; OP spare, reg, reg

#define EACH(OP) OP(0, Y0); OP(1, Y1); OP(2, Y2); OP(3, Y3); OP(4, Y4); OP(5, Y5); OP(6, Y6); OP(7, Y7)

#define GAIN(i, x) VMOVUPS (32*i)(SI), x; VMULPS (32*i)(BX), x, x
#define BUTTERFLY(a, b) VSUBPS b, a, Y8; VADDPS b, a, a; VMOVAPS Y8, b
#define PEAK(i, x) VANDPS Y10, x, Y8; VMAXPS Y8, Y9, Y9
#define ROUND(i, x) VMULPS Y8, x, x; VCVTPS2DQ x, x

#define PACK(a, b, c, d, offset) \
	VPACKSSDW b, a, a; \
	VPACKSSDW d, c, c; \
	VPACKSSWB c, a, a; \
	VPERMD a, Y13, a; \
	VPXOR Y14, a, a; \
	VMOVDQU a, offset(DI)

TEXT ·quantizeAVX2(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_Data_base+24(FP), SI
	MOVQ src_Stride+48(FP), DX
	MOVQ gain+56(FP), BX
	SIGN_OFF(Y10)
	VBROADCASTSS limits<>+0(SB), Y11
	VBROADCASTSS limits<>+4(SB), Y12

	// Packing works within each half of a register; Y13 puts the order back.
	MOVQ         $0x0703060205010400, AX
	VMOVQ        AX, X13
	VPMOVZXBD    X13, Y13
	MOVQ         $const_zero, AX
	VMOVQ        AX, X14
	VPBROADCASTB X14, Y14

row:
	EACH(GAIN)
	BUTTERFLY(Y0, Y1); BUTTERFLY(Y2, Y3); BUTTERFLY(Y4, Y5); BUTTERFLY(Y6, Y7)
	BUTTERFLY(Y0, Y2); BUTTERFLY(Y1, Y3); BUTTERFLY(Y4, Y6); BUTTERFLY(Y5, Y7)
	BUTTERFLY(Y0, Y4); BUTTERFLY(Y1, Y5); BUTTERFLY(Y2, Y6); BUTTERFLY(Y3, Y7)
	VMOVAPS Y11, Y9
	EACH(PEAK)
	ACROSS(VMAXPS, Y9, Y8)
	VDIVPS  Y9, Y12, Y8
	VDIVSS  X12, X9, X9
	VMOVSS  X9, Group_scale(DI)
	EACH(ROUND)
	PACK(Y0, Y1, Y2, Y3, 0)
	PACK(Y4, Y5, Y6, Y7, 32)
	LEAQ    (SI)(DX*4), SI
	ADDQ    $Group__size, DI
	DECQ    CX
	JNZ     row
	VZEROUPPER
	RET

#define CLEAR(i, x) VXORPS x, x, x
#define MIX(i, first, second) VMOVUPS (32*i)(R12), Y10; VFMADD231PS Y10, Y8, first; VFMADD231PS Y10, Y9, second
#define KEEP(i, first, second) VMOVUPS first, (32*i)(DI); VMOVUPS second, (32*i)(DI)(R8*4)
#define EACH_PAIR(OP) OP(0, Y0, Y4); OP(1, Y1, Y5); OP(2, Y2, Y6); OP(3, Y3, Y7)

// Rows go two at a time. A last odd one is done twice over, with strides of 0.
TEXT ·mixAVX2(SB), NOSPLIT, $0-112
	MOVQ out_Data_base+0(FP), DI
	MOVQ out_Stride+24(FP), R8
	MOVQ a_Data_base+32(FP), SI
	MOVQ a_Stride+56(FP), R9
	MOVQ b_Stride+88(FP), R10
	MOVQ rows+96(FP), CX
	MOVQ depth+104(FP), DX

pair:
	CMPQ CX, $1
	JNE  begin
	XORQ R8, R8
	XORQ R9, R9

begin:
	EACH(CLEAR)
	LEAQ (SI)(R9*4), R11
	MOVQ b_Data_base+64(FP), R12
	XORQ AX, AX

term:
	VBROADCASTSS (SI)(AX*4), Y8
	VBROADCASTSS (R11)(AX*4), Y9
	EACH_PAIR(MIX)
	LEAQ         (R12)(R10*4), R12
	INCQ         AX
	CMPQ         AX, DX
	JLT          term

	EACH_PAIR(KEEP)
	LEAQ (DI)(R8*8), DI
	LEAQ (SI)(R9*8), SI
	SUBQ $2, CX
	JGT  pair
	VZEROUPPER
	RET

// UNTIL_END repeats from label for each 8 values; AX counts them up to CX.
#define UNTIL_END(label) ADDQ $8, AX; CMPQ AX, CX; JLT label; XORQ AX, AX

TEXT ·softmaxAVX2(SB), NOSPLIT, $0-24
	MOVQ    x_base+0(FP), DI
	MOVQ    x_len+8(FP), CX
	VBROADCASTSS exp2<>+0(SB), Y8
	VBROADCASTSS exp2<>+4(SB), Y9
	VBROADCASTSS exp2<>+8(SB), Y10
	VBROADCASTSS exp2<>+12(SB), Y11
	VBROADCASTSS exp2<>+16(SB), Y12
	VBROADCASTSS exp2<>+20(SB), Y13
	XORQ    AX, AX
	VMOVUPS (DI), Y0
	VXORPS  Y1, Y1, Y1

peak:
	VMAXPS (DI)(AX*4), Y0, Y0
	UNTIL_END(peak)
	ACROSS(VMAXPS, Y0, Y2)

power:
	VMOVUPS     (DI)(AX*4), Y2
	VSUBPS      Y0, Y2, Y2
	VMAXPS      Y8, Y2, Y2
	VCVTPS2DQ   Y2, Y3
	VCVTDQ2PS   Y3, Y4
	VSUBPS      Y4, Y2, Y2
	VMOVAPS     Y9, Y4
	VFMADD213PS Y10, Y2, Y4
	VFMADD213PS Y11, Y2, Y4
	VFMADD213PS Y12, Y2, Y4
	VFMADD213PS Y13, Y2, Y4
	VPSLLD      $23, Y3, Y3    // the whole part goes into the exponent
	VPADDD      Y3, Y4, Y4
	VMOVUPS     Y4, (DI)(AX*4)
	VADDPS      Y4, Y1, Y1
	UNTIL_END(power)
	ACROSS(VADDPS, Y1, Y2)
	VBROADCASTSS one<>(SB), Y2
	VDIVPS      Y1, Y2, Y1

share:
	VMULPS  (DI)(AX*4), Y1, Y2
	VMOVUPS Y2, (DI)(AX*4)
	UNTIL_END(share)
	VZEROUPPER
	RET

TEXT ·geluAVX2(SB), NOSPLIT, $0-24
	MOVQ   x_base+0(FP), DI
	MOVQ   x_len+8(FP), CX
	VXORPS Y4, Y4, Y4
	SIGN_OFF(Y5)
	VBROADCASTSS gelu<>+0(SB), Y6
	VBROADCASTSS gelu<>+4(SB), Y7
	VBROADCASTSS gelu<>+8(SB), Y8
	VBROADCASTSS gelu<>+12(SB), Y9
	VBROADCASTSS gelu<>+16(SB), Y10
	VBROADCASTSS gelu<>+20(SB), Y11
	VBROADCASTSS gelu<>+24(SB), Y12
	VBROADCASTSS gelu<>+28(SB), Y13
	XORQ   AX, AX

next:
	VMOVUPS      (DI)(AX*4), Y0
	VANDPS       Y5, Y0, Y1
	VMINPS       Y6, Y1, Y1
	VMOVAPS      Y7, Y2
	VFMADD213PS  Y8, Y1, Y2
	VFMADD213PS  Y9, Y1, Y2
	VFMADD213PS  Y10, Y1, Y2
	VFMADD213PS  Y11, Y1, Y2
	VFMADD213PS  Y12, Y1, Y2
	VFMADD213PS  Y13, Y1, Y2
	VMULPS       Y2, Y2, Y2
	VMULPS       Y2, Y2, Y2
	VMAXPS       Y4, Y0, Y0
	VFNMADD231PS Y2, Y1, Y0
	VMOVUPS      Y0, (DI)(AX*4)
	UNTIL_END(next)
	VZEROUPPER
	RET

TEXT ·normAVX2(SB), NOSPLIT, $0-100
	MOVQ         x_base+0(FP), DI
	MOVQ         x_len+8(FP), CX
	MOVQ         bias_base+24(FP), SI
	MOVQ         gain_base+48(FP), BX
	MOVQ         shift_base+72(FP), DX
	VXORPS       Y0, Y0, Y0
	VXORPS       Y1, Y1, Y1
	VCVTSI2SSQ   CX, X0, X3
	VBROADCASTSS X3, Y3
	XORQ         AX, AX

sum:
	VMOVUPS (DI)(AX*4), Y2
	VADDPS  (SI)(AX*4), Y2, Y2
	VMOVUPS Y2, (DI)(AX*4)
	VADDPS  Y2, Y0, Y0
	UNTIL_END(sum)
	ACROSS(VADDPS, Y0, Y2)
	VDIVPS  Y3, Y0, Y0         // mean

squares:
	VSUBPS      (DI)(AX*4), Y0, Y2
	VFMADD231PS Y2, Y2, Y1
	UNTIL_END(squares)
	ACROSS(VADDPS, Y1, Y2)
	VDIVPS      Y3, Y1, Y1
	VADDSS      epsilon+96(FP), X1, X1
	VSQRTSS     X1, X1, X1
	VBROADCASTSS one<>(SB), Y2
	VDIVSS      X1, X2, X1
	VBROADCASTSS X1, Y1

apply:
	VMOVUPS     (DI)(AX*4), Y2
	VSUBPS      Y0, Y2, Y2
	VMULPS      (BX)(AX*4), Y1, Y3
	VFMADD213PS (DX)(AX*4), Y3, Y2
	VMOVUPS     Y2, (DI)(AX*4)
	UNTIL_END(apply)
	VZEROUPPER
	RET

TEXT ·dotsAVX2(SB), NOSPLIT, $0-80
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R8
	MOVQ query_base+24(FP), BX
	MOVQ query_len+32(FP), CX
	MOVQ vectors_base+48(FP), SI
	MOVQ stride+72(FP), DX

vector:
	VPXOR Y0, Y0, Y0
	XORQ  AX, AX

strip:
	PREFETCHT0 2048(SI)(AX*1)
	VPMOVSXBW  (SI)(AX*1), Y1
	VPMOVSXBW  16(SI)(AX*1), Y2
	VPMADDWD   (BX)(AX*2), Y1, Y1
	VPMADDWD   32(BX)(AX*2), Y2, Y2
	VPADDD     Y2, Y1, Y1
	VPADDD     Y1, Y0, Y0
	ADDQ       $const_Strip, AX
	CMPQ       AX, CX
	JLT        strip

	ACROSS(VPADDD, Y0, Y1)
	VCVTDQ2PS X0, X0
	VMOVSS    X0, (DI)
	ADDQ      $4, DI
	ADDQ      DX, SI
	DECQ      R8
	JNZ       vector
	VZEROUPPER
	RET
