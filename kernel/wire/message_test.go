package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"testing"
)

func split(joined string) [][]byte { return bytes.Split([]byte(joined), []byte("\n")) }

func newCodec(t testing.TB, key string) *Codec {
	t.Helper()
	codec, err := NewCodec("hmac-sha256", key)
	if err != nil {
		t.Fatal(err)
	}
	return codec
}

// The signature is what jupyter_client's Session(key=b"secret").sign gives for these parts.
const signed = "route\n<IDS|MSG>\nb0d1b0ea0aad90d1015834b92c37556a347612c2ec6223f30e6ec73f37b80a7a\n" +
	`{"msg_type":"comm_msg"}` + "\n{}\n{}\n" + `{"a":1}` + "\nbuffer"

func TestSignsAsJupyterDoes(t *testing.T) {
	codec := newCodec(t, "secret")
	message, header, err := codec.Decode(split(signed))
	if err != nil || header.Type != "comm_msg" || string(message.Content) != `{"a":1}` {
		t.Fatalf("Decode = %s, %+v, %v", message.Content, header, err)
	}
	if frames := codec.Encode(message); !reflect.DeepEqual(frames, split(signed)) {
		t.Errorf("Encode = %q", frames)
	}
	if _, _, err := codec.Decode(split(signed)); !errors.Is(err, ErrReplay) {
		t.Errorf("a second Decode gives %v", err)
	}
	if _, _, err := newCodec(t, "other").Decode(split(signed)); !errors.Is(err, ErrSignature) {
		t.Errorf("Decode with another key gives %v", err)
	}
}

func TestRemembersBoundedNumberOfSignatures(t *testing.T) {
	codec := newCodec(t, "secret")
	frames := func(i int) [][]byte {
		return codec.Encode(Message{Header: fmt.Appendf(nil, `{"msg_type":"%d"}`, i)})
	}
	const sent = 2*signaturesKept + 1
	for i := range sent {
		if _, _, err := codec.Decode(frames(i)); err != nil {
			t.Fatal(err)
		}
	}
	if _, _, err := codec.Decode(frames(sent - signaturesKept)); !errors.Is(err, ErrReplay) {
		t.Errorf("a recent message, sent again, gives %v", err)
	}
	if kept := len(codec.recent) + len(codec.older); kept > 2*signaturesKept {
		t.Errorf("%d signatures are kept", kept)
	}
}

var malformed = []string{
	"",
	"no delimiter\n\n{}\n{}\n{}\n{}",
	"<IDS|MSG>\n\n{}\n{}\n{}",
	"<IDS|MSG>\n\n{}\n{}\n{}\n{}",
	"<IDS|MSG>\n\n{\"msg_type\":7}\n{}\n{}\n{}",
	"<IDS|MSG>\n\n{\"msg_type\":\"x\"}\n{}\n{}\n[]",
	"<IDS|MSG>\n\n{\"msg_type\":\"x\"}\n{}\n\n{}",
	"<IDS|MSG>\n\n{\"msg_type\":\"x\"}\n{\n{}\n{}",
}

func TestRefusesMalformedMessages(t *testing.T) {
	for _, joined := range malformed {
		if _, _, err := newCodec(t, "").Decode(split(joined)); !errors.Is(err, ErrMalformed) {
			t.Errorf("Decode(%q) gives %v", joined, err)
		}
	}
}

func TestRefusesUnknownScheme(t *testing.T) {
	if _, err := NewCodec("rot13", "key"); err == nil {
		t.Error("no error")
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range append(malformed, signed) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, joined string) {
		message, header, err := newCodec(t, "").Decode(split(joined))
		if err != nil {
			return
		}
		keyed := newCodec(t, "secret")
		again, headerAgain, err := keyed.Decode(keyed.Encode(message))
		if err != nil || headerAgain != header || !reflect.DeepEqual(again, message) {
			t.Errorf("%q comes back as %q, %v", message, again, err)
		}
	})
}

// FuzzGuard checks that the guard only ever takes bytes out of a stream, and never panics.
func FuzzGuard(f *testing.F) {
	f.Add([]byte("\x01\x01a\x00\x02bc"))
	f.Add([]byte("\x04\x07\x04PING\x00\x00\x00\x01a"))
	f.Add([]byte("\x02\x7f\xff\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, frames []byte) {
		g := newGuard(bytes.NewReader(frames))
		commands := 0
		g.cleared, g.onCommand = 0, func([]byte) { commands++ }
		passed, _ := io.ReadAll(g)
		if len(passed) > len(frames) || commands == 0 && !bytes.HasPrefix(frames, passed) || g.cleared > maxCommandBytes+9 {
			t.Errorf("%q passes as %q, with %d bytes cleared", frames, passed, g.cleared)
		}
	})
}
