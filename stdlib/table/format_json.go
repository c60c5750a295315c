package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
)

const maxJSONDepth = 64

func readJSON(path string, members []string) (*Table, error) {
	content, err := readWhole(path)
	if err != nil {
		return nil, err
	}
	if len(content) > 0 && content[0] >= 0xef {
		if content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content); err != nil {
			return nil, err
		}
	}
	content = withoutPythonNumbers(bytes.TrimRight(content, " \t\r\n"))
	document := jsonDocument{content, extensionOf(path) != ".json"}
	if len(content) == 0 && !document.isLines {
		return nil, errors.New("there is no table: the file is empty")
	}
	if members == nil {
		return assemble(document.pieces()), nil
	}
	// Each line of JSON lines has members of its own.
	return stackLoosely(mapSlice(document.values(), func(value jsontext.Value) *Table {
		var pieces []piece
		for _, member := range members {
			found, name := jsonMember(value, member)
			pieces = append(pieces, jsonPieces(found, member, name, 0)...)
		}
		return assemble(pieces)
	})), nil
}

func readWhole(path string) ([]byte, error) {
	file, size, err := packed.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if size > MaxFileSize {
		return nil, fmt.Errorf("the file has %d bytes, and the limit is %d", size, int64(MaxFileSize))
	}
	content := make([]byte, size)
	_, err = io.ReadFull(file, content)
	return content, err
}

// withoutPythonNumbers respells NaN and Infinity, which Python writes though JSON does not have them.
func withoutPythonNumbers(content []byte) []byte {
	if !bytes.Contains(content, []byte("NaN")) && !bytes.Contains(content, []byte("Infinity")) {
		return content
	}
	mended, inString := make([]byte, 0, len(content)), false
	for i := 0; i < len(content); i++ {
		switch b := content[i]; {
		case inString && b == '\\' && i+1 < len(content):
			mended, i = append(mended, b, content[i+1]), i+1
		case !inString && bytes.HasPrefix(content[i:], []byte("NaN")):
			mended, i = append(mended, "null"...), i+len("NaN")-1
		case !inString && bytes.HasPrefix(content[i:], []byte("Infinity")):
			mended, i = append(mended, jsonInfinity...), i+len("Infinity")-1
		default:
			mended, inString = append(mended, b), inString != (b == '"')
		}
	}
	return mended
}

// jsonInfinity is valid JSON that parsers round to infinity.
const jsonInfinity = "1e999"

// A jsonReader fails with the line of a mistake.
type jsonReader struct {
	*jsontext.Decoder
	content []byte
}

func newJSONReader(content []byte) *jsonReader {
	return &jsonReader{jsontext.NewDecoder(bytes.NewBuffer(content), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)), content}
}

func (r *jsonReader) reject(err error) {
	offset := r.InputOffset()
	if cause, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = cause.ByteOffset, cause.Err
	}
	fail("line %d is not valid JSON: %v", 1+bytes.Count(r.content[:min(int(offset), len(r.content))], []byte("\n")), err)
}

// value returns the next value as it is written.
func (r *jsonReader) value() jsontext.Value {
	value, err := r.ReadValue()
	if err != nil {
		r.reject(err)
	}
	end := int(r.InputOffset())
	return r.content[end-len(value) : end] // the decoder's own lasts only until the next call
}

// bracket passes the start or end of a list or object.
func (r *jsonReader) bracket() {
	if _, err := r.ReadToken(); err != nil {
		r.reject(err)
	}
}

// more reports whether the list or object goes on, and otherwise passes its end.
func (r *jsonReader) more() bool {
	if kind := r.PeekKind(); kind != ']' && kind != '}' {
		return true
	}
	r.bracket()
	return false
}

func (r *jsonReader) atEnd() bool { return int(r.InputOffset()) == len(r.content) }

func unquoted(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // what is not UTF-8 becomes U+FFFD
	return text
}

// jsonParts returns the items of a list, or the names and values of an object.
func jsonParts(value jsontext.Value) (names []string, parts []jsontext.Value) {
	if value.Kind() != '{' && value.Kind() != '[' {
		return nil, nil
	}
	r := newJSONReader(value)
	for r.bracket(); r.more(); parts = append(parts, r.value()) {
		if value.Kind() == '{' {
			names = append(names, string(unquoted(r.value())))
		}
	}
	return names, parts
}

// jsonMember follows a path such as "sessions[0].trials", and also returns the last name in it.
func jsonMember(value jsontext.Value, path string) (found jsontext.Value, name string) {
	name = "value"
	for rest := path; rest != ""; rest = strings.TrimPrefix(rest, ".") {
		names, parts := jsonParts(value)
		if inside, ok := strings.CutPrefix(rest, "["); ok {
			inside, rest, _ = strings.Cut(inside, "]")
			i, err := strconv.Atoi(inside)
			if err != nil || i < 0 || i >= len(parts) {
				fail("%q asks for item %s, counted from 0, of %d", path, inside, len(parts))
			}
			value = parts[i]
			continue
		}
		if name = rest; !slices.Contains(names, name) {
			name = rest[:strings.IndexAny(rest+".", ".[")]
		}
		i := slices.Index(names, name)
		if i < 0 && value.Kind() == '[' {
			fail("%q asks a list for %q; pick an item first, as in \"[0].%[2]s\"", path, name)
		} else if i < 0 {
			fail("there is no member %q%s", name, spell.Suggest(name, names))
		}
		value, rest = parts[i], rest[len(name):]
	}
	return value, name
}

