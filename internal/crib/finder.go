package crib

import "context"

type finder struct{}

func (c *Crib) openFinder(context.Context) error { return nil }
