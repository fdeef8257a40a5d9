package cli

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/mcpserver"
	"toolcrib/internal/web"
)

func init() { addCommand(groupUse, newServeCommand) }

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve MCP over stdio, or over HTTP",
		Example: "  toolcrib serve\n  toolcrib serve --toolset core,toolhub\n  toolcrib serve --only github\n" +
			"  toolcrib serve --http 127.0.0.1:7433 --no-auth",
		Args: cobra.NoArgs,
	}
	var view mcpserver.Options
	flags := cmd.Flags()
	flags.StringSliceVar(&view.Toolsets, "toolset", []string{crib.CoreToolset}, "the `sets` that tools/list shows: "+strings.Join(crib.Toolsets, ", "))
	flags.StringVar(&view.Only, "only", "", "serve one upstream `server` as it is, without a prefix")
	address := flags.String("http", "", "serve /mcp and the admin UI at this `address` (host:port)")
	noAuth := flags.Bool("no-auth", false, "ask for no token at /mcp; for loopback addresses only")
	logFormat := flags.String("log-format", "", "text or json (default: json with --http, unless at a terminal)")
	cmd.MarkFlagsMutuallyExclusive("toolset", "only")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		for _, name := range []string{"http", "only", "toolset"} {
			if value := flags.Lookup(name).Value.String(); flags.Changed(name) && strings.Trim(value, "[]") == "" {
				return misuse(cmd, errors.New("--"+name+" is empty"))
			}
		}
		if *noAuth && *address == "" {
			return misuse(cmd, errors.New("--no-auth needs --http"))
		}
		options, err := servingOptions(cmd, *address != "", *logFormat)
		if err != nil {
			return err
		}
		c, err := openCrib(cmd.Context(), options)
		if err != nil {
			return err
		}
		view.Pages = web.New(c)
		if *address != "" {
			return errors.Join(mcpserver.ServeHTTP(cmd.Context(), c, view, *address, *noAuth), c.Close())
		}
		if isTerminal(cmd.InOrStdin()) {
			warn(cmd, "Waiting for an MCP client on standard input. To add toolcrib to one, run: toolcrib install CLIENT")
		}
		// Go would die at once of a closed stdout, before the children are stopped and the log is written.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		in, restore := polled(cmd.InOrStdin())
		defer restore()
		return errors.Join(mcpserver.ServeStdio(cmd.Context(), c, view, in, cmd.OutOrStdout()), c.Close())
	}
	return cmd
}

func servingOptions(cmd *cobra.Command, overHTTP bool, logFormat string) (crib.Options, error) {
	options, err := userOptions(cmd)
	options.Serving = true
	if overHTTP && os.Getenv("TOOLCRIB_LOG") == "" {
		options.LogLevel = slog.LevelInfo
	}
	switch logFormat {
	case "":
		options.LogJSON = overHTTP && !isTerminal(cmd.ErrOrStderr())
	case "json", "text":
		options.LogJSON = logFormat == "json"
	default:
		err = cmp.Or[error](err, catalog.Errorf(catalog.Invalid, "--log-format is %q", logFormat).WithHint("Choose text or json."))
	}
	return options, err
}
