#include "go_asm.h"
#include "textflag.h"

#define REPEAT(four, vector) MOVL $four, AX; VMOVD AX, X0; VPBROADCASTD X0, vector

// The 32 bytes from offset n are a mask for the last n bytes of a vector.
DATA tails<>+32(SB)/8, $-1
DATA tails<>+40(SB)/8, $-1
DATA tails<>+48(SB)/8, $-1
DATA tails<>+56(SB)/8, $-1
GLOBL tails<>(SB), RODATA|NOPTR, $64

// A vector takes the 32 bytes up to a cell's end, so that nothing branches on the cell's length.
TEXT ·decimalsAVX2(SB), NOSPLIT, $0-64
	MOVQ found_base+0(FP), DI
	MOVQ text+24(FP), SI
	MOVQ cells+32(FP), R8
	MOVQ width+40(FP), R9
	LEAQ tails<>(SB), R10
	XORQ R11, R11 // cells done
	VPBROADCASTB mark+48(FP), Y8
	REPEAT(0x30303030, Y9)  // '0'
	REPEAT(0x09090909, Y10) // 9
	REPEAT(0x010a010a, Y11) // 10 and 1
	REPEAT(0x00010064, Y12) // 100 and 1
	REPEAT(0x00012710, Y13) // 10,000 and 1

cell:
	CMPQ R11, found_len+8(FP)
	JGE  done
	MOVL span_from(R8), AX
	MOVL span_to(R8), BX
	CMPQ BX, $33
	JLT  done
	MOVQ BX, CX
	SUBQ AX, CX // the length, and soon the number of digits
	JLE  done
	XORL DX, DX
	CMPB (SI)(AX*1), $'-'
	SETEQ DX
	MOVB DX, decimal_negative(DI)
	ADDQ DX, AX
	SUBQ DX, CX
	JEQ  done
	VMOVDQU   -32(SI)(BX*1), Y0
	VPCMPEQB  Y0, Y8, Y1
	VPMOVMSKB Y1, DX
	LZCNTL    DX, DX // the bytes after the last mark
	CMPQ DX, CX
	JLT  fraction

	// Many digits, or a zero before others, may be an id.
	XORL DX, DX
	CMPQ CX, $15
	JGT  done
	CMPQ CX, $1
	JEQ  join
	CMPB (SI)(AX*1), $'0'
	JNE  join
	JMP  done

fraction:
	// The mark needs digits on both sides. Those before it move into its place.
	DECQ  CX
	TESTQ DX, DX
	JEQ   done
	CMPQ  DX, CX
	JGE   done
	CMPQ  CX, $19
	JGT   done
	VMOVDQU   -33(SI)(BX*1), Y1
	VMOVDQU   (R10)(DX*1), Y2
	VPBLENDVB Y2, Y0, Y1, Y0

join:
	VPXOR    Y9, Y0, Y0
	VPAND    (R10)(CX*1), Y0, Y0
	VPSUBUSB Y10, Y0, Y1
	VPTEST   Y1, Y1
	JNE      done // something is no digit

	// Neighbours are joined into numbers of two digits, then of four, then of eight.
	VPMADDUBSW   Y11, Y0, Y0
	VPMADDWD     Y12, Y0, Y0
	VPACKUSDW    Y0, Y0, Y0
	VPMADDWD     Y13, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPEXTRD      $1, X0, decimal_eights+0(DI)
	VMOVQ        X1, decimal_eights+4(DI)
	MOVB CX, decimal_length(DI)
	MOVB DX, decimal_decimals(DI)

	ADDQ $decimal__size, DI
	LEAQ (R8)(R9*8), R8
	INCQ R11
	JMP  cell

done:
	MOVQ R11, ret+56(FP)
	VZEROUPPER
	RET
