package cli

import (
	"github.com/spf13/cobra"

	"toolcrib/internal/crib"
)

func init() {
	addCommand(groupManage, newHideCommand)
	addCommand(groupManage, newUnhideCommand)
}

func newHideCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "hide NAME",
		Short:             "Leave an entry out of search",
		Long:              "Leave an entry out of search. It can still be called by its name.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeEntryName,
	}
	remove := cmd.Flags().Bool("delete", false, "also delete what was registered: its notes, or all of a described-only entry; never a file")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) (err error) {
		hidden := true
		if *remove {
			hidden, err = c.Unregister(cmd.Context(), person(), args[0])
		} else {
			err = c.SetHidden(cmd.Context(), args[0], true)
		}
		if err == nil && hidden {
			say(cmd, "Hid %s from search; \"toolcrib unhide\" shows it again.", args[0])
		} else if err == nil {
			say(cmd, "Deleted %s.", args[0])
		}
		return err
	})
	return cmd
}

func newUnhideCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "unhide [NAME]",
		Short:             "Let search find a hidden entry again, or list the hidden ones",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeEntryName,
		RunE: withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
			if len(args) == 1 {
				return c.SetHidden(cmd.Context(), args[0], false)
			}
			stored, err := c.Registry(cmd.Context())
			for _, name := range stored.Hidden {
				say(cmd, "%s", name)
			}
			return err
		}),
	}
}
