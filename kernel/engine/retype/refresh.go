package retype

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sheen-lab/sheen/kernel/engine/abi"
)

// A region is a run of values in memory.
type region struct {
	start unsafe.Pointer
	t     reflect.Type
	count int
	// foreign says that it was reached through a library's struct.
	foreign bool
}

type walker struct {
	queue  []region
	seen   map[region]bool
	copies map[region]unsafe.Pointer
	holds  map[reflect.Type]bool
}

// Refresh gives every interface value that can be reached from the pointers the latest version of
// its type. It cannot see what closures have captured.
func Refresh(pointers []reflect.Value) {
	w := &walker{seen: map[region]bool{}, copies: map[region]unsafe.Pointer{}, holds: map[reflect.Type]bool{}}
	for _, pointer := range pointers {
		w.follow(region{pointer.UnsafePointer(), Latest(pointer.Type().Elem()), 1, false})
	}
	for len(w.queue) > 0 {
		next := w.queue[len(w.queue)-1]
		w.queue = w.queue[:len(w.queue)-1]
		w.visitAll(next)
	}
}

func (w *walker) follow(r region) {
	if r.start != nil && w.holdsInterface(r.t) && !w.seen[r] {
		w.seen[r] = true
		w.queue = append(w.queue, r)
	}
}

func (w *walker) holdsInterface(t reflect.Type) bool {
	holds, known := w.holds[t]
	if !known {
		seen := map[reflect.Type]bool{}
		var search func(reflect.Type) bool
		search = func(t reflect.Type) bool {
			if seen[t] || t.Kind() == reflect.Func {
				return false
			}
			seen[t] = true
			return t.Kind() == reflect.Interface || t == reflect.TypeFor[sync.Map]() || slices.ContainsFunc(components(t), search)
		}
		holds = search(t)
		w.holds[t] = holds
	}
	return holds
}

func (w *walker) visitAll(r region) (changed bool) {
	for i := range r.count {
		changed = w.visit(unsafe.Add(r.start, uintptr(i)*r.t.Size()), r.t, r.foreign) || changed
	}
	return changed
}

// visit refreshes one value, queues what it points to, and reports whether its own bytes changed.
func (w *walker) visit(at unsafe.Pointer, t reflect.Type, foreign bool) (changed bool) {
	if !w.holdsInterface(t) {
		return false
	}
	switch t.Kind() {
	case reflect.Interface:
		return w.visitInterface((*abi.Words)(at), t, foreign)
	case reflect.Pointer:
		w.follow(region{*(*unsafe.Pointer)(at), t.Elem(), 1, foreign})
	case reflect.Slice:
		slice := *(*[]struct{})(at)
		w.follow(region{unsafe.Pointer(unsafe.SliceData(slice)), t.Elem(), cap(slice), foreign})
	case reflect.Chan:
		if channel := *(*unsafe.Pointer)(at); channel != nil {
			buffer, capacity := abi.ChannelBuffer(channel)
			w.follow(region{buffer, t.Elem(), capacity, foreign})
		}
	case reflect.Array:
		return w.visitAll(region{at, t.Elem(), t.Len(), foreign})
	case reflect.Struct:
		if t == reflect.TypeFor[sync.Map]() {
			w.visitSyncMap((*sync.Map)(at))
			break
		}
		for field := range t.Fields() {
			changed = w.visit(unsafe.Add(at, field.Offset), field.Type, foreign || isLibrary(t)) || changed
		}
	case reflect.Map:
		if !foreign { // to read a map while a library's goroutine writes it would be fatal
			w.visitMap(reflect.NewAt(t, at).Elem())
		}
	}
	return changed
}

func isLibrary(t reflect.Type) bool { return t.PkgPath() != "" && t.PkgPath() != "main" }

func (w *walker) visitInterface(words *abi.Words, inter reflect.Type, foreign bool) (changed bool) {
	before := *words
	if before.Tag == nil {
		return false
	}
	concrete := abi.TypeAt(dynamicType(before.Tag, inter))
	if tag := tagFor(inter, Latest(concrete)); tag != nil && tag != before.Tag {
		concrete, changed = Latest(concrete), atomic.CompareAndSwapPointer(&words.Tag, before.Tag, tag)
	}
	switch {
	case !w.holdsInterface(concrete):
	case abi.Data(reflect.Zero(concrete).Interface()) == nil: // the value is the word itself
		w.visit(unsafe.Pointer(&before.Data), concrete, foreign)
	case !isLibrary(concrete):
		// The box may be in read-only memory. It is never written to, so a copy serves as well.
		box := region{before.Data, concrete, 1, foreign}
		if w.copies[box] == nil {
			fresh := reflect.New(concrete)
			fresh.Elem().Set(reflect.NewAt(concrete, before.Data).Elem())
			w.copies[box] = fresh.UnsafePointer()
			copied := region{fresh.UnsafePointer(), concrete, 1, foreign}
			w.copies[copied] = copied.start
			w.follow(copied)
		}
		changed = atomic.CompareAndSwapPointer(&words.Data, before.Data, w.copies[box]) || changed
	}
	return changed
}

func (w *walker) visitSyncMap(m *sync.Map) {
	for oldKey, oldValue := range m.Range {
		key, value := oldKey, oldValue
		keyChanged := w.visit(unsafe.Pointer(&key), reflect.TypeFor[any](), false)
		if keyChanged {
			m.Delete(oldKey)
		}
		if w.visit(unsafe.Pointer(&value), reflect.TypeFor[any](), false) || keyChanged {
			m.Store(key, value)
		}
	}
}

func (w *walker) visitMap(m reflect.Value) {
	identity := region{start: m.UnsafePointer(), t: m.Type()}
	if w.seen[identity] {
		return
	}
	w.seen[identity] = true
	for _, oldKey := range m.MapKeys() {
		oldValue := m.MapIndex(oldKey)
		if !oldValue.IsValid() { // the key holds a NaN
			continue
		}
		key, value := reflect.New(m.Type().Key()), reflect.New(m.Type().Elem())
		key.Elem().Set(oldKey)
		value.Elem().Set(oldValue)
		keyChanged := w.visit(key.UnsafePointer(), m.Type().Key(), false)
		if keyChanged {
			m.SetMapIndex(oldKey, reflect.Value{})
		}
		if w.visit(value.UnsafePointer(), m.Type().Elem(), false) || keyChanged {
			m.SetMapIndex(key.Elem(), value.Elem())
		}
	}
}
