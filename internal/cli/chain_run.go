package cli

import (
	"encoding/json"
	"errors"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/chain"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/wire"
)

func newChainRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE|NAME",
		Short: "Run a chain from a file, or a saved one",
		Long: "Run a chain. FILE holds run_chain's arguments, or only the array of steps; \"-\" reads it from standard input.\n" +
			"The result goes to standard output and the trace to standard error.",
		Example: `  toolcrib chain run report.json --input out=report.xlsx
  toolcrib chain run report.json --dry-run --save-as report
  toolcrib chain run report --inputs '{"out": "report.xlsx", "rows": 10}'
  toolcrib chain run --resume run_k3v6xq2m7hd4wz5a`,
		Args: cobra.MaximumNArgs(1),
	}
	var flags chain.Request
	asJSON := jsonFlag(cmd)
	inputs := cmd.Flags().String("inputs", "", "inputs as a JSON object, over those of the file")
	texts := cmd.Flags().StringArray("input", nil, "one input that is text, as NAME=VALUE")
	cmd.Flags().BoolVar(&flags.DryRun, "dry-run", false, "check, but run nothing")
	cmd.Flags().StringVar(&flags.SaveAs, "save-as", "", "keep the chain as the tool chains__NAME")
	cmd.Flags().StringVar(&flags.Description, "description", "", "what the saved chain does, for search")
	cmd.Flags().StringVar(&flags.Resume, "resume", "", "go on with a stopped run; a FILE replaces its steps")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) (err error) {
		var request wire.Object
		var savedAs string
		if len(args) == 1 {
			request, savedAs, err = readChain(cmd, c, args[0])
		} else if flags.Resume == "" {
			err = misuse(cmd, errors.New("name a file or a saved chain, or give --resume"))
		}
		if err != nil {
			return err
		}
		if flags.Inputs, err = mergeInputs(request.Get("inputs"), *inputs, *texts); err != nil {
			return err
		}
		if savedAs != "" && !flags.DryRun && flags.SaveAs == "" && flags.Resume == "" {
			result, err := c.Call(cmd.Context(), catalog.Call{Name: savedAs, Caller: person(), Arguments: flags.Inputs})
			if err != nil {
				return reportStoppedChain(cmd, err, *asJSON)
			} else if *asJSON {
				return printJSON(cmd, map[string]any{"result": result.Value()})
			}
			return printResult(cmd, result, nil, false)
		}
		if request.Get("mcpPath") != nil {
			return runMCPPath(cmd, c, request, flags, *asJSON)
		}
		for _, field := range wire.AsObject(catalog.JSON(flags)) {
			request = request.With(field.Key, field.Value)
		}
		result, err := c.Call(cmd.Context(), catalog.Call{Name: "run_chain", Caller: person(), Arguments: request.JSON()})
		return printChainEnd(cmd, result, err, *asJSON)
	})
	return cmd
}

// runMCPPath runs a file that was written for Tool Box or mcp-tool-chainer.
func runMCPPath(cmd *cobra.Command, c *crib.Crib, file wire.Object, flags chain.Request, asJSON bool) error {
	call := catalog.Call{Name: "toolhub_chain", Caller: person(), Arguments: file.JSON()}
	if flags.SaveAs != "" || flags.Inputs != nil {
		return catalog.Errorf(catalog.Invalid, "an mcpPath takes no inputs, and cannot be saved").WithHint(`Write it as "steps"; docs/chains.md shows how.`)
	}
	if !flags.DryRun && flags.Resume == "" {
		result, err := c.Call(cmd.Context(), call)
		return printChainEnd(cmd, result, err, asJSON)
	}
	flags.Steps, flags.MCPPath = file.Get("mcpPath"), true
	answer, err := c.RunChain(cmd.Context(), call, flags)
	if err != nil {
		return reportStoppedChain(cmd, err, asJSON)
	}
	return printChainEnd(cmd, answer.Reply(), nil, asJSON)
}

