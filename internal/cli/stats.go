package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"toolcrib/internal/crib"
)

func init() { addCommand(groupManage, newStatsCommand) }

func newStatsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "stats", Short: "Report use, success, latency, misses and tokens saved", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	top := cmd.Flags().Uint("top", 20, "how many used and unused tools to print; --json has all")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, _ []string) error {
		overview, err := c.Stats(cmd.Context(), time.Time{})
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, overview)
		}
		return printStats(cmd, overview, int(min(*top, 1<<30)))
	})
	return cmd
}

func printStats(cmd *cobra.Command, o *crib.Overview, top int) error {
	say(cmd, "Calls: %d, of which %d failed.", o.Calls, o.Failures)
	var rows [][]string
	for _, tool := range o.Tools[:min(top, len(o.Tools))] {
		rows = append(rows, []string{
			tool.Name, fmt.Sprint(tool.Calls), fmt.Sprintf("%.0f%%", *tool.SuccessRate*100),
			fmt.Sprintf("%.1f", tool.MedianMS), fmt.Sprintf("%.1f", tool.P95MS), tool.LastUsed.Local().Format(time.DateTime),
		})
	}
	if len(rows) > 0 {
		if err := printTable(cmd, []string{"TOOL", "CALLS", "SUCCESS", "MEDIAN MS", "P95 MS", "LAST USED"}, rows); err != nil {
			return err
		}
	}
	say(cmd, "\nUnused tools: %d.", len(o.Unused))
	if shown := o.Unused[:min(top, len(o.Unused))]; len(shown) > 0 {
		say(cmd, "  %s", strings.Join(shown, "\n  "))
	}
	say(cmd, "\nSearches: %d, of which %d found nothing that fits.", o.Searches, o.FoundNothing)
	for _, miss := range o.Misses {
		say(cmd, "  %d× %q", miss.Times, miss.Query)
	}
	if o.TokensSaved < 0 {
		say(cmd, "\nTokens saved: none. The catalog is small enough to list whole, with \"serve --toolset all\".")
	} else {
		say(cmd, "\nTokens saved: %d. Answers of %d tokens stood in for definitions of %d (at 4 bytes a token).", o.TokensSaved, o.TokensAnswered, o.TokensIfListed)
	}
	return nil
}
