package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"toolcrib/internal/crib"
)

func init() { addCommand(groupManage, newForgetCommand) }

func newForgetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "forget NAME | --all",
		Short:             "Drop what was learned of one tool, or of all",
		Long:              "Drop what was learned of one tool, or of all. The call log and its totals stay, and are not learned from again.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeEntryName,
	}
	all := cmd.Flags().Bool("all", false, "forget about every tool")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		name := append(args, "")[0]
		if *all != (name == "") {
			return misuse(cmd, errors.New("name one tool, or give --all"))
		}
		forgotten, err := c.Forget(cmd.Context(), who(), name)
		if err == nil {
			say(cmd, "Forgot what was learned of %s.", cmp.Or(forgotten, "every tool"))
		}
		return err
	})
	return cmd
}
