package cli

import (
	"github.com/spf13/cobra"

	"toolcrib/internal/crib"
)

func init() {
	addCommand(groupManage, newForgetCommand)
	addCommand(groupManage, newUnhideCommand)
}

func newForgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "forget NAME",
		Short:             "Delete a described-only entry, or hide any other from search",
		Long:              "Delete a described-only entry. Any other entry loses its notes and is hidden from search; it can still be called, and no file is deleted.",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeEntryName,
		RunE: withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
			hidden, err := c.Unregister(cmd.Context(), person(), args[0])
			if hidden && err == nil {
				say(cmd, "Hid %s from search; \"toolcrib unhide\" shows it again.", args[0])
			} else if err == nil {
				say(cmd, "Deleted %s.", args[0])
			}
			return err
		}),
	}
}

func newUnhideCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "unhide [NAME]",
		Short:             "Let search find a hidden entry again, or list the hidden ones",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeEntryName,
		RunE: withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
			if len(args) == 1 {
				return c.Unhide(cmd.Context(), person(), args[0])
			}
			stored, err := c.Registry(cmd.Context())
			for _, name := range stored.Hidden {
				say(cmd, "%s", name)
			}
			return err
		}),
	}
}
