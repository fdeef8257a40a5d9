package cli

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/upstream/client"
)

func init() { addCommand(groupManage, newServerCommand) }

func newServerCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "server", Aliases: []string{"servers"}, Short: "Add, list and look after upstream MCP servers"}
	cmd.AddCommand(
		newServerAddCommand(), newServerListCommand(), newServerLoginCommand(), newServerLogsCommand(),
		serverCommand("remove", "Remove a server, with its cached lists, log and login", func(cmd *cobra.Command, c *crib.Crib, name string) error {
			return sayIfDone(cmd, c.RemoveServer(cmd.Context(), who(), name), "Removed %s.", name)
		}),
		serverCommand("enable", "Turn a server on", func(cmd *cobra.Command, c *crib.Crib, name string) error {
			return sayIfDone(cmd, c.EnableServer(cmd.Context(), who(), name, true), "Enabled %s.", name)
		}),
		serverCommand("disable", "Stop a server and hide its tools", func(cmd *cobra.Command, c *crib.Crib, name string) error {
			return sayIfDone(cmd, c.EnableServer(cmd.Context(), who(), name, false), "Disabled %s.", name)
		}),
		serverCommand("restart", "Stop a server in every toolcrib process, and check that it starts", func(cmd *cobra.Command, c *crib.Crib, name string) error {
			if err := c.RestartServer(cmd.Context(), who(), name); err != nil {
				return err
			}
			return checkServer(cmd, c, name)
		}),
		serverCommand("logout", "Forget a server's OAuth login", func(cmd *cobra.Command, c *crib.Crib, name string) error {
			had, err := c.Logout(cmd.Context(), who(), name)
			if !had {
				return sayIfDone(cmd, err, "There was no login to %s.", name)
			}
			return sayIfDone(cmd, err, "Logged out of %s.", name)
		}),
	)
	return cmd
}

// serverCommand makes a subcommand whose one argument is a server's name.
func serverCommand(verb, short string, run func(cmd *cobra.Command, c *crib.Crib, name string) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: completeServerName,
		RunE: withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error { return run(cmd, c, args[0]) }),
	}
}

func completeServerName(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		_ = withCrib(func(_ *cobra.Command, c *crib.Crib, _ []string) error {
			names = slices.Sorted(maps.Keys(c.Config().Servers))
			return nil
		})(cmd, args)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func sayIfDone(cmd *cobra.Command, err error, format string, args ...any) error {
	if err == nil {
		say(cmd, format, args...)
	}
	return err
}

// checkServer connects to a server and says what it offers.
func checkServer(cmd *cobra.Command, c *crib.Crib, name string) error {
	if err := c.SyncServer(cmd.Context(), name); err != nil {
		return err
	}
	status, err := c.Server(cmd.Context(), name)
	return sayIfDone(cmd, err, "%s works: %s.", name, status.Offers())
}

func newServerListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show each server's state, without starting any", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, _ []string) error {
		servers, err := c.Servers(cmd.Context())
		if err != nil {
			return err
		}
		var faults []catalog.Fault
		for _, fault := range c.Config().Faults {
			faults = append(faults, catalog.Fault{Subject: fault.Subject, Cause: c.Redact(fault.Cause), Hint: fault.Hint})
		}
		defer func() { printFaults(cmd, faults) }()
		if *asJSON {
			return printJSON(cmd, servers)
		} else if len(servers) == 0 {
			say(cmd, `There are no servers. Add one with "toolcrib server add", or bring your clients' with "toolcrib init".`)
			return nil
		}
		var rows [][]string
		for _, s := range servers {
			rows = append(rows, []string{s.Name, string(s.State), strconv.Itoa(s.Tools), catalog.Clip(s.Target, 80)})
			if s.Reason != "" {
				faults = append(faults, catalog.Fault{Subject: s.Name, Cause: s.Reason, Hint: s.Hint})
			}
		}
		return printTable(cmd, []string{"NAME", "STATE", "TOOLS", "COMMAND OR URL"}, rows)
	})
	return cmd
}

func newServerLogsCommand() *cobra.Command {
	const pollInterval, mostAtOnce = 300 * time.Millisecond, 2000
	var lines uint16
	var follow bool
	cmd := serverCommand("logs", "Show what a server wrote, in any toolcrib process", func(cmd *cobra.Command, c *crib.Crib, name string) error {
		for after, limit := int64(0), int(lines); ; limit = mostAtOnce {
			log, err := c.ServerLog(cmd.Context(), name, after, limit)
			for _, line := range log {
				after = line.ID
				say(cmd, "%s %s", line.At.Local().Format(time.DateTime), line.Text)
			}
			if err != nil || !follow || !client.Sleep(cmd.Context(), pollInterval) {
				return err
			}
		}
	})
	cmd.Flags().Uint16VarP(&lines, "lines", "n", 300, "how many of the last lines to show")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing new lines")
	return cmd
}
