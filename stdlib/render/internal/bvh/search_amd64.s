#include "go_asm.h"
#include "textflag.h"

// The frame: two stacks of stackSize values, vectors that are the same in all lanes, and the
// offsets of the ray's three axes in a corner.
#define CHILDREN 0
#define ENTRIES  1024
#define ORIGIN_X 2048
#define ORIGIN_Y 2080
#define ORIGIN_Z 2112
#define SHEAR_X  2144
#define SHEAR_Y  2176
#define AXES     2208

// SLAB prepares the box test along one axis: distance = bound × inverse − scaled.
#define SLAB(axis, inverse, scaled, near, far) \
	VBROADCASTSS (query_inverse+4*axis)(DI), inverse \
	VBROADCASTSS (query_origin+4*axis)(DI), scaled   \
	VMULPS       inverse, scaled, scaled             \
	MOVL         (query_inverse+4*axis)(DI), near    \
	SHRL         $31, near                           \
	SHLL         $5, near                            \
	MOVL         near, far                           \
	XORL         $32, far

#define AXIS(index, origin) \
	MOVL         (query_axes+4*index)(DI), AX \
	VBROADCASTSS query_origin(DI)(AX*4), Y8   \
	VMOVUPS      Y8, origin(SP)               \
	SHLL         $5, AX                       \
	MOVL         AX, (AXES+4*index)(SP)

#define REACH(axis, side, inverse, scaled, out) \
	VMOVUPS     (64*axis)(BX)(side*1), out \
	VFMSUB213PS scaled, inverse, out

#define DEPTH(corner, z) \
	VMOVUPS (96*corner)(BX)(DX*1), z \
	VSUBPS  ORIGIN_Z(SP), z, z

#define PROJECT(corner, x, y) \
	DEPTH(corner, Y14)               \
	VMOVUPS (96*corner)(BX)(AX*1), x \
	VMOVUPS (96*corner)(BX)(CX*1), y \
	VSUBPS  ORIGIN_X(SP), x, x       \
	VSUBPS  ORIGIN_Y(SP), y, y       \
	VMULPS  SHEAR_X(SP), Y14, Y15    \
	VMULPS  SHEAR_Y(SP), Y14, Y14    \
	VSUBPS  Y15, x, x                \
	VSUBPS  Y14, y, y

// EDGE sets out to px × qy − py × qx.
#define EDGE(px, py, qx, qy, out) \
	VMULPS py, qx, Y15 \
	VMULPS px, qy, out \
	VSUBPS Y15, out, out

// func searchAVX2(nodes *node, leaves *leaf, packings *[256]uint64, q *query)
//
// Y0-Y5 and R8-R13 hold the slabs, Y6 the distance of the nearest hit, Y7 the shifts that unpack an
// order, SI the octant, R14 the height of the stacks, and BX the child that is being visited.
TEXT ·searchAVX2(SB), 0, $2224-32
	MOVQ q+24(FP), DI
	MOVQ packings+16(FP), R15
	SLAB(0, Y0, Y3, R8, R11)
	SLAB(1, Y1, Y4, R9, R12)
	SLAB(2, Y2, Y5, R10, R13)
	AXIS(0, ORIGIN_X)
	AXIS(1, ORIGIN_Y)
	AXIS(2, ORIGIN_Z)
	VBROADCASTSS query_shear(DI), Y8
	VBROADCASTSS (query_shear+4)(DI), Y9
	VMOVUPS      Y8, SHEAR_X(SP)
	VMOVUPS      Y9, SHEAR_Y(SP)
	VBROADCASTSS (query_hit+Hit_Distance)(DI), Y6
	VPMOVZXBD    (255*8)(R15), Y7
	VPSLLD       $2, Y7, Y7
	MOVL         query_octant(DI), SI
	XORL         R14, R14
	XORL         BX, BX

node:
	SHLQ $8, BX // node__size
	ADDQ nodes+0(FP), BX
	REACH(0, R8, Y0, Y3, Y8)
	REACH(1, R9, Y1, Y4, Y9)
	REACH(2, R10, Y2, Y5, Y10)
	REACH(0, R11, Y0, Y3, Y11)
	REACH(1, R12, Y1, Y4, Y12)
	REACH(2, R13, Y2, Y5, Y13)
	VPBROADCASTD node_order(BX)(SI*4), Y14
	VPSRLVD      Y7, Y14, Y14

	// Integer comparisons are quicker, and wrong only between two negative numbers, which are
	// either raised to zero or miss anyway.
	VPXOR     Y15, Y15, Y15
	VPMAXSD   Y9, Y8, Y8
	VPMAXSD   Y15, Y10, Y10
	VPMAXSD   Y10, Y8, Y8
	VPMINSD   Y12, Y11, Y11
	VPMINSD   Y6, Y13, Y13
	VPMINSD   Y13, Y11, Y11
	VPCMPGTD  Y11, Y8, Y9
	VMOVMSKPS Y9, AX
	XORL      $255, AX
	JEQ       pop
	BLSRL     AX, CX
	JNE       several
	TZCNTL    AX, AX
	MOVL      node_children(BX)(AX*4), BX
	TESTL     BX, BX
	JGE       node
	JMP       leaf

