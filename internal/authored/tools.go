package authored

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// Where a version came from.
const (
	byHand     = "manual"
	byImport   = "import"
	byRollback = "rollback"
)

// Change is an edit of a tool; what is nil stays as it is.
type Change struct {
	Name        *string   `json:"name"`
	Description *string   `json:"description"`
	Code        *string   `json:"python_code"`
	Declared    *[]string `json:"declared_tools"`
	Enabled     *bool     `json:"enabled"`
	TimeoutMS   *int      `json:"timeout_ms"`
	// Notes tell the reviewer why.
	Notes string `json:"notes"`
}

// FullName is the catalog name that a tool's newest version has, or will have.
func FullName(t Tool) string { return catalog.Name(t.Server.Name, t.Current.Name) }

// TimeoutMS is how long a tool may run.
func TimeoutMS(t Tool) int { return cmp.Or(t.Current.TimeoutMS, t.Server.TimeoutMS) }

// Tools lists the tools of the server with this id, or all for "".
func (s *Service) Tools(ctx context.Context, serverID string) ([]Tool, error) {
	return s.store.Authored().Tools(ctx, serverID)
}

// Tool finds one tool.
func (s *Service) Tool(ctx context.Context, key string) (Tool, error) {
	return findTool(ctx, s.store.Authored(), key)
}

func findTool(ctx context.Context, view store.AuthoredView, key string) (Tool, error) {
	tool, err := view.Tool(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		tools, err := view.Tools(ctx, "")
		if err != nil {
			return tool, err
		}
		if i := slices.IndexFunc(tools, func(t Tool) bool { return FullName(t) == key }); i >= 0 {
			return tools[i], nil
		}
	}
	return tool, missing(err, "tool", key, "mcpbox_list_tools")
}

// Versions lists a tool's versions, newest first.
func (s *Service) Versions(ctx context.Context, tool Tool) ([]Version, error) {
	return s.store.Authored().Versions(ctx, tool.ID)
}

// CreateTool adds a draft. The change must have a name and code.
func (s *Service) CreateTool(ctx context.Context, caller catalog.Caller, serverKey string, change Change) (tool Tool, err error) {
	if err := s.mayEdit(caller); err != nil {
		return tool, err
	}
	apply, err := s.prepare(ctx, caller, change)
	if err != nil {
		return tool, err
	}
	err = s.edit(ctx, func(e store.AuthoredEdit) error {
		server, err := findServer(ctx, e.AuthoredView, serverKey)
		if err != nil {
			return err
		}
		tool = newTool(caller, server, byHand)
		apply(&tool.Current)
		return saveTool(ctx, e, tool)
	})
	return tool, err
}

func newTool(caller catalog.Caller, server Server, origin string) Tool {
	now := nextMoment()
	return Tool{
		ID: uuid.NewString(), Server: server, CreatedBy: caller.ID, CreatedAt: now, Review: store.Review{Status: catalog.Draft},
		Current: Version{Number: 1, Enabled: true, Summary: "Created", Origin: origin, CreatedAt: now},
	}
}

// prepare checks a change, which takes Python, and so is done before the transaction that applies it.
func (s *Service) prepare(ctx context.Context, caller catalog.Caller, c Change) (apply func(*Version), err error) {
	var analysis Analysis
	if err = checkLength("note", c.Notes, maxDescription); c.Name != nil && err == nil {
		err = checkName("tool", *c.Name)
	}
	if c.Description != nil && err == nil {
		err = checkLength("description", *c.Description, maxDescription)
	}
	if c.TimeoutMS != nil && err == nil {
		err = checkTimeout(*c.TimeoutMS)
	}
	if c.Declared != nil && err == nil {
		var names []string
		names, err = s.resolveDeclared(ctx, caller, *c.Declared)
		c.Declared = &names
	}
	if c.Code != nil && err == nil {
		analysis, err = s.Analyse(ctx, *c.Code)
	}
	return func(v *Version) {
		assign(&v.Name, c.Name)
		assign(&v.Description, c.Description)
		assign(&v.Declared, c.Declared)
		assign(&v.Enabled, c.Enabled)
		assign(&v.TimeoutMS, c.TimeoutMS)
		if c.Code != nil {
			v.Code, v.Schema, v.Imports = *c.Code, analysis.Schema, analysis.Imports
			if v.Number == 1 && v.Description == "" {
				v.Description = catalog.Clip(analysis.Summary, maxDescription)
			}
		}
	}, err
}

func assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// resolveDeclared gives catalog names, so that the reviewer sees exactly what will be called.
func (s *Service) resolveDeclared(ctx context.Context, caller catalog.Caller, spellings []string) ([]string, error) {
	var names []string
	for _, spelling := range spellings {
		entry, err := s.door.Resolve(ctx, caller, spelling)
		if err != nil {
			return nil, fmt.Errorf("declared_tools: %w", err)
		}
		if entry.Kind == catalog.KindManagement {
			return nil, catalog.Errorf(catalog.Invalid, "%s is one of toolcrib's own tools, which tool code may not call", entry.Name).
				WithHint("Declare each tool that the code calls by its own name.")
		}
		names = append(names, entry.Name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

var errNameTaken = errors.New("already exists")

// saveTool keeps names unique, counting those under which edited tools still serve.
func saveTool(ctx context.Context, e store.AuthoredEdit, tool Tool) error {
	others, err := e.Tools(ctx, tool.Server.ID)
	if err != nil {
		return err
	}
	for _, other := range others {
		if name := tool.Current.Name; other.ID != tool.ID && (other.Current.Name == name || other.Approved != nil && other.Approved.Name == name) {
			return catalog.Errorf(catalog.Invalid, "a tool named %s %w in %s, with the id %s", name, errNameTaken, tool.Server.Name, other.ID).
				WithHint("Change that one with mcpbox_update_tool, or choose another name.")
		}
	}
	return e.PutTool(ctx, tool)
}

// changeTool reads, changes and saves a tool in one transaction.
func (s *Service) changeTool(ctx context.Context, key string, change func(store.AuthoredEdit, *Tool) error) (tool Tool, err error) {
	var approvedBefore string
	err = s.edit(ctx, func(e store.AuthoredEdit) error {
		if tool, err = findTool(ctx, e.AuthoredView, key); err != nil {
			return err
		}
		approvedBefore = tool.ApprovedDigest
		if err := change(e, &tool); err != nil {
			return err
		}
		return saveTool(ctx, e, tool)
	})
	if err == nil && tool.DecidedBy == bySettings && tool.ApprovedDigest != approvedBefore {
		err = s.door.Audit(ctx, bySettings, "approve tool", FullName(tool), "id "+tool.ID)
	}
	return tool, err
}

// UpdateTool adds a version, unless the change changes nothing. The approved version serves until the new one is approved.
func (s *Service) UpdateTool(ctx context.Context, caller catalog.Caller, key string, change Change) (Tool, error) {
	if err := s.mayEdit(caller); err != nil {
		return Tool{}, err
	}
	if change == (Change{Notes: change.Notes}) {
		return Tool{}, catalog.Errorf(catalog.Invalid, "there is nothing to update").
			WithHint("Give at least one of name, description, python_code, declared_tools, enabled and timeout_ms.")
	}
	apply, err := s.prepare(ctx, caller, change)
	if err != nil {
		return Tool{}, err
	}
	return s.changeTool(ctx, key, func(_ store.AuthoredEdit, tool *Tool) error {
		before, next := tool.Current, tool.Current
		if before.SourceID != "" && (change.Code != nil || change.Declared != nil) {
			return catalog.Errorf(catalog.Invalid, "%s passes calls to an external source, and has no code", FullName(*tool)).
				WithHint("Write a new tool with mcpbox_create_tool.")
		}
		next.Number++
		apply(&next)
		changed := differences(before, next)
		if changed == nil {
			return nil
		}
		next.Summary, next.Origin, next.CreatedAt = "Changed "+strings.Join(changed, ", "), byHand, time.Now()
		tool.Current = next
		submitted := tool.Status == catalog.Approved || tool.Status == catalog.Pending
		if next.Code != before.Code || submitted && next.Digest() != before.Digest() {
			s.submit(tool, caller, change.Notes)
		}
		return nil
	})
}

func differences(a, b Version) (fields []string) {
	for field, differs := range map[string]bool{
		"name": a.Name != b.Name, "description": a.Description != b.Description, "python_code": a.Code != b.Code,
		"declared_tools": !slices.Equal(a.Declared, b.Declared), "enabled": a.Enabled != b.Enabled, "timeout_ms": a.TimeoutMS != b.TimeoutMS,
	} {
		if differs {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return fields
}

// Rollback adds a copy of an earlier version, which needs review like any edit.
func (s *Service) Rollback(ctx context.Context, caller catalog.Caller, key string, number int) (Tool, error) {
	if err := s.mayEdit(caller); err != nil {
		return Tool{}, err
	}
	return s.changeTool(ctx, key, func(e store.AuthoredEdit, tool *Tool) error {
		versions, err := e.Versions(ctx, tool.ID)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(versions, func(v Version) bool { return v.Number == number })
		if i < 0 {
			return catalog.Errorf(catalog.NotFound, "version %d of %s not found", number, FullName(*tool)).
				WithHint("Its versions are 1 to %d.", tool.Current.Number)
		}
		next := versions[i]
		next.Number, next.Origin, next.CreatedAt = tool.Current.Number+1, byRollback, time.Now()
		next.Summary = fmt.Sprintf("Rolled back to version %d", number)
		tool.Current = next
		s.submit(tool, caller, "")
		return nil
	})
}

// DeleteTool removes a tool with its versions and its log.
func (s *Service) DeleteTool(ctx context.Context, caller catalog.Caller, key string) (tool Tool, err error) {
	if err := s.mayEdit(caller); err != nil {
		return tool, err
	}
	if err := s.edit(ctx, func(e store.AuthoredEdit) error {
		if tool, err = findTool(ctx, e.AuthoredView, key); err != nil {
			return err
		}
		return e.DeleteTool(ctx, tool.ID)
	}); err != nil {
		return tool, err
	}
	return tool, s.door.Audit(ctx, caller.ID, "delete authored tool", FullName(tool), "")
}
