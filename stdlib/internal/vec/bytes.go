package vec

import "encoding/binary"

// Where sets bit k of dst[i] if byte 64i + k of the text is the wanted one. Unlike other sources,
// the text may end early.
func Where(dst []uint64, text []byte, wanted byte) {
	const ones, lows = 0x0101010101010101, 0x7f * 0x0101010101010101
	for i := whereBlocks(dst[:min(len(dst), len(text)/64)], text, wanted); i < len(dst); i++ {
		var found uint64
		block, k := text[min(64*i, len(text)):min(64*i+64, len(text))], 0
		for ; k+8 <= len(block); k += 8 {
			others := binary.LittleEndian.Uint64(block[k:k+8]) ^ ones*uint64(wanted)
			same := ^(others&lows + lows | others | lows)
			found |= same * 0x0002040810204081 >> 56 << k // the product lines up the top bits of the bytes
		}
		for ; k < len(block); k++ {
			if block[k] == wanted {
				found |= 1 << k
			}
		}
		dst[i] = found
	}
}
