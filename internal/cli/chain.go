package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/pretty"

	"toolcrib/internal/catalog"
	"toolcrib/internal/chain"
	"toolcrib/internal/crib"
	"toolcrib/internal/schema"
	"toolcrib/internal/store"
)

func init() { addCommand(groupUse, newChainCommand) }

func newChainCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "chain", Short: "Run and keep pipelines of tools"}
	cmd.AddCommand(newChainRunCommand(), newChainListCommand(), newChainRunsCommand(), newChainShowCommand(), &cobra.Command{
		Use:   "delete NAME",
		Short: "Delete a saved chain",
		Args:  cobra.ExactArgs(1),
		RunE: withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
			if err := c.DeleteChain(cmd.Context(), args[0]); err != nil {
				return err
			}
			say(cmd, "Deleted %s.", chain.EntryName(args[0]))
			rest, err := c.Chains(cmd.Context())
			for _, other := range rest {
				if slices.Contains(chain.Tools(other), chain.EntryName(args[0])) {
					warn(cmd, "%s uses it, and will not run until it is saved again.", chain.EntryName(other.Name))
				}
			}
			return err
		}),
	})
	return cmd
}

func newChainListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the saved chains", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, _ []string) error {
		chains, err := c.Chains(cmd.Context())
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, map[string]any{"chains": append([]store.Chain{}, chains...)})
		case len(chains) == 0:
			say(cmd, `No chain is saved. "toolcrib chain run FILE --save-as NAME" saves one.`)
			return nil
		}
		var rows [][]string
		for _, saved := range chains {
			rows = append(rows, []string{
				schema.Signature(chain.EntryName(saved.Name), saved.InputSchema), fmt.Sprint(len(chain.Tools(saved))), catalog.Clip(saved.Description, 80),
			})
		}
		return printTable(cmd, []string{"CHAIN", "STEPS", "DESCRIPTION"}, rows)
	})
	return cmd
}

func newChainRunsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "runs [NAME]", Short: "List the latest runs, of all chains or of a saved one", Args: cobra.MaximumNArgs(1)}
	asJSON := jsonFlag(cmd)
	limit := cmd.Flags().Uint16("limit", 20, "how many to list")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		name := ""
		if len(args) == 1 {
			name = chain.EntryName(args[0])
		}
		runs, err := c.ChainRuns(cmd.Context(), name, int(*limit))
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd, map[string]any{"runs": append([]store.ChainRun{}, runs...)})
		}
		var rows [][]string
		for _, run := range runs {
			rows = append(rows, []string{run.ID, run.StartedAt.Local().Format(time.DateTime), run.Chain, run.Caller, run.Status, catalog.Clip(run.Error, 60)})
		}
		return printTable(cmd, []string{"RUN", "STARTED", "CHAIN", "CALLER", "STATUS", "ERROR"}, rows)
	})
	return cmd
}

func newChainShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show NAME|RUN_ID",
		Short: "Show a saved chain, as a file that \"chain run\" takes, or a run with its steps and times",
		Args:  cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		saved, err := c.Chain(cmd.Context(), args[0])
		if err == nil {
			return printJSON(cmd, saved)
		} else if !strings.HasPrefix(args[0], chain.RunPrefix) {
			return err
		}
		run, err := c.ChainRun(cmd.Context(), args[0])
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(cmd, run)
		}
		say(cmd, "%s of %s for %s: %s", run.ID, run.Chain, run.Caller, run.Status)
		var trace []chain.Trace
		if err := json.Unmarshal(run.Trace, &trace); err != nil {
			return err
		}
		var rows [][]string
		for _, step := range trace {
			rows = append(rows, []string{step.ID, step.Tool, step.Status, fmt.Sprintf("%.1f", step.MS), step.Error})
		}
		return printTable(cmd, []string{"STEP", "TOOL", "STATUS", "MS", "ERROR"}, rows)
	})
	return cmd
}

// printValue prints a string as it is, and other JSON indented.
func printValue(cmd *cobra.Command, value json.RawMessage, blocks []json.RawMessage) error {
	var text string
	if value[0] != '"' || json.Unmarshal(value, &text) != nil {
		text = string(pretty.Pretty(value))
	}
	return printResult(cmd, catalog.Reply{Text: text, Blocks: blocks}.Result(), nil, false)
}