several:
	// Push the children that are hit, from far to near, and go on with the last.
	VPERMD    Y9, Y14, Y9
	VMOVMSKPS Y9, AX
	XORL      $255, AX
	VPMOVZXBD (R15)(AX*8), Y9
	VPERMD    Y14, Y9, Y9
	VPERMD    node_children(BX), Y9, Y10
	VPERMD    Y8, Y9, Y8
	VMOVDQU   Y10, CHILDREN(SP)(R14*4)
	VMOVDQU   Y8, ENTRIES(SP)(R14*4)
	POPCNTL   AX, CX
	LEAQ      -1(R14)(CX*1), R14
	BSRL      AX, AX
	SHLL      $2, AX
	SHRXL     AX, node_order(BX)(SI*4), AX
	ANDL      $7, AX
	MOVL      node_children(BX)(AX*4), BX

visit:
	TESTL BX, BX
	JGE   node

leaf:
	NOTL  BX
	IMULQ $leaf__size, BX
	ADDQ  leaves+8(FP), BX
	MOVL  AXES(SP), AX
	MOVL  (AXES+4)(SP), CX
	MOVL  (AXES+8)(SP), DX
	PROJECT(0, Y8, Y9)
	PROJECT(1, Y10, Y11)
	PROJECT(2, Y12, Y13)
	EDGE(Y12, Y13, Y10, Y11, Y14)
	EDGE(Y8, Y9, Y12, Y13, Y13)
	EDGE(Y10, Y11, Y8, Y9, Y12)

	// The ray is inside where the corners' weights Y14, Y13 and Y12 do not differ in sign. Unused
	// lanes have none but zeros.
	VPXOR     Y15, Y15, Y15
	VMINPS    Y13, Y14, Y8
	VMAXPS    Y13, Y14, Y9
	VMINPS    Y12, Y8, Y8
	VMAXPS    Y12, Y9, Y9
	VCMPPS    $1, Y15, Y8, Y8
	VCMPPS    $1, Y9, Y15, Y9
	VXORPS    Y9, Y8, Y8
	VMOVMSKPS Y8, AX
	TESTL     AX, AX
	JEQ       pop

	VADDPS       Y13, Y14, Y9
	VADDPS       Y12, Y9, Y9
	DEPTH(0, Y10)
	VMULPS       Y14, Y10, Y10
	DEPTH(1, Y11)
	VMULPS       Y13, Y11, Y11
	VADDPS       Y11, Y10, Y10
	DEPTH(2, Y11)
	VMULPS       Y12, Y11, Y11
	VADDPS       Y11, Y10, Y10
	SHRL         $3, DX
	VBROADCASTSS query_inverse(DI)(DX*1), Y11
	VMULPS       Y11, Y10, Y10
	VDIVPS       Y9, Y10, Y10
	VCMPPS       $1, Y10, Y15, Y11
	VCMPPS       $1, Y6, Y10, Y14
	VANDPS       Y11, Y8, Y8
	VANDPS       Y14, Y8, Y8
	VMOVMSKPS    Y8, AX
	TESTL        AX, AX
	JEQ          pop
	CMPB         query_anyHit(DI), $0
	JNE          blocked

	// Keep the nearest lane.
	VBLENDVPS  Y8, Y10, Y6, Y10
	VPERM2F128 $1, Y10, Y10, Y6
	VPMINSD    Y10, Y6, Y6
	VPSHUFD    $0x4e, Y6, Y11
	VPMINSD    Y11, Y6, Y6
	VPSHUFD    $0xb1, Y6, Y11
	VPMINSD    Y11, Y6, Y6
	VPCMPEQD   Y10, Y6, Y10
	VMOVMSKPS  Y10, AX
	BSFL       AX, AX
	VMOVD      AX, X10
	VDIVPS     Y9, Y13, Y13
	VDIVPS     Y9, Y12, Y12
	VPERMPS    Y13, Y10, Y13
	VPERMPS    Y12, Y10, Y12
	MOVL       leaf_triangles(BX)(AX*4), AX
	VMOVSS     X6, (query_hit+Hit_Distance)(DI)
	VMOVSS     X13, (query_hit+Hit_U)(DI)
	VMOVSS     X12, (query_hit+Hit_V)(DI)
	MOVL       AX, (query_hit+Hit_Triangle)(DI)

pop:
	DECQ R14
	JLT  done
	MOVL ENTRIES(SP)(R14*4), AX
	CMPL AX, (query_hit+Hit_Distance)(DI)
	JGT  pop
	MOVL CHILDREN(SP)(R14*4), BX
	JMP  visit

blocked:
	MOVL $0, (query_hit+Hit_Triangle)(DI)

done:
	VZEROUPPER
	RET
