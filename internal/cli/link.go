package cli

import (
	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/registry"
)

func init() { addCommand(groupManage, newLinkCommand) }

func newLinkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "link FROM [RELATION] TO",
		Short: "Declare how two entries are related",
		Long: "Declare an edge of the graph. RELATION is REQUIRES (the default: TO runs before FROM), OUTPUTS_TO,\n" +
			"WORKS_WITH, EXECUTABLE_VIA, BENEFITS_FROM or any other label.",
		Example:           "  toolcrib link scripts__deploy requires scripts__build\n  toolcrib link --remove scripts__deploy scripts__build",
		Args:              cobra.RangeArgs(2, 3),
		ValidArgsFunction: completeEntryName,
	}
	var request crib.LinkRequest
	cmd.Flags().BoolVar(&request.Remove, "remove", false, "remove the edge, even one that was inferred")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		request.From, request.Relation, request.To = args[0], catalog.Requires, args[len(args)-1]
		if len(args) == 3 {
			request.Relation = args[1]
			// link_tools has the order from, to, relation, and some will type that.
			if registry.IsKnown(args[2]) && !registry.IsKnown(args[1]) {
				request.To, request.Relation = args[1], args[2]
			}
		}
		outcome, err := c.EditLink(cmd.Context(), person(), request)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, outcome)
		}
		say(cmd, "%s", outcome)
		return nil
	})
	return cmd
}
