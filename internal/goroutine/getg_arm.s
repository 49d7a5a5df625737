//go:build gc && !purego

#include "textflag.h"

// func getg() *Descriptor
TEXT ·getg(SB), NOSPLIT, $0-4
	MOVW g, ret+0(FP)
	RET
