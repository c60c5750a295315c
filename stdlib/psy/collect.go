package psy

import (
	"bytes"
	"crypto/hpke"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// A collector copies envelopes from the inboxes to an experiment's folder, and opens them there.
// Anyone may have written to an inbox, so what is wrong with one file never keeps the others unread.
type collector struct {
	folder *folder
	plan   *plan
	mutex  sync.Mutex
	opened map[string]opened
}

type opened struct {
	size    int64
	answers []answer
}

func newCollector(f *folder, p *plan) *collector {
	return &collector{folder: f, plan: p, opened: map[string]opened{}}
}

func (c *collector) collect() (answers []answer, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	home := c.folder.file(collectedName)
	if _, err := os.Stat(home); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	s, err := readSecrets(c.folder.file(secretsName))
	if err != nil {
		return nil, err
	}
	for _, shared := range s.Shared {
		if err := copyEnvelopes(filepath.Join(shared, inboxName), home); err != nil {
			return nil, err
		}
	}
	if !cache.Present(home) {
		return nil, nil
	}
	if s.Key == nil {
		return nil, fmt.Errorf("the answers in %s cannot be opened without %s", home, c.folder.file(secretsName))
	}
	names, err := fs.Glob(os.DirFS(home), "[^.]*") // hidden ones are still being written
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		path := filepath.Join(home, name)
		if size := sizeOf(path); size != c.opened[path].size {
			content, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			found, err := c.open(content, s.Key)
			if err != nil {
				complain(fmt.Errorf("some of %s is left out: %w", path, err))
			}
			c.opened[path] = opened{size, found}
		}
		answers = append(answers, c.opened[path].answers...)
	}
	return answers, nil
}

func sizeOf(path string) int64 {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

// copyEnvelopes only ever extends a copy, so nobody can take back what they have sent.
func copyEnvelopes(inbox, home string) error {
	entries, err := os.ReadDir(inbox)
	if err != nil {
		complain(fmt.Errorf("only the answers that were collected earlier are read: %w", err))
	}
	for _, entry := range entries {
		path, kept := filepath.Join(inbox, entry.Name()), filepath.Join(home, entry.Name())
		if len(entry.Name()) > maxEnvelopeName || sizeOf(path) <= sizeOf(kept) {
			continue
		}
		content, err := readEnvelope(path)
		if err != nil {
			complain(err)
			continue
		}
		if earlier, _ := os.ReadFile(kept); len(content) > len(earlier) && bytes.HasPrefix(content, earlier) {
			if err := wholefile.Write(kept, content); err != nil {
				return err
			}
		}
	}
	return nil
}

func readEnvelope(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxEnvelopeBytes))
	return wholeLines(content), err
}

func (c *collector) open(content, secret []byte) (answers []answer, failure error) {
	key, err := keyScheme().DeriveKeyPair(secret)
	if err != nil {
		return nil, err
	}
	var recipient *hpke.Recipient
	for line := range bytes.Lines(content) {
		sealed, err := base64.StdEncoding.AppendDecode(nil, line)
		var plain []byte
		switch {
		case err != nil:
		case recipient == nil:
			recipient, err = hpke.NewRecipient(sealed, key, hpke.HKDFSHA256(), hpke.AES256GCM(), []byte(c.folder.ID))
		default:
			plain, err = recipient.Open(nil, sealed)
		}
		if err != nil {
			return answers, err
		}
		if plain == nil {
			continue
		}
		var r report
		var a answer
		if err = json.Unmarshal(plain, &r); err == nil {
			a, err = c.plan.check(r)
		}
		if err != nil {
			failure = err
			continue
		}
		answers = append(answers, a)
	}
	return answers, failure
}
