package table

import (
	"math"
	"math/big"
	"math/bits"
)

// plainNumber reads the commonest cells several times faster than strconv does, and to the same
// bits: at most 19 digits, with a decimal mark and an exponent that leave at most 27 decimals.
func plainNumber(cell string) (parsedCell, bool) {
	sign := 1.0
	if len(cell) > 1 && cell[0] == '-' {
		sign, cell = -1, cell[1:]
	}
	var digits uint64
	i := 0
	for ; i < len(cell) && cell[i]-'0' <= 9; i++ {
		digits = 10*digits + uint64(cell[i]-'0')
	}
	if i == len(cell) {
		return parsedCell{whole, sign * float64(int64(digits))}, i == 1 || i > 1 && i <= 15 && cell[0] != '0'
	}
	mark, rest := cell[i], cell[i+1:]
	if i == 0 || mark != '.' && mark != ',' || rest == "" {
		return parsedCell{}, false
	}
	significant, decimals := i, len(rest)
	if digits == 0 && i == 1 {
		for significant = 0; len(rest) > 19 && rest[0] == '0'; {
			rest = rest[1:]
		}
	}
	significant += len(rest)
	for ; len(rest) >= 8; rest = rest[8:] {
		eight := eightBytes(rest) - '0'*ones
		if (eight|(eight+(0x80-10)*ones))&highs != 0 {
			break
		}
		// Neighbours are joined into numbers of two digits, then of four, then of eight.
		eight = (eight*10 + eight>>8) & 0x00ff00ff00ff00ff
		eight = (eight*100 + eight>>16) & 0x0000ffff0000ffff
		digits = digits*1e8 + (eight*10000+eight>>32)&0xffffffff
	}
	for ; rest != "" && rest[0]-'0' <= 9; rest = rest[1:] {
		digits = 10*digits + uint64(rest[0]-'0')
	}
	if rest != "" {
		if len(rest) != len("e-05") || rest[0]|' ' != 'e' || rest[1] != '-' && rest[1] != '+' || rest[2]-'0' > 9 || rest[3]-'0' > 9 {
			return parsedCell{}, false
		}
		exponent := int(rest[2]-'0')*10 + int(rest[3]-'0')
		if rest[1] == '-' {
			exponent = -exponent
		}
		significant, decimals = significant-len(rest), decimals-len(rest)-exponent
	}
	if significant > 19 || decimals < 0 || decimals >= len(powersOfFive) {
		return parsedCell{}, false
	}
	return parsedCell{formWith(rune(mark)), sign * shiftPoint(digits, decimals)}, true
}

var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

func twoTo(exponent int) float64 { return math.Float64frombits(uint64(1023+exponent) << 52) }

// shiftPoint returns digits / 10^decimals, correctly rounded. It divides by the power of five, since
// dividing by the power of two is exact.
func shiftPoint(digits uint64, decimals int) float64 {
	if digits|powersOfFive[decimals] < largestExact {
		return shiftShort(digits, decimals)
	}
	return shiftLong(digits, decimals)
}

// shiftShort needs both the digits and the power of five to be exact as floats.
func shiftShort(digits uint64, decimals int) float64 {
	return float64(int64(digits)) / float64(int64(powersOfFive[decimals])) * twoTo(-decimals)
}

// reciprocals are the first 64 bits of one over each power of five, the point being after so many.
var reciprocals = func() (r [len(powersOfFive)]struct {
	bits  uint64
	point int
}) {
	for i, power := range powersOfFive {
		r[i].point = 63 + bits.Len64(power-1)
		scaled := new(big.Int).Lsh(big.NewInt(1), uint(r[i].point))
		r[i].bits = scaled.Div(scaled, new(big.Int).SetUint64(power)).Uint64()
	}
	return r
}()

func shiftLong(digits uint64, decimals int) float64 {
	up, reciprocal := bits.LeadingZeros64(digits|1)&63, &reciprocals[decimals]
	digits <<= up
	// The product is short by under two units, which seldom matters to the rounding.
	product, _ := bits.Mul64(digits, reciprocal.bits)
	if low := float64(int64(product >> 2)); low == float64(int64(product>>2+2)) {
		return low * twoTo(66-reciprocal.point-up-decimals)
	}
	// The quotient gets 62 or 63 bits. Its lowest records any remainder, which settles a seeming tie.
	down := bits.LeadingZeros64(powersOfFive[decimals])
	quotient, remainder := bits.Div64(digits>>2, digits<<62, powersOfFive[decimals]<<down)
	if remainder != 0 {
		quotient |= 1
	}
	return float64(int64(quotient)) * twoTo(down-up-62-decimals)
}
