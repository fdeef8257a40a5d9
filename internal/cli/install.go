package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"toolcrib/internal/clients"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
)

func init() {
	addCommand(groupSetUp, newInstallCommand)
	addCommand(groupSetUp, newUninstallCommand)
}

// clientCommand gives what install and uninstall share. find is for RunE.
func clientCommand(name, short string) (cmd *cobra.Command, flags *consent, find func(id string) (clients.Client, error)) {
	cmd = &cobra.Command{
		Use:   name + " CLIENT",
		Short: short,
		Long: short + ". It shows the change and keeps a backup first.\nCLIENT is one of: " +
			strings.Join(clients.IDs(), ", ") + ".",
		ValidArgs: clients.IDs(),
		Args:      cobra.ExactArgs(1),
	}
	file := cmd.Flags().String("file", "", "edit this `file`, such as a project's, and not the client's own")
	return cmd, consentFlags(cmd), func(id string) (clients.Client, error) {
		machine, err := clients.ThisMachine()
		if err != nil {
			return clients.Client{}, err
		}
		client, err := machine.Client(id)
		if err == nil && *file != "" {
			return client.WithFile(*file)
		}
		return client, err
	}
}

func newInstallCommand() *cobra.Command {
	cmd, flags, find := clientCommand("install", "Add toolcrib to an MCP client")
	replace := cmd.Flags().Bool("replace", false, "also take out the client's servers that toolcrib serves; uninstall puts them back")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		client, err := find(args[0])
		if err != nil {
			return err
		}
		return install(cmd, c, client, flags, *replace)
	})
	return cmd
}

func install(cmd *cobra.Command, c *crib.Crib, client clients.Client, flags *consent, replace bool) error {
	launch, err := clients.ThisLaunch(c.Home, c.Config())
	if err != nil {
		return err
	}
	path, _ := client.File()
	change, err := client.Install(path, launch)
	if err != nil {
		return err
	}
	served := change.Served(c.Config().Servers)
	if replace {
		if err := change.Replace(served); err != nil {
			return err
		}
	}
	if len(change.Steps) == 0 {
		say(cmd, "%s has toolcrib already, in %s.", client.Name, path)
	} else if applied, err := applyAfterPreview(cmd, c.Home, client, change, flags); !applied {
		return err
	}
	if len(served) > 0 && !replace {
		say(cmd, "%s also reaches these directly, outside toolcrib's policy: %s. To take them out: toolcrib install %s --replace",
			client.Name, strings.Join(served, ", "), client.ID)
	}
	return nil
}

// newUninstallCommand opens no Crib, so that it works when the config is broken.
func newUninstallCommand() *cobra.Command {
	cmd, flags, find := clientCommand("uninstall", "Take toolcrib out of an MCP client")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		home, err := config.FindHome()
		if err != nil {
			return err
		}
		client, err := find(args[0])
		if err != nil {
			return err
		}
		installed := false
		for _, path := range client.Editable() {
			change, err := client.Uninstall(path, home.Backups())
			if err == nil && len(change.Steps) > 0 {
				installed = true
				_, err = applyAfterPreview(cmd, home, client, change, flags)
			}
			if err != nil {
				return err
			}
		}
		if !installed {
			say(cmd, "%s does not have toolcrib.", client.Name)
		}
		return nil
	}
	return cmd
}

func applyAfterPreview(cmd *cobra.Command, home config.Home, client clients.Client, change *clients.Change, flags *consent) (applied bool, err error) {
	say(cmd, "In %s:\n  %s", change.Path, strings.Join(change.Steps, "\n  "))
	if flags.dryRun {
		return false, nil
	}
	if !flags.yes {
		if agreed, err := confirm(cmd, "Change "+client.Name+"'s config?"); !agreed {
			return false, err
		}
	}
	backup, err := change.Apply(home.Backups())
	if err != nil {
		return false, err
	}
	if backup != "" {
		say(cmd, "The file as it was: %s", backup)
	}
	say(cmd, "Done. Restart %s to load the change.", client.Name)
	return true, nil
}
