// Package cli is the command line. Each file holds one command, and adds it to
// the root with addCommand.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/version"
)

// The groups of the help text.
const (
	groupSetUp  = "setup"
	groupUse    = "use"
	groupReview = "review"
	groupManage = "manage"
)

type grouped struct {
	group string
	build func() *cobra.Command
}

var commands []grouped

func addCommand(group string, build func() *cobra.Command) {
	commands = append(commands, grouped{group, build})
}

// errReported ends a command with status 1 when it has already said why.
var errReported = errors.New("the failure is already reported")

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "toolcrib",
		Short:         "One MCP server that finds, calls and chains all your tools",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddGroup(
		&cobra.Group{ID: groupSetUp, Title: "Set up:"},
		&cobra.Group{ID: groupUse, Title: "Use:"},
		&cobra.Group{ID: groupReview, Title: "Review:"},
		&cobra.Group{ID: groupManage, Title: "Manage:"},
	)
	for _, each := range commands {
		command := each.build()
		command.GroupID = each.group
		root.AddCommand(command)
		explainMisuse(command)
	}
	root.SetFlagErrorFunc(misuse)
	return root
}

// explainMisuse adds the usage line to errors in arguments, and makes a
// mistyped subcommand an error, which cobra answers with help and status 0.
func explainMisuse(command *cobra.Command) {
	if command.HasSubCommands() && !command.Runnable() {
		command.Args = cobra.NoArgs
		command.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if check := command.Args; check != nil {
		command.Args = func(cmd *cobra.Command, args []string) error { return misuse(cmd, check(cmd, args)) }
	}
	for _, sub := range command.Commands() {
		explainMisuse(sub)
	}
}

func misuse(cmd *cobra.Command, err error) error {
	if err == nil || catalog.HintOf(err) != "" {
		return err
	}
	return catalog.Errorf(catalog.Invalid, "%w", err).WithHint("usage: %s (--help says more)", cmd.UseLine())
}

// Main runs the command line and gives the exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal asks for a clean end; the second gets the default.
	context.AfterFunc(ctx, stop)
	root := newRoot()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(os.Stderr, "error:", catalog.Visible(err.Error()))
		if hint := catalog.HintOf(err); hint != "" {
			fmt.Fprintln(os.Stderr, "hint:", catalog.Visible(hint))
		}
	}
	return 1
}
