package psy

import (
	"context"
	"crypto/ecdh"
	"crypto/hpke"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// What a shared folder holds. All can read the first three, and add files to the inbox.
const (
	noticeName = "notice.json"
	pageName   = "page"
	packName   = "stimuli"
	inboxName  = "inbox"
)

// A notice says whose a shared folder is, and how to seal answers so that only they can read them.
type notice struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Key     []byte `json:"key"`
}

func keyScheme() hpke.KEM { return hpke.DHKEM(ecdh.X25519()) }

// Share runs the experiment through a folder that all observers can reach, as on a JupyterHub, where
// they cannot reach one another's kernels. Each observer calls [Join] on it. Their answers are left
// there sealed, so that only the owner of the experiment's own folder can read them, and are copied
// to that folder whenever it is read. The experimenter's kernel need not be running.
func (e *Experiment) Share(ctx context.Context, folder, shared string) (s *Session, err error) {
	defer prefix(&err)
	if e.settings.Feedback {
		return nil, errNoFeedback
	}
	if shared, err = filepath.Abs(shared); err != nil {
		return nil, err
	}
	p, s, err := e.open(ctx, folder)
	if err != nil {
		return nil, err
	}
	if err := p.share(shared); err != nil {
		s.journal.close()
		return nil, err
	}
	s.shared = shared
	return s.register(p.path, s.journal.close), nil
}

func (p *publication) share(shared string) error {
	var earlier notice
	if cache.Present(shared) && (wholefile.ReadJSON(filepath.Join(shared, noticeName), &earlier) != nil || earlier.ID != p.ID) {
		return fmt.Errorf("%s holds something else; give a new or empty folder to share", shared)
	}
	public, err := p.keyFor(shared)
	if err != nil {
		return err
	}
	announced, _ := json.Marshal(notice{formatVersion, p.ID, public}) // it is plain data
	if err := errors.Join(os.MkdirAll(p.file(collectedName), 0o700), makeReachable(shared)); err != nil {
		return err
	}
	if err := os.Chmod(shared, 0o755); err != nil {
		return fmt.Errorf("the folder to share must be your own, so give a new one inside it: %w", err)
	}
	if private := privateParent(shared); private != "" {
		complain(fmt.Errorf("other users cannot reach %s, because only its owner can enter %s", shared, private))
	}
	// The observers have accounts here, and these two tell the right answers.
	if err := errors.Join(os.Chmod(p.file(designName), 0o600), os.Chmod(p.file(stimuliName), 0o700)); err != nil {
		return err
	}
	bytesOf := func(content []byte) func(io.Writer) error {
		return func(w io.Writer) error { _, err := w.Write(content); return err }
	}
	for i, fill := range []func(io.Writer) error{bytesOf(announced), bytesOf(p.page), p.stimuli.write} {
		path := filepath.Join(shared, []string{noticeName, pageName, packName}[i])
		if err := wholefile.Stream(path, fill); err != nil {
			return err
		}
		if err := os.Chmod(path, 0o644); err != nil {
			return err
		}
	}
	// Observers can add files to the inbox, but can neither list it nor remove another's.
	inbox := filepath.Join(shared, inboxName)
	return errors.Join(os.MkdirAll(inbox, 0o700), os.Chmod(inbox, 0o733|os.ModeSticky))
}

// makeReachable makes a folder, and those that lead to it, so that all can enter them whatever the umask.
func makeReachable(path string) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeReachable(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	return os.Chmod(path, 0o755)
}

// privateParent names a folder above path that neither its group nor others can enter, if there is one.
func privateParent(path string) string {
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		if info, err := os.Stat(parent); err == nil && info.Mode()&0o011 == 0 {
			return parent
		}
	}
	return ""
}

// keyFor notes a shared folder among the secrets, and returns the key with which to seal answers.
func (f *folder) keyFor(shared string) (public []byte, err error) {
	s, err := readSecrets(f.file(secretsName))
	if err != nil {
		return nil, err
	}
	if s.Key == nil {
		s.Key = []byte(rand.Text() + rand.Text())
	}
	if !slices.Contains(s.Shared, shared) {
		s.Shared = append(s.Shared, shared)
	}
	key, err := keyScheme().DeriveKeyPair(s.Key)
	if err != nil {
		return nil, err
	}
	return key.PublicKey().Bytes(), s.write(f.file(secretsName))
}

// Join serves, to this user alone, the experiment that [Experiment.Share] put in a shared folder.
// Under JupyterHub the link goes through jupyter-server-proxy.
func Join(ctx context.Context, shared string, options ...Option) (s *Session, err error) {
	defer prefix(&err)
	if shared, err = filepath.Abs(shared); err != nil {
		return nil, err
	}
	var n notice
	if err := wholefile.ReadJSON(filepath.Join(shared, noticeName), &n); errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("the experimenter must share a folder that you can reach: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("no experiment is shared in %s: %w", shared, err)
	}
	if n.Version > formatVersion {
		return nil, fmt.Errorf("%s is in format %d, which needs a newer sheen", shared, n.Version)
	}
	page, err := os.ReadFile(filepath.Join(shared, pageName))
	if err != nil {
		return nil, err
	}
	stimuli, err := os.Stat(filepath.Join(shared, packName))
	if err != nil {
		return nil, err
	}
	kept, err := cache.At(cache.Label{Kind: "link", Title: shared, Name: fmt.Sprintf("links/%x.json", sha256.Sum256([]byte(n.ID)))})
	if err != nil {
		return nil, err
	}
	var at place
	for _, option := range options {
		option(&at)
	}
	closeSessionAt(kept.Path)
	err = kept.Change(ctx, func() error {
		box, err := newEnvelope(filepath.Join(shared, inboxName), n)
		if err != nil {
			return err
		}
		listener, token, err := at.listen(kept.Path)
		if err != nil {
			return errors.Join(err, box.file.Close())
		}
		site := newSite(token, page, &pack{paths: []string{filepath.Join(shared, packName)}, bytes: stimuli.Size()}, box.store)
		site.arrivals.Store(mathrand.Int64N(1 << 30))
		server := serve(listener, site)
		s = (&Session{URL: at.links(listener, token)[0], shared: shared}).register(kept.Path, func() {
			_, _ = server.Close(), listener.Close() // a page sends again what was not acknowledged
			box.close()
		})
		return nil
	})
	return s, err
}
