package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// Sizes and flags of ZMTP 3 (https://rfc.zeromq.org/spec/37/).
const (
	greetingBytes = 64
	flagMore      = 1
	flagLong      = 2
	flagCommand   = 4
)

const (
	maxFrames       = 1024
	maxCommandBytes = 4096
)

var errTooLarge = errors.New("message is too large")

// A guard stands between a connection and zmq4, which allocates whatever size a frame declares.
// It passes on only frames within the limits.
type guard struct {
	in       *bufio.Reader
	maxBytes uint64
	// onCommand, once set, takes commands out of the stream: zmq4 would answer a PING in the
	// middle of a message that another goroutine is sending.
	onCommand func(body []byte)

	cleared       uint64 // bytes that may pass before the next frame header
	frames, bytes uint64 // of the current message so far
}

func newGuard(in io.Reader) *guard {
	return &guard{in: bufio.NewReader(in), maxBytes: maxCommandBytes, cleared: greetingBytes}
}

func (g *guard) Read(p []byte) (int, error) {
	for g.cleared == 0 {
		if err := g.checkFrame(); err != nil {
			return 0, err
		}
	}
	n, err := g.in.Read(p[:min(uint64(len(p)), g.cleared)])
	g.cleared -= uint64(n)
	return n, err
}

func (g *guard) checkFrame() error {
	header, err := g.in.Peek(2)
	if err != nil {
		return err
	}
	flags, size := header[0], uint64(header[1])
	if flags&flagLong != 0 {
		if header, err = g.in.Peek(9); err != nil {
			return err
		}
		size = binary.BigEndian.Uint64(header[1:])
	}
	if flags&flagCommand != 0 && g.onCommand != nil {
		return g.takeCommand(len(header), size)
	}
	if size > g.maxBytes-g.bytes || g.frames == maxFrames {
		return fmt.Errorf("%w: the limit is %d bytes in %d frames", errTooLarge, g.maxBytes, maxFrames)
	}
	g.cleared = uint64(len(header)) + size
	g.frames, g.bytes = g.frames+1, g.bytes+size
	if flags&flagMore == 0 {
		g.frames, g.bytes = 0, 0
	}
	return nil
}

func (g *guard) takeCommand(headerBytes int, size uint64) error {
	if size > maxCommandBytes {
		return fmt.Errorf("%w: a command may have %d bytes", errTooLarge, maxCommandBytes)
	}
	frame := make([]byte, headerBytes+int(size))
	if _, err := io.ReadFull(g.in, frame); err != nil {
		return err
	}
	g.onCommand(frame[headerBytes:])
	return nil
}
