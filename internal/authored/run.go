package authored

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/sandbox"
	"toolcrib/internal/schema"
	"toolcrib/internal/store"
)

// Call runs the approved version of a catalog entry. It reads the tool anew, so
// that a revocation or a stop in any process holds from the next call on.
func (s *Service) Call(ctx context.Context, entry *catalog.Entry, call catalog.Call) (catalog.Result, error) {
	s.door.Refresh(ctx)
	tool, err := s.Tool(ctx, entry.Ref)
	if err != nil {
		return nil, err
	}
	if !s.serves(tool) || tool.Approved.Name != entry.Tool {
		return nil, s.notServing(ctx, tool)
	}
	// The door checked the arguments against the version that it knew.
	if !slices.Equal(entry.InputSchema, tool.Approved.Schema) {
		if err := schema.CheckArguments(entry.Name, tool.Approved.Schema, call.Arguments); err != nil {
			return nil, err
		}
	}
	report, err := s.run(ctx, tool, *tool.Approved, call, Run{Version: tool.ApprovedVersion})
	if err != nil {
		return nil, err
	}
	return report.result(), nil
}

// Test runs a tool's newest version, whether or not its server is running. That
// version must be approved, and the caller's policy holds as for any call.
func (s *Service) Test(ctx context.Context, key string, call catalog.Call) (Report, error) {
	s.door.Refresh(ctx)
	tool, err := s.Tool(ctx, key)
	if err != nil {
		return Report{}, err
	}
	approved := tool.Status == catalog.Approved && tool.ApprovedDigest == tool.Current.Digest()
	if !approved && (tool.Status == catalog.Rejected || !s.autoApproves(tool)) {
		return Report{}, s.notApproved(ctx, tool)
	}
	if err := s.refuseShadowed(tool.Server); err != nil {
		return Report{}, err
	}
	if err := s.door.Admit(ctx, entryOf(tool, tool.Current.Definition), &call); err != nil {
		return Report{}, err
	}
	return s.run(ctx, tool, tool.Current.Definition, call, Run{Version: tool.Current.Number, Test: true})
}

// run is the one path of tests and live calls.
func (s *Service) run(ctx context.Context, tool Tool, d store.Definition, call catalog.Call, run Run) (report Report, err error) {
	run.ToolID, run.Caller, run.At = tool.ID, call.Caller.ID, time.Now()
	timeout := time.Duration(TimeoutMS(tool)) * time.Millisecond
	if d.SourceID != "" {
		report, err = s.relay(ctx, tool.Server, d, call, timeout)
	} else {
		report, err = s.runCode(ctx, tool, d, call, timeout)
	}
	s.logRun(run, call.Arguments, report, err)
	return report, err
}

func (s *Service) runCode(ctx context.Context, tool Tool, d store.Definition, call catalog.Call, timeout time.Duration) (Report, error) {
	secrets, err := s.door.SecretValues(tool.Server.Name)
	if err != nil {
		return Report{}, err
	}
	requests, err := s.Requests(ctx)
	if err != nil {
		return Report{}, err
	}
	packages, err := s.packagesFor(ctx, requests, d.Imports)
	if err != nil {
		return Report{}, err
	}
	guard := s.guard(tool.Server)
	defer guard.Close()
	outcome, err := s.Sandbox().Run(ctx, sandbox.Job{
		Code: d.Code, Arguments: call.Arguments, Secrets: secrets, Imports: s.modules(requests), Packages: packages, Timeout: timeout,
		HTTP: guard.Serve, Tools: s.declaredTools(entryOf(tool, d).Name, d.Declared, call),
	})
	if err != nil {
		return Report{}, err
	}
	return s.reportOf(outcome, d.Code), nil
}

// declaredTools serves tools.call, through the door and with the rights of the tool's caller.
func (s *Service) declaredTools(parent string, declared []string, call catalog.Call) sandbox.Service {
	return func(ctx context.Context, request json.RawMessage) (any, error) {
		var asked struct {
			Name      string
			Arguments json.RawMessage
		}
		if err := json.Unmarshal(request, &asked); err != nil {
			return nil, catalog.Errorf(catalog.Invalid, "tools.call needs a tool's name: %w", err)
		}
		name := asked.Name
		if !slices.Contains(declared, name) {
			entry, err := s.door.Resolve(ctx, call.Caller, name)
			if err != nil || !slices.Contains(declared, entry.Name) {
				return nil, catalog.Errorf(catalog.Denied, "%s did not declare the tool %q", parent, catalog.Clip(name, 200)).
					WithHint("Add it to declared_tools with mcpbox_update_tool; a person then reviews the change.")
			}
			name = entry.Name
		}
		result, err := s.door.Call(ctx, call.Nested(parent, name, asked.Arguments))
		if err != nil {
			return nil, err
		}
		if result.IsError() {
			return nil, catalog.Errorf(catalog.Failed, "%s failed: %s", name, result.Text())
		}
		return result.Value(), nil
	}
}
