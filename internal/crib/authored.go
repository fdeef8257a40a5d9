package crib

import "context"

type authoredTools struct{}

func (c *Crib) openAuthored(context.Context) error { return nil }
