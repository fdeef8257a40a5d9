package cli

import (
	"io"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/graph"
)

func init() { addCommand(groupUse, newGraphCommand) }

func newGraphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "graph [NAME]",
		Short:             "Show how entries are related",
		Long:              "Show the edges around one entry, or the whole graph.",
		Example:           "  toolcrib graph scripts__deploy\n  toolcrib graph --format dot | dot -Tsvg > graph.svg",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeEntryName,
	}
	format := cmd.Flags().String("format", "tree", "tree, mermaid or dot")
	depth := cmd.Flags().Int("depth", 3, "how many steps to follow from NAME")
	declared := cmd.Flags().Bool("declared", false, "leave out the edges that nobody declared")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		draw := map[string]func(graph.View) string{"tree": graph.View.Tree, "mermaid": graph.View.Mermaid, "dot": graph.View.DOT}[*format]
		if draw == nil || *depth < 1 {
			return catalog.Errorf(catalog.Invalid, "cannot draw --format %s to --depth %d", *format, *depth).
				WithHint("Choose tree, mermaid or dot, and a depth of 1 or more.")
		}
		snapshot, err := c.Settled(cmd.Context())
		if err != nil {
			return err
		}
		keep := func(edge catalog.Edge) bool { return !*declared || edge.Origin == catalog.Declared }
		view := graph.Whole(snapshot, keep)
		if len(args) == 1 {
			entry, err := snapshot.Resolve(args[0], func(*catalog.Entry) bool { return true })
			if err != nil {
				return err
			}
			view = graph.Around(snapshot, entry.Name, *depth, keep)
		}
		if *asJSON {
			return printJSON(cmd, view)
		}
		if len(view.Edges) == 0 {
			warn(cmd, "There are no edges to show. \"toolcrib link\" declares one.")
		}
		_, err = io.WriteString(cmd.OutOrStdout(), draw(view))
		return err
	})
	return cmd
}
