package imageset

import "context"

const fileColumn = "file"

// Open returns the set that is stored in a folder.
func Open(_ context.Context, path string) (*Set, error) { return openStored(path) }
