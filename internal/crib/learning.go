package crib

import "context"

type learning struct{}

func (c *Crib) openLearning(context.Context) error { return nil }
