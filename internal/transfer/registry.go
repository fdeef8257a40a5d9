package transfer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

// registrySection holds the registrations, the hidden names and the declared edges.
func registrySection(c *crib.Crib) section {
	return section{
		key: "registry",
		export: func(ctx context.Context) (json.RawMessage, error) {
			registry, err := c.Registry(ctx)
			return catalog.JSON(registry), err
		},
		restore: func(ctx context.Context, _ string, doc json.RawMessage) ([]string, error) {
			var incoming catalog.Registry
			if err := json.Unmarshal(doc, &incoming); err != nil {
				return nil, err
			}
			here, err := c.Registry(ctx)
			if err != nil {
				return nil, err
			}
			known := map[[2]string]bool{}
			for _, r := range here.Registrations {
				known[[2]string{r.Server, r.Name}] = true
			}
			total := len(incoming.Registrations)
			incoming.Registrations = slices.DeleteFunc(incoming.Registrations, func(r catalog.Registration) bool {
				return known[[2]string{r.Server, r.Name}]
			})
			if err := c.Restore(ctx, incoming); err != nil {
				return nil, err
			}
			added := len(incoming.Registrations)
			return []string{fmt.Sprintf("Registrations: %d new, %d already here. Declared edges: %d.", added, total-added, len(incoming.Edges))}, nil
		},
	}
}
