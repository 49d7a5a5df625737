//go:build gc && !purego

#include "textflag.h"

// func getg() *Descriptor
TEXT ·getg(SB), NOSPLIT, $0-8
	MOVV g, ret+0(FP)
	RET
