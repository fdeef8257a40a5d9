package crib

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/embed"
	"toolcrib/internal/memo"
	"toolcrib/internal/search"
)

// embeddingsOwner is the server name under which the endpoint's secrets are stored.
const embeddingsOwner = "embeddings"

// spareVectors is how many unused vectors a serving process leaves in the
// cache, so that a server that comes back need not be embedded again.
const spareVectors = 5000

type finder struct {
	// engine's Adjust may be set while the Crib opens.
	engine *search.Engine
	// searched runs on the search's path, after each search that has a query.
	searched []func(FindRequest, *Found)
}

func (c *Crib) openFinder(context.Context) error {
	engine := search.NewEngine(c.store, c.Log, c.modelOf(c.Config()))
	engine.Fetch, engine.Memo = c.Serving, memo.Open(c.Home.Cache())
	c.finder.engine = engine
	c.hooks.config = append(c.hooks.config, func(before, after *config.Config) {
		if before.Model != after.Model || !reflect.DeepEqual(before.Embeddings, after.Embeddings) {
			engine.SetModel(c.modelOf(after))
		}
	})
	c.hooks.sync = append(c.hooks.sync, c.syncIndex)
	c.hooks.tidy = append(c.hooks.tidy, func(ctx context.Context) error { return engine.Prune(ctx, spareVectors) })
	c.hooks.diagnose = append(c.hooks.diagnose, c.diagnoseIndex)
	c.hooks.close = append(c.hooks.close, engine.Close)
	c.AddTools(c.findTool())
	return nil
}

func (c *Crib) modelOf(cfg *config.Config) search.Model {
	return func() (embed.Options, error) {
		options := embed.Options{Model: cfg.Model, Dir: c.Home.Models}
		if cfg.Embeddings == nil {
			return options, nil
		}
		endpoint := *cfg.Embeddings
		options.Endpoint = &endpoint
		secrets, err := c.secretsOf(embeddingsOwner)
		if err != nil {
			return options, err
		}
		for _, field := range []*string{&endpoint.URL, &endpoint.Model, &endpoint.APIKey} {
			expanded, err := config.Expand(*field, lookUpIn(secrets))
			if err != nil {
				return options, fmt.Errorf("embeddings: %w", err)
			}
			*field = expanded
		}
		c.protect(endpoint.APIKey)
		return options, nil
	}
}

// DownloadModel fetches the model, unless it is there.
func (c *Crib) DownloadModel(ctx context.Context, report func(Progress)) error {
	return c.finder.engine.Download(ctx, func(done, total int64) {
		report(Progress{Text: "Downloading the search model", Done: done, Total: total})
	})
}

// Index returns when every entry is searchable by meaning. It needs the model.
func (c *Crib) Index(ctx context.Context, report func(Progress)) error {
	snapshot, err := c.Settled(ctx)
	if err != nil {
		return err
	}
	return c.finder.engine.Index(ctx, snapshot, func(done, total int64) {
		report(Progress{Text: "Indexing the catalog", Done: done, Total: total})
	})
}

func (c *Crib) syncIndex(ctx context.Context, report func(Progress)) ([]catalog.Fault, error) {
	err := c.DownloadModel(ctx, report)
	if err == nil {
		err = c.Index(ctx, report)
	}
	if err == nil {
		return nil, storeError(c.finder.engine.Prune(ctx, 0))
	}
	return []catalog.Fault{c.redactFault(modelFault(err))}, ctx.Err()
}

func modelFault(err error) catalog.Fault {
	fault := faultOf("model", err)
	fault.Cause += "; search is by keywords only"
	if errors.Is(err, embed.ErrNotDownloaded) {
		fault.Hint = "Run: toolcrib sync"
	}
	return fault
}

// Embed gives the texts' vectors, each of length 1, and the ID of the model
// that made them. It fails at once when search is by keywords only.
func (c *Crib) Embed(ctx context.Context, texts []string) (vectors [][]float32, modelID string, err error) {
	return c.finder.engine.Embed(ctx, texts)
}

// IndexStatus says how the model and the index stand.
func (c *Crib) IndexStatus(ctx context.Context) (search.Status, error) {
	snapshot, err := c.Snapshot(ctx)
	if err != nil {
		return search.Status{}, err
	}
	return c.finder.engine.Status(ctx, snapshot), nil
}

func (c *Crib) diagnoseIndex(ctx context.Context) []Finding {
	status, err := c.IndexStatus(ctx)
	if err != nil {
		return nil // Faults reports the catalog's
	}
	if status.Ready {
		_, _, status.Trouble = c.Embed(ctx, []string{"Is the model working?"})
	}
	switch {
	case errors.Is(status.Trouble, embed.ErrNotDownloaded):
		return []Finding{{Warning, modelFault(status.Trouble)}}
	case status.Trouble != nil:
		return []Finding{{Broken, modelFault(status.Trouble)}}
	case !status.Ready:
		return []Finding{{Healthy, catalog.Fault{Subject: "model", Cause: "none; search is by keywords only"}}}
	}
	index := Finding{Healthy, catalog.Fault{Subject: "index", Cause: fmt.Sprintf("%d of %d entries are searchable by meaning", status.Embedded, status.Entries)}}
	if status.Embedded < status.Entries {
		index.Health, index.Hint = Warning, "The next search indexes the rest. To do it now, run: toolcrib sync"
	}
	return []Finding{{Healthy, catalog.Fault{Subject: "model", Cause: status.Model}}, index}
}
