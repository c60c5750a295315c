package download

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/display"
)

const (
	maxUnpackedBytes = 50_000_000_000
	maxMembers       = 1_000_000
	encrypted        = 1 // among a member's flags
)

// An archive is an open zip file, on the disk or still on its server.
type archive struct {
	file    File
	members []*zip.File // its ordinary files: a link could point anywhere
	content interface {
		io.ReaderAt
		io.Closer
	}
}

func openArchive(file File, path string) (*archive, error) {
	content, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	a := &archive{file: file, content: content}
	return a, a.list()
}

// reachArchive downloads only the directory of a large zip, if its server allows that.
func reachArchive(ctx context.Context, file File) (*archive, error) {
	whole, err := file.entry()
	if err != nil {
		return nil, err
	}
	if file.Size > smallArchive && !cache.Present(whole.Path) {
		a := &archive{file: file, content: &remoteZip{ctx: ctx, file: file}}
		if err := a.list(); !errors.Is(err, errNoRanges) {
			return a, err
		}
	}
	return downloadArchive(ctx, file)
}

func downloadArchive(ctx context.Context, file File) (*archive, error) {
	path, err := file.Download(ctx)
	if err != nil {
		return nil, err
	}
	return openArchive(file, path)
}

// list reads the directory, and closes the archive if it cannot be used.
func (a *archive) list() error {
	directory, err := zip.NewReader(a.content, a.file.Size)
	if err == nil {
		err = checkNames(directory.File)
	}
	if err != nil {
		if remote, ok := a.content.(*remoteZip); ok && !unreachable(err) {
			remote.discard(remote.parts)
		}
		return errors.Join(fmt.Errorf("opening %s: %w", a.file.Name, err), a.content.Close())
	}
	for _, member := range directory.File {
		if !utf8.ValidString(member.Name) { // Windows still writes the format's first encoding (APPNOTE, appendix D)
			member.Name, _ = charmap.CodePage437.NewDecoder().String(member.Name) // every byte has a meaning
		}
		if member.Mode().IsRegular() && !strings.HasSuffix(member.Name, `\`) {
			a.members = append(a.members, member)
		}
	}
	return nil
}

func checkNames(members []*zip.File) error {
	if len(members) > maxMembers {
		return fmt.Errorf("it has %d members; the limit is %d", len(members), maxMembers)
	}
	for _, member := range members {
		// Dropbox begins its zips with an entry for the folder itself, named "/".
		if _, err := localName(member.Name); err != nil && member.Name != "/" {
			return err
		}
	}
	return nil
}

// extract writes the members for which place gives a name into dir. Each is checked against its
// CRC-32, and archive/zip refuses to read past its declared size.
func (a *archive) extract(ctx context.Context, dir string, place func(member string) string) error {
	var wanted []*zip.File
	var total uint64
	for _, member := range a.members {
		if place(member.Name) == "" {
			continue
		}
		if member.Flags&encrypted != 0 || member.Method != zip.Store && member.Method != zip.Deflate {
			return fmt.Errorf("%q in %s has a password, or a compression other than Deflate; download the zip itself, and unpack it with another program", member.Name, a.file.Name)
		}
		if member.UncompressedSize64 > maxUnpackedBytes-total {
			return fmt.Errorf("%s unpacks to more than the limit of %s", a.file.Name, display.Bytes(maxUnpackedBytes))
		}
		wanted, total = append(wanted, member), total+member.UncompressedSize64
	}
	remote, isRemote := a.content.(*remoteZip)
	if isRemote {
		parts, err := remote.fetchMembers(wanted)
		if errors.Is(err, errNoRanges) {
			whole, err := downloadArchive(ctx, a.file)
			if err != nil {
				return err
			}
			defer whole.content.Close()
			return whole.extract(ctx, dir, place)
		}
		if err != nil {
			return fmt.Errorf("downloading part of %s: %w", a.file.Name, err)
		}
		defer func() {
			if ctx.Err() == nil { // they are then either unpacked or damaged
				remote.discard(parts)
			}
		}()
	}
	for _, member := range wanted {
		if err := save(ctx, dir, place(member.Name), member.Open); err != nil {
			return fmt.Errorf("unpacking %s: member %q: %w", a.file.Name, member.Name, err)
		}
	}
	return nil
}

func unzip(ctx context.Context, file File, path, dir string) error {
	a, err := openArchive(file, path)
	if err != nil {
		return err
	}
	defer a.content.Close()
	return a.extract(ctx, dir, func(member string) string { return member })
}
