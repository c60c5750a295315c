#include "textflag.h"

// func flushDenormals() uint64
TEXT ·flushDenormals(SB), NOSPLIT, $8-8
	STMXCSR (SP)
	MOVL    (SP), AX
	MOVQ    AX, ret+0(FP)
	ORL     $0x8040, (SP) // flush results to zero, and read denormals as zero
	LDMXCSR (SP)
	RET

// func setFloatMode(mode uint64)
TEXT ·setFloatMode(SB), NOSPLIT, $8-8
	MOVQ    mode+0(FP), AX
	MOVL    AX, (SP)
	LDMXCSR (SP)
	RET

// func pause()
TEXT ·pause(SB), NOSPLIT, $0-0
	PAUSE
	RET
