// Package retype moves values to the latest version of their type.
//
// A method added in a later cell makes a new runtime type with the same layout. Variables need
// nothing, but a value in an interface carries its type with it, and must be given the new one.
package retype

import (
	"maps"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/sheen-lab/sheen/kernel/engine/abi"
	"github.com/sheen-lab/sheen/kernel/engine/bridge"
)

// A lineage lists the versions of one type, latest first.
type lineage = []reflect.Type

// lineages is replaced whole, since cells' goroutines read it with no lock.
var lineages atomic.Pointer[map[unsafe.Pointer]lineage]

func lineageOf(descriptor unsafe.Pointer) lineage {
	if all := lineages.Load(); all != nil {
		return (*all)[descriptor]
	}
	return nil
}

// Latest returns the latest version of t.
func Latest(t reflect.Type) reflect.Type {
	if versions := lineageOf(abi.Descriptor(t)); versions != nil {
		return versions[0]
	}
	return t
}

// Supersede records that each key, and so each type that it is made of, has a later version.
func Supersede(successors map[reflect.Type]reflect.Type) {
	all := map[unsafe.Pointer]lineage{}
	if known := lineages.Load(); known != nil {
		maps.Copy(all, *known)
	}
	for old, latest := range successors {
		pair(all, reflect.PointerTo(old), reflect.PointerTo(latest))
	}
	lineages.Store(&all)
	atomic.StoreUint32(&bridge.Retyped, 1)
}

func pair(all map[unsafe.Pointer]lineage, old, latest reflect.Type) {
	known := all[abi.Descriptor(old)]
	if old == latest || known != nil && known[0] == latest {
		return
	}
	versions := lineage{latest}
	for _, version := range slices.Concat(lineage{old}, known, all[abi.Descriptor(latest)]) {
		if !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	for _, version := range versions {
		all[abi.Descriptor(version)] = versions
	}
	latestParts := components(latest)
	for i, part := range components(old) {
		pair(all, part, latestParts[i])
	}
}

func components(t reflect.Type) []reflect.Type {
	var parts []reflect.Type
	if t.Name() != "" {
		parts = append(parts, reflect.PointerTo(t))
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Chan:
		parts = append(parts, t.Elem())
	case reflect.Map:
		parts = append(parts, t.Key(), t.Elem())
	case reflect.Func:
		parts = slices.AppendSeq(slices.AppendSeq(parts, t.Ins()), t.Outs())
	case reflect.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type)
		}
	}
	return parts
}

// Retag is the hook of that name in package bridge.
func Retag(word uintptr, static, cases any) uintptr {
	if word == 0 {
		return 0
	}
	inter := reflect.TypeOf(static).Elem()
	versions := lineageOf(dynamicType(abi.Static(word), inter))
	if versions == nil {
		return word
	}
	wanted := versions[0]
	if cases == nil {
		inter = Latest(inter)
	} else {
		wanted = versionFor(reflect.TypeOf(cases), versions)
	}
	if tag := tagFor(inter, wanted); tag != nil {
		return uintptr(tag)
	}
	return word
}

// versionFor returns the version with which the first possible case would match.
func versionFor(cases reflect.Type, versions lineage) reflect.Type {
	for wanted := range cases.Ins() {
		outdated := wanted.Kind() == reflect.Interface && Latest(wanted) != wanted
		for _, version := range versions {
			if version == wanted || outdated && version.Implements(wanted) {
				return version
			}
		}
	}
	return versions[0]
}

func dynamicType(tag unsafe.Pointer, inter reflect.Type) unsafe.Pointer {
	if inter.NumMethod() == 0 {
		return tag
	}
	return (*abi.Itab)(tag).Type
}

// tagFor returns the first word of an interface value, or nil if the type does not implement it.
func tagFor(inter, concrete reflect.Type) unsafe.Pointer {
	if inter.NumMethod() == 0 {
		return abi.Descriptor(concrete)
	}
	return unsafe.Pointer(abi.FindItab(abi.Descriptor(inter), abi.Descriptor(concrete)))
}
