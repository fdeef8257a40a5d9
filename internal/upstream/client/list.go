package client

import (
	"context"
	"encoding/json"
	"errors"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// List names one of a server's lists, as its result does.
type List string

// The lists that a server may have.
const (
	Tools     List = "tools"
	Prompts   List = "prompts"
	Resources List = "resources"
	Templates List = "resourceTemplates"
)

// A drive or a database can list resources without end, and they would drown the tools in a search.
const (
	maxResources = 1000
	maxItems     = 50_000
	maxPages     = 5000
)

// Key is the member that identifies an item of the list.
func (l List) Key() string {
	switch l {
	case Resources:
		return "uri"
	case Templates:
		return "uriTemplate"
	}
	return "name"
}

// List reads every page of a list, and gives each usable item once. A server
// that has no such list gives an empty one.
func (s *Session) List(ctx context.Context, list List) ([]json.RawMessage, error) {
	method, capability, limit := string(list)+"/list", string(list), maxItems
	switch list {
	case Resources:
		limit = maxResources
	case Templates:
		method, capability = wire.MethodListTemplates, string(Resources)
	}
	declared := s.facts.capability(capability) != nil
	// Hand-written servers often have tools without declaring them.
	if !declared && list != Tools {
		return nil, nil
	}
	patience := startupTimeout(s.opts.Server)
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errTimeUp)
	defer cancel()
	items, err := s.pages(ctx, list, method, limit)
	if refusal, ok := errors.AsType[*catalog.RPCError](err); ok {
		if refusal.Code == catalog.RPCMethodNotFound || !declared {
			return nil, nil
		}
		return nil, catalog.Errorf(catalog.Unavailable, "%s refused %s: %w", s.opts.Name, method, err)
	} else if errors.Is(err, errTimeUp) {
		return nil, catalog.Errorf(catalog.TimedOut, `%s did not finish %s within %v (its "startupTimeout" setting)`, s.opts.Name, method, patience)
	}
	return items, err
}

func (s *Session) pages(ctx context.Context, list List, method string, limit int) ([]json.RawMessage, error) {
	var items []json.RawMessage
	keys, cursors := map[string]bool{}, map[string]bool{"": true}
	for params := (wire.Object{}); ; {
		answer, err := s.request(ctx, method, params)
		if err != nil {
			return nil, err
		}
		page, _ := wire.Elements(answer.Fields.Get(string(list)))
		for _, item := range page {
			fields := wire.AsObject(item)
			key := fields.Text(list.Key())
			if err := s.usable(key, fields); err != nil {
				s.logf("left %q out of its %s: %v", key, list, err)
			} else if !keys[key] {
				keys[key], items = true, append(items, item)
			}
		}
		cursor := answer.Fields.Text("nextCursor")
		if len(items) > limit || len(cursors) > maxPages {
			items = items[:min(len(items), limit)]
			s.logf("only the first %d of its %s are in the catalog", len(items), list)
			return items, nil
		} else if cursors[cursor] {
			return items, nil
		}
		cursors[cursor], params = true, wire.Object{{Key: "cursor", Value: wire.Quote(cursor)}}
	}
}

func (s *Session) usable(key string, item wire.Object) error {
	if key == "" {
		return errors.New("it has no name")
	}
	if s.facts.modern() && s.opts.Server.URL != "" {
		_, err := wire.ParamHeaders(item.Get("inputSchema"))
		return err
	}
	return nil
}
