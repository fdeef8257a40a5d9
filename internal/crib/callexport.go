package crib

import (
	"context"

	"toolcrib/internal/store"
)

// EachLoggedCall visits the call log, the oldest call first, until visit fails.
func (c *Crib) EachLoggedCall(ctx context.Context, visit func(store.Call) error) error {
	for after := int64(0); ; {
		calls, err := c.store.CallPage(ctx, after)
		if err != nil || len(calls) == 0 {
			return storeError(err)
		}
		for _, call := range calls {
			if err := visit(call); err != nil {
				return err
			}
			after = call.ID
		}
	}
}
