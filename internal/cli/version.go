package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"toolcrib/internal/version"
)

func init() { addCommand(groupManage, newVersionCommand) }

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			say(cmd, "toolcrib %s (%s, %s/%s)", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
