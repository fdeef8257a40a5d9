package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/demo"
)

func init() { addCommand(groupSetUp, newDemoCommand) }

func newDemoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Show a search and a call over a built-in example server",
		Long:  "Show a search and a call over a built-in example server. It uses a home of its own, and leaves yours alone.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := os.MkdirTemp("", "toolcrib-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			self, err := os.Executable()
			if err != nil {
				return err
			}
			home := config.Home{Dir: dir}
			servers := map[string]config.Server{"workshop": {Command: self, Args: []string{"demo", "server"}}}
			if err := os.WriteFile(home.ConfigFile(), catalog.JSON(map[string]any{"mcpServers": servers}), 0o600); err != nil {
				return err
			}
			return withOptions(func(options *crib.Options) {
				options.Home.Dir, options.Home.Isolated, options.Database = dir, true, ""
			}, runDemo)(cmd, args)
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "server",
		Short: "Run the example server on standard input and output",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return demo.Serve(cmd.InOrStdin(), cmd.OutOrStdout()) },
	})
	return cmd
}

func runDemo(cmd *cobra.Command, c *crib.Crib, _ []string) error {
	say(cmd, "Connecting to the example MCP server and indexing its tools.")
	if _, err := syncAll(cmd, c); err != nil {
		return err
	}
	asAnAgent := func(tool string, arguments any) (catalog.Result, error) {
		call := catalog.Call{Name: tool, Arguments: catalog.JSON(arguments), Caller: person()}
		say(cmd, "\n> %s %s", tool, call.Arguments)
		result, err := c.Call(cmd.Context(), call)
		if err == nil {
			say(cmd, "  %s", strings.ReplaceAll(result.Text(), "\n", "\n  "))
		}
		return result, err
	}
	found, err := asAnAgent("find_tools", map[string]any{"query": "what's in this folder", "limit": 3})
	if err != nil {
		return err
	}
	search := gjson.ParseBytes(found.Structured())
	if !search.Get("results.0").Exists() {
		return errors.New("the search found nothing")
	}
	if _, err := asAnAgent("call_tool", map[string]any{"name": search.Get("results.0.name").Str, "search_id": search.Get("search_id").Str}); err != nil {
		return err
	}
	say(cmd, "\nThat is what an agent does. To put your own servers behind toolcrib, run: toolcrib init")
	return nil
}
