// Package thin links a compiled cell straight into the running process, without Go's linker.
//
// An ordinary plugin carries its own copy of the runtime and of all that it imports, though the
// dynamic linker then binds it to the worker's. Here only the cell's own symbols are put in memory,
// and every other is looked up by name. The runtime is then given the tables that Go's linker would
// have made, so that it can walk the new functions' stacks and find the new types.
//
// This rests on the internals of one release of Go, on one platform. It is an optimisation only:
// what it declines is linked as a plugin, and the two kinds of code work together.
package thin

import "errors"

// ErrDeclined means that an object has to be linked as a plugin. Nothing was loaded.
var ErrDeclined = errors.New("thin linking declined")

// CompilerFlags make an object that [Linker.Link] can load. The second has it name the runtime's
// functions, instead of numbering them.
var CompilerFlags = []string{"-dynlink", "-linkshared"}
