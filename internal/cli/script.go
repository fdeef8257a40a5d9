package cli

import (
	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/folder"
	"toolcrib/internal/script"
)

func init() { addCommand(groupSetUp, newScriptCommand) }

func newScriptCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "script", Short: "Turn a small script into a tool"}
	cmd.AddCommand(&cobra.Command{
		Use:     "new NAME",
		Short:   "Write a working script to start from",
		Long:    "Write a working script into the scripts folder. NAME may end in .sh (the default), .py, .js or .ps1.",
		Example: "  toolcrib script new disk_usage\n  toolcrib script new weather.py",
		Args:    cobra.ExactArgs(1),
		RunE: withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
			path, err := script.Scaffold(c.Home.Scripts(), args[0])
			if err == nil {
				say(cmd, "%s", path)
				warn(cmd, "Edit it, and try it with: toolcrib call %s", catalog.Name(script.Server, folder.Stem(path)))
			}
			return err
		}),
	})
	return cmd
}
