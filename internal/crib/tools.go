package crib

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// The toolsets that are more than a label on management tools.
const (
	CoreToolset   = "core"
	MCPBoxToolset = "mcpbox" // lists the published authored tools too
	AllToolset    = "all"    // every upstream, script and authored tool, directly
)

// Toolsets lists what serve --toolset accepts.
var Toolsets = []string{CoreToolset, "toolhub", "toolselect", "chainer", MCPBoxToolset, AllToolset}

// ErrNotRecognised is an importer's answer to a file or folder that is not its own.
var ErrNotRecognised = errors.New("not a format that this importer knows")

// Tool is one of toolcrib's own tools. Its Entry needs a Name, a Description
// and an InputSchema; the door checks arguments against that before Run.
type Tool struct {
	catalog.Entry
	// Toolset is where the tool is listed; with none it is only found by search.
	Toolset string
	Run     Runner
	// ErrorPrefix starts the text of each of its errors, the door's own included.
	ErrorPrefix string

	// relays marks a tool whose answer has been through the door; see relay.
	relays bool
}

// Runner runs a management tool.
type Runner func(context.Context, catalog.Call) (catalog.Result, error)

// Typed makes a Runner that decodes the arguments into a T.
func Typed[T any](run func(context.Context, catalog.Call, T) (catalog.Result, error)) Runner {
	return func(ctx context.Context, call catalog.Call) (catalog.Result, error) {
		var arguments T
		if err := json.Unmarshal(call.Arguments, &arguments); err != nil {
			return nil, catalog.Errorf(catalog.Invalid, "invalid arguments for %s: %w", call.Name, err).
				WithHint("describe_tool gives the schema.")
		}
		return run(ctx, call, arguments)
	}
}

// loosened mends what models and clients send to our own tools: null for an
// argument that they leave out, and 5.0 for 5.
func loosened(arguments json.RawMessage) json.RawMessage {
	fields := slices.DeleteFunc(wire.AsObject(arguments), func(field wire.Field) bool { return wire.IsNull(field.Value) })
	for i, field := range fields {
		if first := field.Value[0]; first != '-' && (first < '0' || first > '9') {
			continue
		}
		if number, err := strconv.ParseFloat(string(field.Value), 64); err == nil && number == math.Trunc(number) && math.Abs(number) < 1<<53 {
			fields[i].Value = strconv.AppendInt(nil, int64(number), 10)
		}
	}
	return fields.JSON()
}

func (c *Crib) openTools(context.Context) error {
	c.addSource(&source{
		kinds: []catalog.Kind{catalog.KindManagement},
		list: func(context.Context) (listing catalog.Listing, _ error) {
			for _, tool := range c.toolList {
				listing.Entries = append(listing.Entries, tool.Entry)
			}
			return listing, nil
		},
		run: func(ctx context.Context, entry *catalog.Entry, call catalog.Call) (catalog.Result, error) {
			return c.tools[entry.Name].Run(ctx, call)
		},
	})
	return nil
}

// AddTools adds management tools. Call it before the Crib is first used.
func (c *Crib) AddTools(tools ...Tool) {
	for _, tool := range tools {
		tool.Kind, tool.Tool = catalog.KindManagement, tool.Name
		// The core tools are always in front of an agent, so a hit would only take a place.
		tool.Unsearchable = tool.Unsearchable || tool.Toolset == CoreToolset
		c.tools[tool.Name] = &tool
		c.toolList = append(c.toolList, &tool)
	}
}

// CheckToolsets refuses a name that is not a toolset.
func CheckToolsets(toolsets []string) error {
	for _, name := range toolsets {
		if !slices.Contains(Toolsets, name) {
			return catalog.Errorf(catalog.Invalid, "there is no toolset %q", name).WithHint("Choose from %s.", strings.Join(Toolsets, ", "))
		}
	}
	return nil
}

// Listed gives what tools/list shows a caller. It reads the catalog only if a
// toolset or a pin needs it.
func (c *Crib) Listed(ctx context.Context, caller catalog.Caller, toolsets []string) ([]*catalog.Entry, error) {
	visible := c.Visible(caller)
	var listed []*catalog.Entry
	for _, tool := range c.toolList {
		if slices.Contains(toolsets, tool.Toolset) && visible(&tool.Entry) {
			listed = append(listed, &tool.Entry)
		}
	}
	var pinned []string
	if slices.Contains(toolsets, CoreToolset) {
		pinned = c.Config().Pinned
	}
	all, authored := slices.Contains(toolsets, AllToolset), slices.Contains(toolsets, MCPBoxToolset)
	if !all && !authored && len(pinned) == 0 {
		return listed, nil
	}
	snapshot, err := c.Settled(ctx)
	if err != nil {
		return nil, err
	}
	for _, entry := range snapshot.Entries {
		if tool := c.tools[entry.Name]; tool != nil && slices.Contains(toolsets, tool.Toolset) {
			continue
		}
		wanted := all && entry.Kind.Acts() || authored && entry.Kind == catalog.KindAuthored ||
			entry.Kind != catalog.KindRegistered && slices.ContainsFunc(pinned, entry.Matches)
		if wanted && visible(entry) {
			listed = append(listed, entry)
		}
	}
	return listed, nil
}
