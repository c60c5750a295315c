package engine

import (
	"context"
	"fmt"
	"os"

	"github.com/sheen-lab/sheen/kernel/engine/modules"
	"github.com/sheen-lab/sheen/kernel/engine/source"
)

// importModules loads those of a cell's imports that were not installed with the kernel. It also
// says if any package that was so loaded has since been edited.
func (e *Engine) importModules(ctx context.Context, imports []source.Import) error {
	for _, imported := range imports {
		if e.modules.Prebound(imported.Path) {
			continue
		}
		if err := e.importModule(ctx, modules.Import{Path: imported.Path, Lab: e.modules.Lab()}); err != nil {
			return source.Errors{{Position: imported.Position, Message: err.Error()}}
		}
	}
	if notice := e.modules.Stale(); notice != "" {
		fmt.Fprintf(os.Stderr, "Note: %s.\n", notice)
	}
	return nil
}

func (e *Engine) importModule(ctx context.Context, wanted modules.Import) error {
	table, err := e.modules.Import(ctx, wanted)
	if err == nil {
		e.config.Symbols[wanted.Path], e.remembered = table, nil
	}
	return err
}
