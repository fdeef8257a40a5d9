package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

func init() { addCommand(groupUse, newDescribeCommand) }

func newDescribeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "describe NAME",
		Short:             "Show a tool's description, schema, relations and use",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeEntryName,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		description, err := c.Describe(cmd.Context(), person(), args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, json.RawMessage(c.RedactJSON(catalog.JSON(description))))
		}
		say(cmd, "%s", c.Redact(description.String()))
		return nil
	})
	return cmd
}