// A jsonDocument is one value, or several in a row as in JSON lines.
type jsonDocument struct {
	content []byte
	isLines bool // even if there is only one
}

func (d jsonDocument) values() (values []jsontext.Value) {
	for r := newJSONReader(d.content); !r.atEnd(); {
		values = append(values, r.value())
	}
	return values
}

func (d jsonDocument) pieces() []piece {
	r := newJSONReader(d.content)
	if !d.isLines && r.PeekKind() != '[' {
		if first := r.value(); r.atEnd() {
			return jsonPieces(first, "", "value", 0)
		}
		r = newJSONReader(d.content)
	}
	rows := newJSONRows("value")
	for !r.atEnd() {
		// JATOS puts each participant's list of records on a line.
		if rest := bytes.TrimLeft(d.content[r.InputOffset():], " \t\r\n"); rest[0] == '[' && (!d.isLines || startsWithObject(rest)) {
			rows.addList(r)
		} else {
			rows.add(r)
		}
	}
	return spread(rows.columns(), "")
}

func startsWithObject(list []byte) bool {
	return bytes.HasPrefix(bytes.TrimLeft(list, "[ \t\r\n"), []byte("{"))
}

// jsonPieces makes columns of a value that has been checked.
func jsonPieces(value jsontext.Value, member, name string, depth int) []piece {
	if depth > maxJSONDepth {
		fail("objects are nested more than %d deep", maxJSONDepth)
	}
	rows := newJSONRows(name)
	switch value.Kind() {
	case '[':
		if rows.addList(newJSONReader(value)); rows.count == 0 {
			return []piece{single(Numbers(name), member)}
		}
		return spread(rows.columns(), member)
	case '{':
	default:
		rows.add(newJSONReader(value))
		return []piece{single(rows.columns()[0], member)}
	}
	names, parts := jsonParts(value)
	if columns := pandasColumns(names, parts); columns != nil {
		return spread(columns, member)
	}
	var pieces []piece
	for i, part := range parts {
		inner := names[i]
		if depth > 0 && part.Kind() != '[' {
			inner = name + "." + inner
		}
		pieces = append(pieces, jsonPieces(part, strings.TrimPrefix(member+"."+names[i], "."), inner, depth+1)...)
	}
	return pieces
}

// pandasColumns reads an object in one of the layouts of pandas' to_json, and otherwise returns nil.
func pandasColumns(names []string, parts []jsontext.Value) []*Column {
	rows := newJSONRows("value")
	data, headings := slices.Index(names, "data"), slices.Index(names, "columns")
	switch isList := data >= 0 && parts[data].Kind() == '['; {
	case isList && len(names) == 2 && slices.Contains(names, "schema"):
		rows.addList(newJSONReader(parts[data]))
		return rows.columns()
	case isList && headings >= 0 && (len(names) == 2 || len(names) == 3 && slices.Contains(names, "index")):
		_, given := jsonParts(parts[headings])
		if rows.addList(newJSONReader(parts[data])); rows.count == 0 {
			return mapSlice(given, func(heading jsontext.Value) *Column { return Numbers(jsonText(heading)) })
		}
		t := readSettings{rows: -1, header: mapSlice(given, jsonText)}.trim(New(rows.columns()...))
		if index := slices.Index(names, "index"); index >= 0 {
			_, labels := jsonParts(parts[index])
			return withIndex(t, mapSlice(labels, jsonText))
		}
		return t.Columns()
	case len(parts) == 0 || slices.ContainsFunc(parts, func(part jsontext.Value) bool { return part.Kind() != '{' }):
		return nil
	}
	// An object of objects with the same keys: labelled rows, unless the keys are the numbers of rows.
	keys, _ := jsonParts(parts[0])
	var columns []*Column
	areRows := slices.ContainsFunc(keys, func(key string) bool { return strings.Trim(key, "0123456789") != "" })
	for i, part := range parts {
		others, values := jsonParts(part)
		if !slices.Equal(others, keys) || areRows && (len(parts) == 1 || slices.ContainsFunc(values, func(v jsontext.Value) bool { return v.Kind() == '[' })) {
			return nil
		} else if areRows {
			rows.add(newJSONReader(part))
			continue
		}
		column := jsonColumn{mixture: mixture{name: names[i]}}
		for _, value := range values {
			column.add(value)
		}
		columns = append(columns, column.column())
	}
	if areRows {
		return append([]*Column{Texts("key", names...)}, rows.columns()...)
	}
	return withIndex(New(columns...), keys)
}

// withIndex keeps pandas' row labels, which may be the observers, unless they only count from 0.
func withIndex(t *Table, labels []string) []*Column {
	if countsFrom(0, labels) {
		return t.Columns()
	}
	return withSource(t, numbersIfAll(Texts("index", labels...))).Columns()
}

func jsonText(value jsontext.Value) string {
	if value.Kind() == '"' {
		return string(unquoted(value))
	}
	return string(value)
}
