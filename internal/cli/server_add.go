package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/clients"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
)

// serverFlags are the parts of a server's entry that "server add" takes as flags.
type serverFlags struct {
	config.Server
	env, headers           []string
	startup, timeout, idle string
}

func newServerAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME (URL | JSON | -- COMMAND [ARG...])",
		Short: "Add a server, and check that it works",
		Long: "Add a server, and check that it works. One that fails the check stays added, so that you can log in or set its secrets.\n" +
			"JSON is an entry as a README gives it.",
		Example: "  toolcrib server add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes\n" +
			"  toolcrib server add tickets https://mcp.example.com/mcp -H 'Authorization: Bearer ${secret:TOKEN}'",
		Args: cobra.MinimumNArgs(1),
	}
	var f serverFlags
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.env, "env", "e", nil, "a variable for the command, as KEY=VALUE")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, `a header for the URL, as "Name: value"`)
	flags.StringVar(&f.URL, "url", "", "the server's URL")
	flags.StringVarP(&f.Type, "transport", "t", "", "stdio, http or sse (default: found out)")
	flags.StringVar(&f.Cwd, "cwd", "", "the command's working folder")
	flags.StringVar(&f.startup, "startup-timeout", "", "how long it may take to start, such as 2m")
	flags.StringVar(&f.timeout, "timeout", "", "how long a call may take")
	flags.StringVar(&f.idle, "idle-timeout", "", `how long it stays running without calls, or "never"`)
	replace := flags.Bool("replace", false, "replace a server of the same name")
	unchecked := flags.Bool("no-check", false, "do not connect to it now")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return catalog.Errorf(catalog.Invalid, "%w", err).WithHint("Put -- before the server's command, so that its flags stay its own.")
	})
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		name := args[0]
		if err := f.add(cmd, c, name, args[1:], *replace); err != nil {
			return err
		}
		if say(cmd, "Added %s.", name); *unchecked {
			return nil
		}
		if err := checkServer(cmd, c, name); err != nil {
			printFaults(cmd, []catalog.Fault{{Subject: "warning", Cause: err.Error(), Hint: catalog.HintOf(err)}})
		}
		return cmd.Context().Err()
	})
	return cmd
}

func (f *serverFlags) add(cmd *cobra.Command, c *crib.Crib, name string, target []string, replace bool) error {
	server, err := f.server(target)
	if len(target) == 1 && strings.HasPrefix(strings.TrimSpace(target[0]), "{") {
		server, err = pastedServer(cmd, target[0])
	}
	if err != nil {
		return misuse(cmd, err)
	}
	return c.AddServer(cmd.Context(), who(), name, server, replace)
}

func pastedServer(cmd *cobra.Command, text string) (config.Server, error) {
	var listing clients.Listing
	if err := listing.ReadPasted(text); err != nil {
		return config.Server{}, err
	}
	for _, note := range listing.Notes {
		warn(cmd, "%s", note)
	}
	if len(listing.Servers) != 1 {
		return config.Server{}, catalog.Errorf(catalog.Invalid, "the JSON holds %d usable servers", len(listing.Servers)).
			WithHint(`Give one entry with a "command" or a "url". "toolcrib import" adds several.`)
	}
	return listing.Servers[0].Server, nil
}

func (f *serverFlags) server(target []string) (config.Server, error) {
	server := f.Server
	var err error
	if len(target) == 1 && server.URL == "" && strings.Contains(target[0], "://") && !strings.Contains(target[0], " ") {
		server.URL, target = target[0], nil
	}
	switch {
	case (server.URL == "") == (len(target) == 0):
		return server, catalog.Errorf(catalog.Invalid, "give either the server's URL or its command")
	case server.URL == "" && len(f.headers) > 0, server.URL != "" && len(f.env) > 0:
		return server, catalog.Errorf(catalog.Invalid, "--header goes with a URL, and --env with a command")
	case server.URL == "":
		server.Command, server.Args = target[0], target[1:]
		// Clients start toolcrib in folders of their own.
		if server.Cwd != "" && !strings.ContainsAny(server.Cwd[:1], "~$") || server.Cwd == "" && slices.ContainsFunc(target, isRelativePath) {
			if server.Cwd, err = filepath.Abs(server.Cwd); err != nil {
				return server, err
			}
		}
	}
	if server.Env, err = pairs("--env", f.env, "="); err != nil {
		return server, err
	}
	if server.Headers, err = pairs("--header", f.headers, ":"); err != nil {
		return server, err
	}
	for into, text := range map[*config.Duration]string{&server.StartupTimeout: f.startup, &server.Timeout: f.timeout, &server.IdleTimeout: f.idle} {
		if text != "" && err == nil {
			*into, err = config.ParseDuration(text)
		}
	}
	return server, err
}

func isRelativePath(word string) bool {
	_, err := os.Stat(word)
	return err == nil && !filepath.IsAbs(word)
}

// pairs never quotes a malformed item, which may be a key.
func pairs(flag string, items []string, separator string) (map[string]string, error) {
	values := map[string]string{}
	for _, item := range items {
		name, value, ok := strings.Cut(item, separator)
		if !ok || name == "" {
			return nil, catalog.Errorf(catalog.Invalid, "%s takes NAME%sVALUE", flag, separator)
		}
		if separator == ":" {
			value = strings.TrimSpace(value)
		}
		values[name] = value
	}
	return values, nil
}
