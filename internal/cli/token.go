package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/store"
)

func init() { addCommand(groupManage, newTokenCommand) }

func newTokenCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "token", Short: "Create, list and revoke access tokens for serve --http"}
	cmd.AddCommand(newTokenCreateCommand(), newTokenListCommand(), &cobra.Command{
		Use:   "revoke NAME",
		Short: "Revoke a token, by its name, by its id, or by the token itself",
		Args:  cobra.ExactArgs(1),
		RunE: withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
			if err := c.RevokeToken(cmd.Context(), who(), args[0]); err != nil {
				return err
			}
			say(cmd, "Revoked.")
			return nil
		}),
	})
	return cmd
}

func newTokenCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create [NAME]",
		Short:   "Create a token and print it, once",
		Example: "  toolcrib token create laptop\n  toolcrib token create ci --tools 'github__*,time__*' --expires 720h",
		Args:    cobra.MaximumNArgs(1),
	}
	patterns := cmd.Flags().StringSlice("tools", []string{"*"}, "the only tools that the token may find and call: names, `patterns` or @readonly")
	expires := cmd.Flags().String("expires", "never", "the `time` for which the token lasts, such as 720h")
	asJSON := jsonFlag(cmd)
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		lifetime, err := config.ParseDuration(*expires)
		if err != nil || lifetime == 0 {
			return catalog.Errorf(catalog.Invalid, "--expires is %q", *expires).WithHint("Give a time such as 90m or 720h, or never.")
		}
		token, known, err := c.CreateToken(cmd.Context(), who(), append(args, "")[0], append([]string{}, *patterns...), time.Duration(lifetime))
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, struct {
				Token string `json:"token"`
				store.AccessToken
			}{token, known})
		}
		say(cmd, "%s", token)
		warn(cmd, "Created %s for %s. It is not shown again; clients send it as \"Authorization: Bearer TOKEN\".", known.Name, strings.Join(known.Patterns, ", "))
		return nil
	})
	return cmd
}

func newTokenListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the tokens' names and rights", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, _ []string) error {
		tokens, err := c.Tokens(cmd.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, tokens)
		}
		when := func(t time.Time) string {
			if t.IsZero() {
				return "never"
			}
			return t.Local().Format("2006-01-02 15:04")
		}
		var rows [][]string
		for _, t := range tokens {
			rows = append(rows, []string{t.ID, t.Name, strings.Join(t.Patterns, ","), when(t.Created), when(t.Expires), when(t.LastUsed)})
		}
		return printTable(cmd, []string{"ID", "NAME", "TOOLS", "CREATED", "EXPIRES", "LAST USED"}, rows)
	})
	return cmd
}
