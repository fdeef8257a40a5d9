// Vector instructions that Go's assembler lacks. Operands are register numbers,
// in Go's order: d = n op m. Floats are four to a register.

#define ENCODE(opcode, m, n, d) WORD $((opcode) | (m)<<16 | (n)<<5 | (d))

#define FADD4(m, n, d) ENCODE(0x4E20D400, m, n, d)
#define FSUB4(m, n, d) ENCODE(0x4EA0D400, m, n, d)
#define FMUL4(m, n, d) ENCODE(0x6E20DC00, m, n, d)
#define FMAX4(m, n, d) ENCODE(0x4E20F400, m, n, d)
#define FMIN4(m, n, d) ENCODE(0x4EA0F400, m, n, d)
#define FMLA4(m, n, d) ENCODE(0x4E20CC00, m, n, d)
#define FMLS4(m, n, d) ENCODE(0x4EA0CC00, m, n, d)
#define FADDP4(m, n, d) ENCODE(0x6E20D400, m, n, d)
#define FABS4(n, d) ENCODE(0x4EA0F800, 0, n, d)
#define FMAXV4(n, d) ENCODE(0x6E30F800, 0, n, d)
#define SCVTF4(n, d) ENCODE(0x4E21D800, 0, n, d)
#define FCVTNS4(n, d) ENCODE(0x4E21A800, 0, n, d)
#define COPY(n, d) ENCODE(0x4EA01C00, n, n, d)

// SDOT multiplies each quad of bytes in n by one quad of m.
#define SDOT(m, quad, n, d) ENCODE(0x4F80E000 | ((quad)&1)<<21 | ((quad)>>1)<<11, m, n, d)
#define DUP4(n, lane, d) ENCODE(0x4E040400 | (lane)<<19, 0, n, d)

// From bytes to 16 bits; a 2 takes the upper half.
#define SXTL(n, d) ENCODE(0x0F08A400, 0, n, d)
#define SXTL2(n, d) ENCODE(0x4F08A400, 0, n, d)
#define SMULL8(m, n, d) ENCODE(0x0E20C000, m, n, d)
#define SMULL28(m, n, d) ENCODE(0x4E20C000, m, n, d)
#define ADDP8(m, n, d) ENCODE(0x4E60BC00, m, n, d)

// From 16 bits to 32.
#define SMLAL4(m, n, d) ENCODE(0x0E608000, m, n, d)
#define SMLAL24(m, n, d) ENCODE(0x4E608000, m, n, d)
#define SADALP4(n, d) ENCODE(0x4E606800, 0, n, d)

// EACH_FOUR covers V0 to V15, which hold one row of 64 values.
#define EACH_FOUR(OP) OP(0); OP(4); OP(8); OP(12)

#define CLEAR4(a, b, c, d) VMOVI $0, a.B16; VMOVI $0, b.B16; VMOVI $0, c.B16; VMOVI $0, d.B16
