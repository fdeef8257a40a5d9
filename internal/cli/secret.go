package cli

import (
	"time"

	"github.com/spf13/cobra"

	"toolcrib/internal/crib"
	"toolcrib/internal/secret"
)

func init() { addCommand(groupReview, newSecretCommand) }

func newSecretCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "secret", Short: "Set, list and delete encrypted secrets"}
	cmd.AddCommand(newSecretSetCommand(), newSecretListCommand(), newSecretResetCommand(), &cobra.Command{
		Use:   "delete SERVER KEY",
		Short: "Delete a secret",
		Args:  cobra.ExactArgs(2),
		RunE: withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
			if err := c.DeleteSecret(cmd.Context(), who(), args[0], args[1]); err != nil {
				return err
			}
			say(cmd, "Deleted %s of %s.", args[1], args[0])
			return nil
		}),
	})
	return cmd
}

func newSecretSetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "set SERVER KEY",
		Short: "Store a secret, whose value is read from standard input",
		Long: "Store a secret, whose value is read from standard input. SERVER is an upstream, whose config refers to it\n" +
			"as ${secret:KEY}; a server of authored tools; or \"scripts\".",
		Example: "  toolcrib secret set github GITHUB_TOKEN < token.txt",
		Args:    cobra.ExactArgs(2),
		RunE: withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
			value, err := readHidden(cmd, "Value of "+args[1]+": ")
			if err != nil {
				return err
			}
			if err := c.SetSecret(cmd.Context(), who(), args[0], args[1], value); err != nil {
				return err
			}
			if len(value) < secret.MinLength {
				warn(cmd, "warning: a value shorter than %d characters cannot be redacted from results", secret.MinLength)
			}
			say(cmd, "Stored %s of %s.", args[1], args[0])
			return nil
		}),
	}
}

func newSecretListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list [SERVER]", Short: "List secrets' keys, never their values", Args: cobra.MaximumNArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		secrets, err := c.Secrets(cmd.Context(), append(args, "")[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, secrets)
		}
		var rows [][]string
		for _, s := range secrets {
			state := "waits for a value"
			if s.HasValue {
				state = "set " + s.UpdatedAt.Local().Format(time.DateOnly)
			}
			rows = append(rows, []string{s.Server, s.Key, state, s.Description})
		}
		return printTable(cmd, []string{"SERVER", "KEY", "VALUE", "DESCRIPTION"}, rows)
	})
	return cmd
}

func newSecretResetCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "reset", Short: "Start afresh after the encryption key is lost", Args: cobra.NoArgs}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, _ []string) error {
		if !*yes {
			if agreed, err := confirm(cmd, "Drop every secret's value and every server login?"); !agreed {
				return err
			}
		}
		if err := c.ResetKey(cmd.Context(), who()); err != nil {
			return err
		}
		say(cmd, "Done. \"toolcrib secret list\" shows the secrets to set again.")
		return nil
	})
	return cmd
}
