package crib

import (
	"context"
	"errors"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/secret"
	"toolcrib/internal/store"
)

// MoveTo copies this home's data and config into a team's PostgreSQL database,
// under the key in TOOLCRIB_KEY, else the home's own. The home keeps its data.
func (c *Crib) MoveTo(ctx context.Context, who, database string, replace bool) error {
	if !store.IsURL(database) {
		return catalog.Errorf(catalog.Invalid, "the destination is not a PostgreSQL URL").WithHint("Write it as postgres://user:password@host/database.")
	}
	c.protect(secret.ToRedact("toolcrib", config.Server{URL: database})...)
	target, err := store.Open(ctx, database)
	if err != nil {
		return c.redactError(err)
	}
	defer target.Close()
	if empty, err := target.IsEmpty(ctx); err != nil {
		return storeError(err)
	} else if !empty && !replace {
		return catalog.Errorf(catalog.Invalid, "the destination already holds toolcrib's data").
			WithHint("Nothing was changed. Name an empty database, or add --replace to overwrite it.")
	}
	team := &Crib{Options: c.Options, store: target}
	err = c.inScratchHome(func(scratch config.Home) error {
		if err := c.copyInto(ctx, scratch); err != nil {
			return err
		}
		copied, err := store.Open(ctx, scratch.Database())
		if err != nil {
			return err
		}
		defer copied.Close()
		return team.takeOver(ctx, copied, scratch)
	})
	if err != nil {
		return err
	}
	// An approval moves with the data, and so must not be good here as well.
	return errors.Join(c.store.ReopenHeldCalls(ctx), c.Audit(ctx, who, "migrate", "to PostgreSQL", ""))
}
