// Constants for the vector kernels.

// GELU(x) = max(x, 0) - t * p(t)^4 within 4e-6, where t = min(|x|, limit) and
// p is a minimax fit of the fourth root of the normal distribution's tail.
// The table has the limit, then p's coefficients from the highest.
DATA gelu<>+0(SB)/4, $5.0
DATA gelu<>+4(SB)/4, $9.03532402e-05
DATA gelu<>+8(SB)/4, $-0.00142419955
DATA gelu<>+12(SB)/4, $0.00647508882
DATA gelu<>+16(SB)/4, $0.00179309702
DATA gelu<>+20(SB)/4, $-0.0486143807
DATA gelu<>+24(SB)/4, $-0.168124447
DATA gelu<>+28(SB)/4, $0.84092478
GLOBL gelu<>(SB), RODATA|NOPTR, $32

// The lowest power of 2 that softmax takes, since subnormal numbers are slow;
// then the coefficients of 2^x within 3e-6 on [-0.5, 0.5], from the highest.
DATA exp2<>+0(SB)/4, $-60.0
DATA exp2<>+4(SB)/4, $0.00956051983
DATA exp2<>+8(SB)/4, $0.0559171228
DATA exp2<>+12(SB)/4, $0.240249817
DATA exp2<>+16(SB)/4, $0.693121958
DATA exp2<>+20(SB)/4, $0.99999919
GLOBL exp2<>(SB), RODATA|NOPTR, $24

// The constants tiny and largest of block.go, as floats.
DATA limits<>+0(SB)/4, $1e-20
DATA limits<>+4(SB)/4, $127.0
GLOBL limits<>(SB), RODATA|NOPTR, $8

DATA one<>+0(SB)/4, $1.0
GLOBL one<>(SB), RODATA|NOPTR, $4
