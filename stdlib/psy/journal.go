package psy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"
)

var errClosed = errors.New("the session is closed")

// A log is a file of lines that grows at its end. Lines that arrive together share one flush.
type log struct {
	file *os.File

	mutex     sync.Mutex
	size      int64
	unflushed []byte // the end of the file, which may not be on the disk
	failure   error  // it is closed, or part of a line could not be taken back

	flushing sync.Mutex
	flushed  int64
	doubtful bool // the last flush failed, and the system may have dropped what it could not store
}

// add writes a line, or leaves the file as it was. The line is safe once flush has returned.
func (l *log) add(line []byte) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.failure != nil {
		return l.failure
	}
	line = append(line, '\n')
	if _, err := l.file.WriteAt(line, l.size); err != nil {
		l.failure = l.file.Truncate(l.size)
		return err
	}
	l.size, l.unflushed = l.size+int64(len(line)), append(l.unflushed, line...)
	return nil
}

func (l *log) state() (size int64, unflushed []byte, failure error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.size, l.unflushed, l.failure
}

// flush can be tried again, since a network file system reports a full disk only here.
func (l *log) flush() error {
	needed, _, _ := l.state()
	l.flushing.Lock()
	defer l.flushing.Unlock()
	size, unflushed, err := l.state()
	if l.flushed >= needed || err != nil {
		return err
	}
	if l.doubtful {
		_, err = l.file.WriteAt(unflushed, size-int64(len(unflushed)))
	}
	err = cmp.Or(err, l.file.Sync(), checkInPlace(l.file))
	if l.doubtful = err != nil; l.doubtful {
		return err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.flushed, l.unflushed = size, l.unflushed[len(unflushed):]
	return nil
}

// checkInPlace notices a file that takes writes which nobody will read. Many editors and
// synchronisers save a file by putting a new one in its place.
func checkInPlace(file *os.File) error {
	held, err := file.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(file.Name())
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(held, named) {
		return fmt.Errorf("%s has been moved, removed or replaced; run the cell again", file.Name())
	}
	return err
}

// close waits for a write or flush, which would keep the file open, and so locked, a while longer.
func (l *log) close() {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.failure = errClosed
	_ = l.file.Close() // all that was acknowledged has been flushed
}

// flushFolder puts the name of a new file on the disk.
func flushFolder(path string) error {
	parent, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

// wholeLines leaves out a last line that a crash cut short. Nobody was told that it was stored.
func wholeLines(content []byte) []byte { return content[:bytes.LastIndexByte(content, '\n')+1] }

// A journal holds the answers that were given to a folder's server. One process writes it at a time.
type journal struct {
	log
	indexing sync.Mutex
	answers  []answer
	index    map[turn]int
}

func (f *folder) readJournal() (answers []answer, size int64, err error) {
	content, err := os.ReadFile(f.file(journalName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, 0, err
	}
	content, count := wholeLines(content), 0
	for line := range bytes.Lines(content) {
		if count++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var a answer
		if err = json.Unmarshal(line, &a); err == nil {
			err = f.checkAnswer(&a)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("%s, line %d: %w", f.file(journalName), count, err)
		}
		answers = append(answers, a)
	}
	return answers, int64(len(content)), nil
}

func openJournal(f *folder) (j *journal, err error) {
	j = &journal{index: map[turn]int{}}
	if j.file, err = os.OpenFile(f.file(journalName), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, err
	}
	if err = unix.Flock(int(j.file.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		err = fmt.Errorf("another kernel or program is running the experiment in %s", f.path)
	}
	if err == nil {
		j.answers, j.size, err = f.readJournal()
	}
	if err == nil {
		err = errors.Join(j.file.Truncate(j.size), flushFolder(j.file.Name()))
	}
	if err != nil {
		return nil, errors.Join(err, j.file.Close())
	}
	for i := len(j.answers) - 1; i >= 0; i-- {
		j.index[j.answers[i].turn()] = i
	}
	return j, nil
}

// store returns, once it is on the disk, the first answer that was given at a's turn.
func (j *journal) store(a answer) (answer, error) {
	first, err := j.first(a)
	if err != nil {
		return answer{}, err
	}
	return first, j.flush()
}

func (j *journal) first(a answer) (answer, error) {
	j.indexing.Lock()
	defer j.indexing.Unlock()
	if i, known := j.index[a.turn()]; known {
		return j.answers[i], nil
	}
	line, err := json.Marshal(a)
	if err == nil {
		err = j.add(line)
	}
	if err == nil {
		j.index[a.turn()], j.answers = len(j.answers), append(j.answers, a)
	}
	return a, err
}

// stored returns the answers so far, which the caller must not change.
func (j *journal) stored() []answer {
	j.indexing.Lock()
	defer j.indexing.Unlock()
	return j.answers[:len(j.answers):len(j.answers)]
}
