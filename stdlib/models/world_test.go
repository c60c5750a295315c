package models_test

import (
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/papers/storrs"
)

func init() { models.SheetWorld = storrs.Main }
