// Package obj reads the polygons of Wavefront OBJ files.
package obj

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/sheen-lab/sheen/stdlib/render/internal/surface"
)

// Limits on a file, besides those of package surface.
const (
	MaxBytes     = 2 << 30
	maxStatement = 1 << 20
	maxVectors   = 3 * surface.MaxTriangles // of each kind
)

var errLong = fmt.Errorf("a statement is over the limit of %d bytes", maxStatement)

type reader struct {
	model surface.Model
	lines []int // where each face is
	line  int
	// unended says that the last line has no line break.
	unended bool
}

// Read takes the statements v, vn and f, and passes over all others.
func Read(source io.Reader) (*surface.Model, error) {
	var r reader
	if err := r.readLines(source); err != nil {
		if r.unended {
			err = fmt.Errorf("%w; the file seems to be cut short", err)
		}
		return nil, fmt.Errorf("line %d: %w", r.line, err)
	}
	if err := r.checkWhole(); err != nil {
		return nil, err
	}
	return &r.model, nil
}

func (r *reader) readLines(source io.Reader) error {
	scanner := bufio.NewScanner(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 1<<16), maxStatement)
	scanner.Split(r.splitLines)
	var statement []byte
	var fields []string
	for scanner.Scan() {
		r.line++
		if bytes.IndexByte(scanner.Bytes(), 0) >= 0 {
			return errors.New("this is not text, as an OBJ file is")
		}
		line, _, _ := bytes.Cut(scanner.Bytes(), []byte("#"))
		line, continued := bytes.CutSuffix(bytes.TrimSpace(line), []byte(`\`))
		if statement = append(append(statement, line...), ' '); len(statement) > maxStatement {
			return errLong
		}
		fields = fields[:0]
		if continued && isGeometry(statement) { // elsewhere a backslash may end a Windows path
			continue
		}
		if fields = slices.AppendSeq(fields, strings.FieldsSeq(string(statement))); len(fields) > 0 {
			if err := r.take(fields[0], fields[1:]); err != nil {
				return err
			}
		}
		statement = statement[:0]
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		r.line++
		return errLong
	}
	if scanner.Err() == nil && len(statement) > 0 {
		r.unended = true
		return errors.New("the statement is continued, but nothing follows")
	}
	return scanner.Err()
}

func isGeometry(statement []byte) bool { return statement[0] == 'v' || statement[0] == 'f' }

// splitLines knows the line breaks of Unix, Windows and the old Mac OS.
func (r *reader) splitLines(data []byte, atEnd bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEnd && len(data) > 0:
		r.unended = true
		return len(data), data, nil
	case end < 0, end == len(data)-1 && !atEnd:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

func (r *reader) take(keyword string, fields []string) (err error) {
	switch keyword {
	case "v":
		r.model.Positions, err = appendVector(r.model.Positions, "vertex", fields)
	case "vn":
		r.model.Normals, err = appendVector(r.model.Normals, "normal", fields)
	case "f":
		err = r.takeFace(fields)
	}
	return err
}

// appendVector ignores what follows the coordinates: a weight or a colour.
func appendVector(vectors []r3.Vec, kind string, fields []string) ([]r3.Vec, error) {
	if len(fields) < 3 {
		return nil, fmt.Errorf("a %s needs 3 coordinates, and this has %d", kind, len(fields))
	}
	if len(vectors) == maxVectors {
		return nil, fmt.Errorf("this %s is over the limit of %d", kind, maxVectors)
	}
	var xyz [3]float64
	for i := range xyz {
		value, err := strconv.ParseFloat(fields[i], 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return nil, fmt.Errorf("a %s has the coordinate %.40q, which is not a finite number", kind, fields[i])
		}
		xyz[i] = value
	}
	return append(vectors, r3.Vec{X: xyz[0], Y: xyz[1], Z: xyz[2]}), nil
}

func (r *reader) takeFace(fields []string) error {
	face := make([]surface.Corner, len(fields))
	for i, field := range fields {
		if r.unended && (strings.Count(field, "/") != strings.Count(fields[0], "/") || strings.HasSuffix(field, "/") != strings.HasSuffix(fields[0], "/")) {
			return fmt.Errorf("the corner %.40q is incomplete", field)
		}
		position, rest, _ := strings.Cut(field, "/")
		_, normal, _ := strings.Cut(rest, "/")
		var err error
		if face[i].Position, err = index(position, "vertex", len(r.model.Positions)); err != nil {
			return err
		}
		if face[i].Normal = surface.NoNormal; normal != "" && normal != "0" {
			if face[i].Normal, err = index(normal, "normal", len(r.model.Normals)); err != nil {
				return err
			}
		}
	}
	if len(face) > 0 && len(face) < 3 && !r.unended {
		return nil // a point or a line, which some programs write as a face
	}
	r.lines = append(r.lines, r.line)
	return r.model.Add(face)
}

// index counts from 0. A negative number in the file counts back from the vectors read so far.
func index(text, kind string, read int) (int32, error) {
	number, err := strconv.Atoi(text)
	switch {
	case err != nil || number == 0 || number > maxVectors:
		return 0, fmt.Errorf("%.40q is not the number of a %s, which is from 1 to %d, or negative", text, kind, maxVectors)
	case number < -read:
		return 0, fmt.Errorf("a face refers to %s %d, but only %d come before it", kind, number, read)
	case number < 0:
		return int32(read + number), nil
	}
	return int32(number - 1), nil
}

func (r *reader) checkWhole() error {
	m := &r.model
	if len(m.Faces) == 0 {
		return fmt.Errorf("line %d: the file ends without any face, after %d vertices; it is cut short, or is not a mesh of polygons", r.line, len(m.Positions))
	}
	used := make([]bool, len(m.Positions))
	for i, face := range m.Faces {
		for _, c := range face {
			if int(c.Position) >= len(m.Positions) {
				return fmt.Errorf("line %d: a face refers to vertex %d, but the file has %d", r.lines[i], c.Position+1, len(m.Positions))
			}
			if int(c.Normal) >= len(m.Normals) {
				return fmt.Errorf("line %d: a face refers to normal %d, but the file has %d", r.lines[i], c.Normal+1, len(m.Normals))
			}
			used[c.Position] = true
		}
	}
	// The format has no end mark. Small files are typed, and often lack the last line break.
	const typedLines = 200
	if r.unended && r.line > typedLines && slices.Contains(used, false) {
		return fmt.Errorf("line %d: the file seems to be cut short, since it stops within a line and some vertices are in no face; if it is whole, end it with a line break", r.line)
	}
	return nil
}
