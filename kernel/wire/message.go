// Package wire carries Jupyter's messages: a [Codec] signs and checks them, and a [Socket] moves
// their frames over ZeroMQ's transport, ZMTP.
//
// The listening sockets of go-zeromq/zmq4 let one bad peer block or crash the rest, so only its
// handshake and framing are used here, one connection at a time.
package wire

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"slices"
	"sync"
)

// A Header names a message and its sender.
type Header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// A Message is one Jupyter message. Header, Parent, Metadata and Content are JSON objects, kept
// as they were sent so that a reply can quote the header whole. Nil stands for an empty object.
type Message struct {
	// Route holds the frames before the delimiter: a topic, or the way back through proxies.
	Route                             [][]byte
	Header, Parent, Metadata, Content json.RawMessage
	Buffers                           [][]byte
}

const delimiter = "<IDS|MSG>"

// signaturesKept is how many of the latest signatures, at least, are checked for replays.
const signaturesKept = 1 << 15

// Reasons for which Decode refuses a message.
var (
	ErrMalformed = errors.New("malformed message")
	ErrSignature = errors.New("wrong signature")
	ErrReplay    = errors.New("message was sent before")
)

// A Codec turns messages into signed frames and back. It is safe for concurrent use.
type Codec struct {
	key     []byte
	newHash func() hash.Hash

	mu            sync.Mutex
	recent, older map[string]bool
}

// NewCodec returns a codec for a connection file's signature scheme and key. An empty key turns
// signing off, as the protocol says.
func NewCodec(scheme, key string) (*Codec, error) {
	codec := &Codec{key: []byte(key), recent: map[string]bool{}}
	switch scheme {
	case "hmac-sha256", "":
		codec.newHash = sha256.New
	case "hmac-sha512":
		codec.newHash = sha512.New
	default:
		return nil, fmt.Errorf("signature scheme %q is not supported: use hmac-sha256 or hmac-sha512", scheme)
	}
	return codec, nil
}

// Encode returns the frames of a message.
func (c *Codec) Encode(m Message) [][]byte {
	parts := [][]byte{m.Header, m.Parent, m.Metadata, m.Content}
	for i, part := range parts {
		if part == nil {
			parts[i] = []byte("{}")
		}
	}
	return slices.Concat(m.Route, [][]byte{[]byte(delimiter), c.sign(parts)}, parts, m.Buffers)
}

// Decode checks frames and returns their message with its parsed header.
func (c *Codec) Decode(frames [][]byte) (Message, Header, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if at < 0 || len(frames) < at+6 {
		return Message{}, Header{}, fmt.Errorf("%w: want a delimiter, a signature and four parts", ErrMalformed)
	}
	signature, parts := frames[at+1], frames[at+2:at+6]
	if err := c.verify(signature, parts); err != nil {
		return Message{}, Header{}, err
	}
	for _, part := range parts {
		if !json.Valid(part) || bytes.TrimSpace(part)[0] != '{' {
			return Message{}, Header{}, fmt.Errorf("%w: a part is not a JSON object", ErrMalformed)
		}
	}
	var header Header
	if err := json.Unmarshal(parts[0], &header); err != nil {
		return Message{}, Header{}, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	if header.Type == "" {
		return Message{}, Header{}, fmt.Errorf("%w: the header has no msg_type", ErrMalformed)
	}
	return Message{
		Route:  frames[:at],
		Header: parts[0], Parent: parts[1], Metadata: parts[2], Content: parts[3],
		Buffers: frames[at+6:],
	}, header, nil
}

func (c *Codec) sign(parts [][]byte) []byte {
	if len(c.key) == 0 {
		return nil
	}
	mac := hmac.New(c.newHash, c.key)
	for _, part := range parts {
		mac.Write(part)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

func (c *Codec) verify(signature []byte, parts [][]byte) error {
	if len(c.key) == 0 {
		return nil
	}
	if !hmac.Equal(signature, c.sign(parts)) {
		return ErrSignature
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.recent[string(signature)] || c.older[string(signature)] {
		return ErrReplay
	}
	if len(c.recent) == signaturesKept {
		c.recent, c.older = map[string]bool{}, c.recent
	}
	c.recent[string(signature)] = true
	return nil
}
