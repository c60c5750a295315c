#include "textflag.h"

// A goroutine's record begins with the bounds of its stack; cgo relies on that too.
TEXT ·StackUsed(SB), NOSPLIT, $0-8
	MOVD 8(g), R0
	MOVD RSP, R1
	SUB  R1, R0
	MOVD R0, ret+0(FP)
	RET
