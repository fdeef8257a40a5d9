package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/user"
	"slices"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/compat/chainer"
	"toolcrib/internal/compat/mcpbox"
	"toolcrib/internal/compat/toolhub"
	"toolcrib/internal/compat/toolselect"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/store"
)

// databaseVariable holds the URL of a team's PostgreSQL database.
const databaseVariable = "TOOLCRIB_DATABASE_URL"

// userOptions are the options of a one-off command in the user's own home.
func userOptions(cmd *cobra.Command) (crib.Options, error) {
	home, err := config.FindHome()
	options := crib.Options{Home: home, Database: os.Getenv(databaseVariable), LogOutput: cmd.ErrOrStderr(), LogLevel: slog.LevelWarn}
	if err == nil && options.Database != "" && !store.IsURL(options.Database) {
		err = catalog.Errorf(catalog.Invalid, "%s is not a PostgreSQL URL", databaseVariable).
			WithHint("Write it as postgres://user:password@host/database, or unset it to use SQLite.")
	}
	if level := os.Getenv("TOOLCRIB_LOG"); err == nil && level != "" && options.LogLevel.UnmarshalText([]byte(level)) != nil {
		err = catalog.Errorf(catalog.Invalid, "TOOLCRIB_LOG is %q", level).WithHint("Choose debug, info, warn or error.")
	}
	return options, err
}

// openCrib opens a home with every adapter's tools. The caller closes it, and
// starts it if it is to serve.
func openCrib(ctx context.Context, options crib.Options) (*crib.Crib, error) {
	c, err := crib.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	c.AddTools(slices.Concat(toolhub.Tools(c), chainer.Tools(c), toolselect.Tools(c), mcpbox.Tools(c))...)
	toolhub.Follow(ctx, c)
	return c, nil
}

// cribCommand is the body of a command that needs the user's home open.
type cribCommand func(cmd *cobra.Command, c *crib.Crib, args []string) error

// withCrib makes a command's RunE that opens the user's home around run.
func withCrib(run cribCommand) func(*cobra.Command, []string) error {
	return withOptions(func(*crib.Options) {}, run)
}

// withBrokenCrib is withCrib for a command that must work when the config does not.
func withBrokenCrib(run cribCommand) func(*cobra.Command, []string) error {
	return withOptions(func(options *crib.Options) { options.Diagnosing = true }, run)
}

func withOptions(adjust func(*crib.Options), run cribCommand) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		options, err := userOptions(cmd)
		if err != nil {
			return err
		}
		adjust(&options)
		c, err := openCrib(cmd.Context(), options)
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, c, args), c.Close())
	}
}

// person is the Caller of the command line.
func person() catalog.Caller {
	return catalog.Caller{ID: catalog.LocalID, Client: "cli", Person: true}
}

// who names the person at the command line, for the audit log.
func who() string {
	if current, err := user.Current(); err == nil {
		return "cli:" + current.Username
	}
	return "cli"
}
