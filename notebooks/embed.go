// Package notebooks holds the notebooks that come with sheen, for `sheen lab` to hand out.
package notebooks

import "embed"

// Files holds the notebooks under the paths that they have in this folder.
//
//go:embed *.ipynb */*.ipynb
var Files embed.FS
