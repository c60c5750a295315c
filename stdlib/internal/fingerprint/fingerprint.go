// Package fingerprint hashes settings, for the keys of the cache.
package fingerprint

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unsafe"
)

// A Digester is an unchanging value that stands for its content with a short text.
type Digester interface{ Digest() string }

// maxDepth ends the walk of a value that contains itself.
const maxDepth = 64

var libraries = strings.TrimSuffix(reflect.TypeFor[Digester]().PkgPath(), "internal/fingerprint")

// Of returns a hash of the values' types and contents. It returns "" if they hold anything whose
// behaviour no hash can follow: a function, or a type from outside sheen's libraries, whose
// methods may have been redefined. Maps and channels are refused too.
func Of(values ...any) string {
	hash := sha256.New()
	if !write(hash, reflect.ValueOf(values), 0) {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func write(w io.Writer, v reflect.Value, depth int) bool {
	if depth > maxDepth || foreign(v.Type()) {
		return false
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			fmt.Fprint(w, "nil;")
			return true
		}
		fmt.Fprintf(w, "%s %s:", v.Elem().Type().PkgPath(), v.Elem().Type())
		if digester, ok := asDigester(v); ok {
			fmt.Fprintf(w, "%q;", digester.Digest())
			return true
		}
		return write(w, v.Elem(), depth+1)
	case reflect.Struct:
		return writeParts(w, v.NumField(), v.Field, depth)
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Type().Elem() == reflect.TypeFor[float32]() { // pixels
			fmt.Fprintf(w, "%d:", v.Len())
			_, _ = w.Write(unsafe.Slice((*byte)(v.UnsafePointer()), 4*v.Len())) // a hash never fails
			return true
		}
		return writeParts(w, v.Len(), v.Index, depth)
	case reflect.Func, reflect.Map, reflect.Chan, reflect.UnsafePointer:
		return v.IsNil()
	default:
		fmt.Fprintf(w, "%#v;", v)
		return true
	}
}

func writeParts(w io.Writer, count int, part func(int) reflect.Value, depth int) bool {
	fmt.Fprintf(w, "%d:", count)
	for i := range count {
		if !write(w, part(i), depth+1) {
			return false
		}
	}
	return true
}

func foreign(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer && t.Name() == "" { // even a nil one has its type's methods
		t = t.Elem()
	}
	return t.PkgPath() != "" && !strings.HasPrefix(t.PkgPath(), libraries)
}

// asDigester also reaches pointers in unexported fields.
func asDigester(v reflect.Value) (Digester, bool) {
	if v.Kind() != reflect.Pointer {
		return nil, false
	}
	digester, ok := reflect.NewAt(v.Type().Elem(), v.UnsafePointer()).Interface().(Digester)
	return digester, ok
}
