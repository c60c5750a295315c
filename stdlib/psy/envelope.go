package psy

import (
	"crypto/hpke"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"sync"
)

const (
	maxEnvelopeBytes = 64 << 20
	// maxEnvelopeName leaves room for the name of the temporary file through which it is copied.
	maxEnvelopeName = 100
)

// An envelope is one file of the inbox. Its first line is a key that is sealed for the experimenter
// (RFC 9180), and each further line a report that is sealed with that key.
type envelope struct {
	log
	sealing sync.Mutex
	sender  *hpke.Sender
	unsent  []byte // a sealed line that could not be written, without which no later one would open
}

func newEnvelope(inbox string, n notice) (*envelope, error) {
	public, err := keyScheme().NewPublicKey(n.Key)
	if err != nil {
		return nil, err
	}
	sealedKey, sender, err := hpke.NewSender(public, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(n.ID))
	if err != nil {
		return nil, err
	}
	e := &envelope{sender: sender, unsent: sealedKey}
	if e.file, err = os.OpenFile(filepath.Join(inbox, rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644); err != nil {
		return nil, err
	}
	if err := e.file.Chmod(0o644); err != nil { // the experimenter must read it, whatever the umask
		return nil, errors.Join(err, e.file.Close())
	}
	return e, nil
}

func (e *envelope) store(r report) (feedback float64, err error) {
	if err = e.seal(r); err == nil {
		err = e.flush()
	}
	if err != nil {
		complainUnstored(err)
	}
	return math.NaN(), err
}

func (e *envelope) seal(r report) (err error) {
	e.sealing.Lock()
	defer e.sealing.Unlock()
	if err := e.send(); err != nil {
		return err
	}
	if size, _, _ := e.state(); size > maxEnvelopeBytes-2*maxReportBytes {
		return errors.New("too many answers for one file; run psy.Join again")
	}
	plain, _ := json.Marshal(r) // it came as JSON
	if e.unsent, err = e.sender.Seal(nil, plain); err != nil {
		return err
	}
	return e.send()
}

func (e *envelope) send() error {
	if e.unsent != nil {
		if err := e.add(base64.StdEncoding.AppendEncode(nil, e.unsent)); err != nil {
			return err
		}
		e.unsent = nil
	}
	return nil
}
