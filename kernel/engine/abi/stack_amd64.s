#include "textflag.h"

// A goroutine's record begins with the bounds of its stack; cgo relies on that too.
TEXT ·StackUsed(SB), NOSPLIT, $0-8
	MOVQ (TLS), CX
	MOVQ 8(CX), AX
	SUBQ SP, AX
	MOVQ AX, ret+0(FP)
	RET
