package crib

import "context"

type registry struct{}

func (c *Crib) openRegistry(context.Context) error { return nil }
