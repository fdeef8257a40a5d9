package crib

import "context"

type files struct{}

func (c *Crib) openFiles(context.Context) error { return nil }