// readChain gives the request in a file or, where there is no such file, of a saved chain.
func readChain(cmd *cobra.Command, c *crib.Crib, name string) (request wire.Object, savedAs string, err error) {
	var data []byte
	if name == "-" {
		data, err = readInput(cmd)
	} else if data, err = config.ReadFile(name); err != nil {
		if saved, unknown := c.Chain(cmd.Context(), name); unknown == nil {
			return wire.Object{}.With("steps", saved.Steps), chain.EntryName(name), nil
		} else if errors.Is(err, fs.ErrNotExist) {
			err = catalog.Errorf(catalog.NotFound, "%s is neither a file nor a saved chain", name).WithHint("%s", catalog.HintOf(unknown))
		}
	}
	if err != nil {
		return nil, "", err
	}
	document, err := config.ParseJSON(name, data)
	if err != nil {
		return nil, "", err
	}
	if data = document.Root.JSON(); data[0] == '[' {
		key := "steps"
		if gjson.GetBytes(data, "0.toolName").Exists() {
			key = "mcpPath"
		}
		data = wire.Object{}.With(key, data).JSON()
	}
	if request, err = wire.ParseObject(data); err != nil {
		err = catalog.Errorf(catalog.Invalid, "%s holds no chain", name).WithHint(`Write {"steps": [{"tool": "…", "arguments": {…}}]}.`)
	}
	return request, "", err
}

func mergeInputs(own json.RawMessage, object string, texts []string) (json.RawMessage, error) {
	if object == "" && len(texts) == 0 {
		return nil, nil
	}
	merged := wire.AsObject(own)
	given, err := wire.ParseObject([]byte(object))
	if err != nil && object != "" {
		return nil, catalog.Errorf(catalog.Invalid, "--inputs is not a JSON object: %w", err).WithHint(`Write --inputs '{"name": "value"}'.`)
	}
	for _, field := range given {
		merged = merged.With(field.Key, field.Value)
	}
	for _, pair := range texts {
		name, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, catalog.Errorf(catalog.Invalid, "--input %s has no value", pair).WithHint("Write --input NAME=VALUE.")
		}
		merged = merged.With(name, wire.Quote(text))
	}
	return merged.JSON(), nil
}

func printChainEnd(cmd *cobra.Command, result catalog.Result, err error, asJSON bool) error {
	if err != nil {
		return reportStoppedChain(cmd, err, asJSON)
	} else if asJSON {
		return printJSON(cmd, result.Value())
	}
	var answer chain.Answer
	if json.Unmarshal(result.Structured(), &answer) != nil || len(answer.Trace) == 0 || answer.Trace[0].ID == "" {
		return printResult(cmd, result, nil, false) // an mcpPath's answer
	}
	printTrace(cmd, answer.Trace)
	for _, warning := range answer.Warnings {
		warn(cmd, "warning: %s", warning)
	}
	if answer.Saved != "" {
		warn(cmd, "Saved as %s.", answer.Saved)
	}
	if answer.RunID == "" {
		say(cmd, "The chain passed its check. No step was run.")
		return nil
	}
	return printValue(cmd, answer.Result, result.OtherBlocks())
}

func reportStoppedChain(cmd *cobra.Command, err error, asJSON bool) error {
	failure, known := errors.AsType[*catalog.Error](err)
	if !known {
		failure = catalog.Errorf(catalog.CodeOf(err), "%w", err)
	}
	if asJSON {
		return errors.Join(printJSON(cmd, catalog.ErrorResult(failure.With("error", failure.Code)).Structured()), errReported)
	}
	// The hint names the agent's tools; a person gets the commands.
	var stopped struct {
		RunID      string `json:"run_id"`
		ApprovalID string `json:"approval_id"`
		Trace      []chain.Trace
	}
	if json.Unmarshal(catalog.JSON(failure.Data), &stopped) == nil && stopped.RunID != "" && len(stopped.Trace) > 0 {
		printTrace(cmd, stopped.Trace)
		own, _, _ := strings.Cut(failure.Hint, chain.TraceHeading)
		if stopped.ApprovalID != "" && failure.Code == catalog.Held {
			own = "To allow the call: toolcrib approve " + stopped.ApprovalID + "\n"
		}
		failure.Hint = own + "To go on without repeating finished calls: toolcrib chain run --resume " + stopped.RunID
	}
	return failure
}

func printTrace(cmd *cobra.Command, trace []chain.Trace) {
	for _, step := range trace {
		if step.ID == "" { // an mcpPath's trace has another form
			return
		}
		warn(cmd, "%-8s %9.1f ms  %s (%s)", step.Status, step.MS, step.ID, step.Tool)
	}
}
