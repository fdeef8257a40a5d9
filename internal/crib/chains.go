package crib

import "context"

type chains struct{}

func (c *Crib) openChains(context.Context) error { return nil }
