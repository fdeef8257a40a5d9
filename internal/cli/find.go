package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/search"
)

func init() { addCommand(groupUse, newFindCommand) }

func newFindCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "find [QUERY]",
		Short: "Search the catalog as an agent would",
		Long:  "Search the catalog as an agent would. Without a query, show what it holds.",
		Example: `  toolcrib find "what's in this folder"` + "\n" +
			`  toolcrib find --step "query the database" --step "write a spreadsheet"`,
	}
	request := crib.FindRequest{Caller: person()}
	flags := cmd.Flags()
	flags.StringArrayVar(&request.Steps, "step", nil, "one part of a task; repeat it for each")
	flags.IntVarP(&request.Limit, "limit", "n", crib.DefaultLimit, fmt.Sprintf("the most results, up to %d", crib.MaxLimit))
	flags.StringVar((*string)(&request.Kind), "kind", "", "only entries of this kind")
	flags.StringVar(&request.Server, "server", "", "only this server's entries")
	flags.BoolVar(&request.Explain, "explain", false, "say why each hit ranks where it does")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		if request.Query = strings.Join(args, " "); request.Query != "" || len(request.Steps) > 0 {
			prepareSearch(cmd, c)
		}
		found, err := c.Find(cmd.Context(), request)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, json.RawMessage(c.RedactJSON(catalog.JSON(found))))
		}
		say(cmd, "%s", c.Redact(foundText(found)))
		return nil
	})
	return cmd
}

// prepareSearch does now what a server would do in the background. What fails
// leaves the search to keywords, and its answer says why.
func prepareSearch(cmd *cobra.Command, c *crib.Crib) {
	// A script has no progress bar to watch. The download resumes at its next run.
	const scriptPatience = 3 * time.Second
	ctx, report := cmd.Context(), progressPrinter(cmd)
	if !isTerminal(cmd.ErrOrStderr()) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, scriptPatience)
		defer cancel()
		report = func(crib.Progress) {}
	}
	if c.DownloadModel(ctx, report) == nil {
		_ = c.Index(cmd.Context(), report)
	}
}

func foundText(found *crib.Found) string {
	var lines []string
	if found.Notice != "" {
		lines = append(lines, found.Notice)
	}
	for _, shelf := range found.Overview {
		lines = append(lines, shelf.String())
	}
	for _, hit := range found.Results {
		if found.Ranking == nil {
			lines = append(lines, hit.String())
			continue
		}
		text := fmt.Sprintf("%.2f  %s", hit.Score, hit)
		if hit.Why != nil {
			text += whyText(hit.Why, len(found.Ranking.Parts) > 0)
		}
		lines = append(lines, strings.ReplaceAll(text, "\n", "\n    "))
	}
	return strings.Join(lines, "\n")
}

func whyText(why *search.Why, severalIntents bool) string {
	var text strings.Builder
	if severalIntents {
		fmt.Fprintf(&text, "\n  for %q:", why.Intent)
	}
	fmt.Fprintf(&text, "\n  %+.3f meaning\n  %+.3f keywords", why.Meaning, why.Keywords)
	if len(why.Terms) > 0 {
		text.WriteString(": " + strings.Join(why.Terms, ", "))
	}
	for _, adjustment := range why.Adjustments {
		fmt.Fprintf(&text, "\n  %+.3f %s", adjustment.Amount, adjustment.Reason)
	}
	return text.String()
}
