package crib

import "context"

type upstreams struct{}

func (c *Crib) openUpstreams(context.Context) error { return nil }
