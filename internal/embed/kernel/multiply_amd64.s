#include "go_asm.h"
#include "textflag.h"

// The three versions of Set.Multiply share these registers:
//   DI, DX  the row of out, and its stride in bytes
//   SI, CX  the group, and how many are left
//   BX      the block
//   R8, R9  what to prefetch from the next block, and the end of that
// A step is one quad of inputs against all 64 columns: 256 bytes of weights.

#define BEGIN \
	SHLQ $2, DX; \
	LEAQ Block__size(BX), R8; \
	LEAQ (2*Block__size-1024)(BX), R9

#define NEXT_ROW \
	ADDQ DX, DI; \
	ADDQ $Group__size, SI; \
	ADDQ $1024, R8; \
	CMPQ R8, R9; \
	CMOVQHI R9, R8; \
	DECQ CX

#define STEPS(OP) \
	OP(0); OP(1); OP(2); OP(3); OP(4); OP(5); OP(6); OP(7); \
	OP(8); OP(9); OP(10); OP(11); OP(12); OP(13); OP(14); OP(15)

// With 256-bit registers, Y0 to Y7 hold the sums of one row.
#define EACH_Y(OP, step) \
	OP(step, 0, Y0); OP(step, 1, Y1); OP(step, 2, Y2); OP(step, 3, Y3); \
	OP(step, 4, Y4); OP(step, 5, Y5); OP(step, 6, Y6); OP(step, 7, Y7)

#define START_Y(unused, i, sum) VMOVDQU (Block_start+32*i)(BX), sum

#define INPUT_Y(step) \
	VPBROADCASTD (4*step)(SI), Y8; \
	PREFETCHT0 (64*step)(R8)

#define FINISH_Y(scale, i, sum) \
	VCVTDQ2PS sum, sum; \
	VMULPS (Block_scale+32*i)(BX), sum, sum; \
	VFMADD213PS (32*i)(DI), scale, sum; \
	VMOVUPS sum, (32*i)(DI)

#define ROW_Y(STEP) \
	EACH_Y(START_Y, 0); \
	STEPS(STEP); \
	VBROADCASTSS Group_scale(SI), Y8; \
	EACH_Y(FINISH_Y, Y8); \
	NEXT_ROW

#define DOT_AVX2(step, i, sum) \
	VPMADDUBSW (256*step+32*i)(BX), Y8, Y9; \
	VPMADDWD Y10, Y9, Y9; \
	VPADDD Y9, sum, sum

#define STEP_AVX2(step) INPUT_Y(step); EACH_Y(DOT_AVX2, step)

TEXT ·multiplyAVX2(SB), NOSPLIT, $0-64
	MOVQ out_Data_base+0(FP), DI
	MOVQ out_Stride+24(FP), DX
	MOVQ in_base+32(FP), SI
	MOVQ in_len+40(FP), CX
	MOVQ weights+56(FP), BX
	BEGIN
	VPCMPEQW Y10, Y10, Y10
	VPSRLW   $15, Y10, Y10 // ones

row:
	ROW_Y(STEP_AVX2)
	JNZ row
	VZEROUPPER
	RET

// VPDPBUSD (256*step+32*i)(BX), Y8, Yi. The assembler knows only the AVX-512
// encoding of it, which CPUs with AVX-VNNI alone refuse.
#define DOT_VNNI(step, i, sum) \
	BYTE $0xC4; BYTE $0xE2; BYTE $0x3D; BYTE $0x50; BYTE $(0x83+8*i); LONG $(256*step+32*i)

#define STEP_VNNI(step) INPUT_Y(step); EACH_Y(DOT_VNNI, step)

TEXT ·multiplyAVXVNNI(SB), NOSPLIT, $0-64
	MOVQ out_Data_base+0(FP), DI
	MOVQ out_Stride+24(FP), DX
	MOVQ in_base+32(FP), SI
	MOVQ in_len+40(FP), CX
	MOVQ weights+56(FP), BX
	BEGIN

row:
	ROW_Y(STEP_VNNI)
	JNZ row
	VZEROUPPER
	RET

// With 512-bit registers four hold a row, and four rows share each load of
// weights, which are in Z16 to Z19.
#define FOUR_ROWS(OP, step) \
	OP(step, 0, Z0, Z1, Z2, Z3); \
	OP(step, 1, Z4, Z5, Z6, Z7); \
	OP(step, 2, Z8, Z9, Z10, Z11); \
	OP(step, 3, Z12, Z13, Z14, Z15)

#define LOAD_Z(offset, a, b, c, d) \
	VMOVDQU32 (offset)(BX), a; \
	VMOVDQU32 (offset+64)(BX), b; \
	VMOVDQU32 (offset+128)(BX), c; \
	VMOVDQU32 (offset+192)(BX), d

#define START_Z(unused, row, a, b, c, d) LOAD_Z(Block_start, a, b, c, d)

#define DOT_Z(step, row, a, b, c, d) \
	VPBROADCASTD (Group__size*row+4*step)(SI), Z20; \
	PREFETCHT0 (1024*row+64*step)(R8); \
	VPDPBUSD Z16, Z20, a; \
	VPDPBUSD Z17, Z20, b; \
	VPDPBUSD Z18, Z20, c; \
	VPDPBUSD Z19, Z20, d

#define STEP_FOUR(step) LOAD_Z(256*step, Z16, Z17, Z18, Z19); FOUR_ROWS(DOT_Z, step)
#define STEP_ONE(step) LOAD_Z(256*step, Z16, Z17, Z18, Z19); DOT_Z(step, 0, Z0, Z1, Z2, Z3)

#define STORE_Z(i, sum) \
	VCVTDQ2PS sum, sum; \
	VMULPS (Block_scale+64*i)(BX), sum, sum; \
	VFMADD213PS (64*i)(DI), Z20, sum; \
	VMOVUPS sum, (64*i)(DI)

#define FINISH_Z(unused, row, a, b, c, d) \
	VBROADCASTSS Group_scale(SI), Z20; \
	STORE_Z(0, a); STORE_Z(1, b); STORE_Z(2, c); STORE_Z(3, d); \
	NEXT_ROW

TEXT ·multiplyAVX512VNNI(SB), NOSPLIT, $0-64
	MOVQ out_Data_base+0(FP), DI
	MOVQ out_Stride+24(FP), DX
	MOVQ in_base+32(FP), SI
	MOVQ in_len+40(FP), CX
	MOVQ weights+56(FP), BX
	BEGIN

four:
	CMPQ CX, $4
	JLT  one
	FOUR_ROWS(START_Z, 0)
	STEPS(STEP_FOUR)
	FOUR_ROWS(FINISH_Z, 0)
	JMP  four

one:
	TESTQ CX, CX
	JZ    done
	START_Z(0, 0, Z0, Z1, Z2, Z3)
	STEPS(STEP_ONE)
	FINISH_Z(0, 0, Z0, Z1, Z2, Z3)
	JMP   one

done:
	VZEROUPPER
	RET
