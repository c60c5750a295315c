package display

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxText     = 10_000 // bytes of text, give or take the closing brackets
	maxElements = 100    // of one slice or map
	maxDepth    = 20
	maxSorted   = 10_000 // keys of a larger map are an arbitrary sample
)

// A formatter stops at its limits as it goes, which fmt cannot do.
type formatter struct {
	strings.Builder
	enclosing []reference
	depth     int
}

// A reference identifies a pointer, slice or map.
type reference struct {
	address uintptr
	length  int
	typ     reflect.Type
}

func format(value any) string {
	var f formatter
	f.value(reflect.ValueOf(value))
	return f.String()
}

func (f *formatter) value(v reflect.Value) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		f.WriteString("<nil>")
		return
	}
	if text, ok := ownText(v); ok {
		f.text(text, func(s string) string { return s })
		return
	}
	switch v.Kind() {
	case reflect.String:
		f.text(v.String(), strconv.Quote)
	case reflect.Func, reflect.Chan:
		f.WriteString(v.Type().String())
	case reflect.Pointer, reflect.Slice, reflect.Map:
		f.referenced(v)
	case reflect.Array, reflect.Struct:
		f.composite(v)
	default:
		fmt.Fprint(f, v)
	}
}

// ownText calls the methods directly, because fmt would swallow their panics.
func ownText(v reflect.Value) (string, bool) {
	if !v.CanInterface() || v.NumMethod() == 0 {
		return "", false
	}
	switch value := v.Interface().(type) {
	case error:
		return value.Error(), true
	case fmt.Stringer:
		return value.String(), true
	case fmt.Formatter:
		return fmt.Sprint(value), true
	default:
		return "", false
	}
}

func (f *formatter) text(text string, quote func(string) string) {
	end := max(maxText-f.Len(), 80)
	if end >= len(text) {
		f.WriteString(quote(text))
		return
	}
	for range utf8.UTFMax - 1 {
		if !utf8.RuneStart(text[end]) {
			end--
		}
	}
	fmt.Fprintf(f, "%s… %d more bytes", quote(text[:end]), len(text)-end)
}

func (f *formatter) referenced(v reflect.Value) {
	self := reference{address: v.Pointer(), typ: v.Type()}
	if v.Kind() == reflect.Slice {
		self.length = v.Len()
	}
	if slices.Contains(f.enclosing, self) {
		f.WriteString("<cycle>")
		return
	}
	f.enclosing = append(f.enclosing, self)
	f.composite(v)
	f.enclosing = f.enclosing[:len(f.enclosing)-1]
}

func (f *formatter) composite(v reflect.Value) {
	if f.depth == maxDepth {
		f.WriteString("…")
		return
	}
	f.depth++
	switch v.Kind() {
	case reflect.Pointer:
		f.WriteString("&")
		f.value(v.Elem())
	case reflect.Struct:
		f.list("{", "}", v.NumField(), func(i int) {
			f.WriteString(v.Type().Field(i).Name + ":")
			f.value(v.Field(i))
		})
	case reflect.Map:
		entries := sortedEntries(v)
		f.list("map[", "]", v.Len(), func(i int) {
			f.value(entries[i].key)
			f.WriteString(":")
			f.value(entries[i].value)
		})
	default:
		f.list("[", "]", v.Len(), func(i int) { f.value(v.Index(i)) })
	}
	f.depth--
}

func (f *formatter) list(opening, closing string, length int, element func(i int)) {
	f.WriteString(opening)
	for i := range length {
		if i > 0 {
			f.WriteString(" ")
		}
		if i == maxElements || f.Len() >= maxText {
			fmt.Fprintf(f, "… %d more", length-i)
			break
		}
		element(i)
	}
	f.WriteString(closing)
}

type entry struct{ key, value reflect.Value }

func sortedEntries(m reflect.Value) []entry {
	var entries []entry
	for i := m.MapRange(); len(entries) < maxSorted && i.Next(); {
		entries = append(entries, entry{i.Key(), i.Value()})
	}
	slices.SortFunc(entries, func(a, b entry) int { return compareKeys(a.key, b.key) })
	return entries
}

func compareKeys(a, b reflect.Value) int {
	switch {
	case a.Kind() != b.Kind():
		return cmp.Compare(a.Kind(), b.Kind())
	case a.Kind() == reflect.Interface:
		return compareKeys(a.Elem(), b.Elem())
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case a.Kind() == reflect.Pointer:
		return cmp.Compare(a.Pointer(), b.Pointer())
	default:
		// A comparable value holds no slice or map, so fmt cannot go round in a cycle.
		return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
	}
}
