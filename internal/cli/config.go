package cli

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/transfer"
)

func init() { addCommand(groupManage, newConfigCommand) }

func newConfigCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "config", Short: "Show and change the config, also a team's"}
	cmd.AddCommand(&cobra.Command{
		Use:   "show",
		Short: "Print the config, without its credentials",
		Args:  cobra.NoArgs,
		RunE: withCrib(func(cmd *cobra.Command, c *crib.Crib, _ []string) error {
			doc, _, err := transfer.ExportConfig(cmd.Context(), c)
			if err != nil {
				return err
			}
			return printJSON(cmd, doc)
		}),
	}, &cobra.Command{
		Use:     "set KEY VALUE",
		Short:   "Set a key, such as policy.ask, to JSON or to a text",
		Example: "  toolcrib config set model multilingual\n  toolcrib config set policy.ask '[\"@destructive\"]'",
		Args:    cobra.ExactArgs(2),
		RunE: withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
			value := json.RawMessage(args[1])
			if !json.Valid(value) {
				if strings.IndexAny(args[1], "[{") == 0 {
					return catalog.Errorf(catalog.Invalid, "the value is not valid JSON").WithHint(`Put it in single quotes, and its texts in double ones.`)
				}
				value = catalog.JSON(args[1])
			}
			return editKey(cmd, c, args[0], func(doc []byte, path ...string) ([]byte, error) { return config.Set(doc, value, path...) })
		}),
	}, &cobra.Command{
		Use:   "unset KEY",
		Short: "Take a key out, so that its default holds",
		Args:  cobra.ExactArgs(1),
		RunE: withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
			return editKey(cmd, c, args[0], config.Delete)
		}),
	})
	return cmd
}

// editKey refuses an edit that adds a fault, such as a misspelt key, which Parse only notes.
func editKey(cmd *cobra.Command, c *crib.Crib, key string, edit func(doc []byte, path ...string) ([]byte, error)) error {
	if c.Config().UI.ApprovalsOnlyHere {
		return catalog.Errorf(catalog.Denied, "ui.approvalsOnlyHere is set, so the command line cannot change the config").
			WithHint("Log in with the password at %s", c.Link(cmd.Context(), "/settings"))
	}
	outcome := "Nothing changed."
	err := c.EditConfig(cmd.Context(), who(), key, func(before []byte) ([]byte, error) {
		after, err := edit(before, strings.Split(key, ".")...)
		if err != nil || bytes.Equal(before, after) {
			return before, err
		}
		parsed, err := config.Parse(c.Home.ConfigFile(), after)
		if err != nil {
			return nil, err
		}
		for _, fault := range parsed.Faults {
			if !slices.ContainsFunc(c.Config().Faults, func(old catalog.Fault) bool { return old.Cause == fault.Cause }) {
				return nil, catalog.Errorf(catalog.Invalid, "%s", fault.Cause).WithHint("%s", fault.Hint)
			}
		}
		outcome = "Changed " + key + "."
		return after, nil
	})
	if err == nil {
		say(cmd, "%s", outcome)
	}
	return err
}
