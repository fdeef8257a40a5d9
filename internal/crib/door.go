package crib

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/schema"
	"toolcrib/internal/wire"
)

// MaxCallDepth is how deep chains and authored tools may call one another.
const MaxCallDepth = 8

// Call is the one way to run an entry: it resolves the name, applies policy and
// approval, runs, redacts secrets and records the outcome. A tool's own failure
// is a Result with isError; an error means that the tool gave no result.
func (c *Crib) Call(ctx context.Context, call catalog.Call) (catalog.Result, error) {
	if err := c.Ready(ctx); err != nil {
		return nil, c.redactError(err)
	}
	if tool := c.tools[call.Name]; tool != nil && tool.relays {
		return c.relay(ctx, tool, call)
	}
	done := Finished{Call: call}
	done.Record.At = time.Now()
	done.Entry, done.Err = c.lookUp(ctx, call.Caller, call.Name)
	if done.Err == nil {
		done.Err = c.admit(ctx, done.Entry, &done.Call)
	}
	c.pass(&done, func() (catalog.Result, error) { return c.sourceOf(done.Entry).run(ctx, done.Entry, done.Call) })
	c.record(ctx, &done)
	if done.Err != nil || !call.Paged {
		return done.Result, done.Err
	}
	return c.pageIfLarge(ctx, call.Caller, done.Result), nil
}

// pass runs a call unless it has been refused, and redacts what comes of it.
func (c *Crib) pass(done *Finished, run func() (catalog.Result, error)) {
	if done.Err == nil {
		started := time.Now()
		done.Result, done.Err = c.survive(done.Entry, run)
		done.Record.Duration = time.Since(started)
	}
	if done.Err != nil {
		done.Result, done.Err = nil, c.redactError(c.prefixed(done.Entry, done.Err))
	} else if c.Config().Settings.RedactSecretsInOutput != config.Disabled {
		done.Result = c.RedactJSON(done.Result)
	}
}

// relay runs a tool whose answer has been through the door already, such as
// call_tool's, so that one call is not checked, redacted and recorded twice.
func (c *Crib) relay(ctx context.Context, tool *Tool, call catalog.Call) (catalog.Result, error) {
	if err := c.refuseDenied(call.Caller, &tool.Entry); err != nil {
		return nil, err
	}
	if err := c.clear(ctx, &tool.Entry, call); err != nil {
		return nil, err
	}
	return tool.Run(ctx, call)
}

// admit makes every check that comes before a run. Approval is last, so that it
// is neither asked for nor spent on a call that could not run.
func (c *Crib) admit(ctx context.Context, entry *catalog.Entry, call *catalog.Call) (err error) {
	if err := c.refuseDenied(call.Caller, entry); err != nil {
		return err
	}
	if call.ReadOnly && !entry.ReadOnly {
		return catalog.Errorf(catalog.Denied, "%s is not known to be read-only", entry.Name).WithHint("Call it with call_tool.")
	}
	if err := checkNesting(entry, call.Within); err != nil {
		return err
	}
	if call.Arguments, err = objectArguments(entry, call.Arguments); err != nil {
		return err
	}
	if entry.Kind == catalog.KindManagement {
		call.Arguments = loosened(call.Arguments)
	}
	if err := schema.CheckArguments(entry.Name, entry.InputSchema, call.Arguments); err != nil {
		return err
	}
	return c.clear(ctx, entry, *call)
}

// clear makes the checks that depend on what a well-formed call says.
func (c *Crib) clear(ctx context.Context, entry *catalog.Entry, call catalog.Call) error {
	if err := c.refuseOwnPaths(entry, call.Arguments); err != nil || c.Rule(call.Caller, entry) != Ask {
		return err
	}
	return c.holdOrSpend(ctx, entry, call)
}

func checkNesting(entry *catalog.Entry, within []string) error {
	if entry.Kind.Acts() && slices.Contains(within, entry.Name) {
		return catalog.Errorf(catalog.Invalid, "%s calls itself (%s > %s), and recursion is refused", entry.Name, strings.Join(within, " > "), entry.Name).
			WithHint("Use for_each to repeat a step.")
	}
	if len(within) > MaxCallDepth {
		return catalog.Errorf(catalog.Invalid, "calls are nested deeper than the limit of %d (%s)", MaxCallDepth, strings.Join(within, " > ")).
			WithHint("Put the steps into fewer chains.")
	}
	return nil
}

// objectArguments also takes a string that holds an object, which is all that
// some clients can send for a free-form argument.
func objectArguments(entry *catalog.Entry, arguments json.RawMessage) (json.RawMessage, error) {
	arguments = bytes.TrimSpace(arguments)
	if len(arguments) > 0 && arguments[0] == '"' {
		arguments = bytes.TrimSpace([]byte(gjson.ParseBytes(arguments).Str))
	}
	if len(arguments) == 0 || string(arguments) == "null" {
		return json.RawMessage("{}"), nil
	}
	cause := "they are not a JSON object"
	if arguments[0] == '{' {
		err := wire.Check(arguments)
		if err == nil {
			return arguments, nil
		}
		cause = err.Error()
	}
	return nil, catalog.Errorf(catalog.Invalid, "invalid arguments for %s: %s", entry.Name, cause).
		WithHint("Call it as %s", schema.Signature(entry.Name, entry.InputSchema))
}

// survive keeps one bad entry from taking down the gateway, and every call with it.
func (c *Crib) survive(entry *catalog.Entry, run func() (catalog.Result, error)) (result catalog.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.Log.Error("a call panicked", "tool", entry.Name, "cause", cause, "stack", string(debug.Stack()))
			result, err = nil, catalog.Errorf(catalog.Failed, "toolcrib failed while running %s: %v", entry.Name, cause).
				WithHint("This is a bug in toolcrib; its log has the details.")
		}
	}()
	return run()
}

func (c *Crib) prefixed(entry *catalog.Entry, err error) error {
	if entry == nil || c.tools[entry.Name] == nil || strings.HasPrefix(err.Error(), c.tools[entry.Name].ErrorPrefix) {
		return err
	}
	return fmt.Errorf("%s%w", c.tools[entry.Name].ErrorPrefix, err)
}

// redactError keeps the error's type, which fronts translate.
func (c *Crib) redactError(err error) error {
	known, isKnown := errors.AsType[*catalog.Error](err)
	if rpc, ok := errors.AsType[*catalog.RPCError](err); ok {
		clean := &catalog.RPCError{Code: rpc.Code, Message: c.Redact(rpc.Message), Data: c.RedactJSON(rpc.Data)}
		if !isKnown {
			return clean
		}
		rewrapped := catalog.Errorf(known.Code, "%w", clean)
		rewrapped.Hint, rewrapped.Data = known.Hint, known.Data
		known = rewrapped
	}
	clean := catalog.Error{Code: catalog.CodeOf(err)}
	if isKnown {
		clean = *known
	}
	clean.Message, clean.Hint = c.Redact(err.Error()), c.Redact(clean.Hint)
	data := clean.Data
	clean.Data = make(map[string]any, len(data))
	for key, value := range data {
		if encoded := catalog.JSON(value); !bytes.Equal(encoded, c.RedactJSON(encoded)) {
			value = json.RawMessage(c.RedactJSON(encoded))
		}
		clean.Data[key] = value
	}
	return &clean
}
