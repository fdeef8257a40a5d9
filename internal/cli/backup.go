package cli

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/secret"
)

func init() {
	addCommand(groupManage, newBackupCommand)
	addCommand(groupManage, newRestoreCommand)
	addCommand(groupManage, newMigrateCommand)
}

func backupName(prefix string) string { return prefix + time.Now().Format("-20060102-150405") + ".zip" }

func newBackupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup [FILE]",
		Short: "Write the database, config, scripts and skills to one file",
		Long:  "Write the database, config, scripts and skills to one zip file. It is safe while toolcrib serves.",
		Args:  cobra.MaximumNArgs(1),
	}
	withKey := cmd.Flags().Bool("with-key", false, "include the encryption key, so that the file alone opens the secrets")
	force := cmd.Flags().Bool("force", false, "overwrite FILE")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		file := append(args, backupName("toolcrib"))[0]
		if info, err := os.Stat(file); err == nil && info.Size() > 0 && !*force {
			return catalog.Errorf(catalog.Invalid, "%s exists", file).WithHint("Name a new file, or add --force.")
		}
		if err := c.Backup(cmd.Context(), file, *withKey); err != nil {
			return err
		}
		say(cmd, "Wrote %s.", file)
		return nil
	})
	return cmd
}

func newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Go back to a backup",
		Long: "Replace the database and the config with a backup's, and write its scripts and skills over the home's.\n" +
			"It is safe while toolcrib serves. What it replaces is first saved to the home's backups folder.",
		Args: cobra.ExactArgs(1),
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	dropSecrets := cmd.Flags().Bool("without-secrets", false, "leave out the secrets and logins, whose key is lost")
	cmd.RunE = withBrokenCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		if !*yes && isTerminal(cmd.InOrStdin()) {
			if agreed, err := confirm(cmd, "Replace all of toolcrib's data with "+args[0]+"?"); !agreed {
				return err
			}
		}
		if err := os.MkdirAll(c.Home.Path("backups"), 0o700); err != nil {
			return err
		}
		before, err := os.CreateTemp(c.Home.Path("backups"), backupName("before-restore-*"))
		if err != nil {
			return err
		}
		if err := errors.Join(before.Close(), c.Backup(cmd.Context(), before.Name(), false)); err != nil {
			return err
		}
		if err := c.RestoreBackup(cmd.Context(), who(), args[0], *dropSecrets); err != nil {
			return err
		}
		say(cmd, "Restored %s. What it replaced is in %s.", args[0], before.Name())
		warn(cmd, "Tokens and approvals that were revoked after the backup are good again: revoke them anew.")
		return nil
	})
	return cmd
}

func newMigrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate --to URL",
		Short: "Move this home's data to a team's PostgreSQL database",
		Args:  cobra.NoArgs,
	}
	to := cmd.Flags().String("to", "", "the PostgreSQL URL")
	replace := cmd.Flags().Bool("replace", false, "overwrite what the destination holds")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withOptions(func(options *crib.Options) {
			if options.Database == *to { // the variable is set for the destination already
				options.Database = ""
			}
		}, func(cmd *cobra.Command, c *crib.Crib, _ []string) error {
			if err := c.MoveTo(cmd.Context(), who(), *to, *replace); err != nil {
				return err
			}
			key := "the key that is in it now"
			if os.Getenv(secret.KeyVariable) == "" {
				key = "this home's key (in " + c.Home.Path("key") + ", or the OS keyring's toolcrib item)"
			}
			say(cmd, "Moved. On every replica, set %s to that URL and %s to %s.", databaseVariable, secret.KeyVariable, key)
			say(cmd, "Scripts and skills are files: copy them to each replica's home.")
			return nil
		})(cmd, args)
	}
	return cmd
}
