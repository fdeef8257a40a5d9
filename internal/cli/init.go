package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/clients"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/examples"
	"toolcrib/internal/transfer"
)

func init() { addCommand(groupSetUp, newInitCommand) }

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Import your MCP clients' servers, index them, and add toolcrib to the clients",
		Long: "Import the servers of the MCP clients on this machine, index their tools, and offer to add toolcrib to\n" +
			"each client. It is safe to run again.",
		Args: cobra.NoArgs,
	}
	flags := consentFlags(cmd)
	discover := cmd.Flags().Bool("discover", false, "look for clients even though TOOLCRIB_HOME is set")
	withExamples := cmd.Flags().Bool("examples", false, "also add example scripts, a skill and a sample registry")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, _ []string) error {
		if err := startConfig(cmd, c, flags); err != nil {
			return err
		}
		var found []clients.Client
		if c.Home.Isolated && !*discover {
			say(cmd, "TOOLCRIB_HOME is set, so no clients are looked for. Add --discover to look.")
		} else {
			var err error
			if found, err = importClients(cmd, c, flags); err != nil {
				return err
			}
		}
		if *withExamples {
			if err := addExamples(cmd, c, flags); err != nil {
				return err
			}
		}
		if !flags.dryRun {
			if _, err := syncAll(cmd, c); err != nil {
				return err
			}
		}
		return offerInstalls(cmd, c, found, flags)
	})
	return cmd
}

// startConfig gives a new home a config to edit.
func startConfig(cmd *cobra.Command, c *crib.Crib, flags *consent) error {
	say(cmd, "The config is %s.", c.Home.ConfigFile())
	if doc, err := c.ConfigText(cmd.Context()); err != nil || len(doc) > 0 || flags.dryRun {
		return err
	}
	return c.EditConfig(cmd.Context(), who(), "init", func(doc []byte) ([]byte, error) {
		if len(doc) == 0 {
			doc = []byte(config.Starter)
		}
		return doc, nil
	})
}

func importClients(cmd *cobra.Command, c *crib.Crib, flags *consent) ([]clients.Client, error) {
	machine, err := clients.ThisMachine()
	if err != nil {
		return nil, err
	}
	var found []clients.Client
	var own []string
	for _, client := range machine.Clients() {
		if path, present := client.File(); present {
			say(cmd, "Found %s: %s", client.Name, path)
			found, own = append(found, client), append(own, client.Existing()...)
		}
	}
	// A project's file may come from a stranger, and syncing would run its commands.
	for _, path := range clients.ProjectFiles(".") {
		if !slices.Contains(own, path) {
			say(cmd, "This folder has a client's config too. If you trust it: toolcrib import %s", path)
		}
	}
	if len(found) == 0 {
		say(cmd, `No MCP client was found. Add servers with "toolcrib server add" or "toolcrib import".`)
		return nil, nil
	}
	_, err = importAfterPreview(cmd, flags, func(options transfer.Options) (transfer.Report, error) {
		return transfer.ImportClients(cmd.Context(), c, found, options)
	})
	return found, err
}

func addExamples(cmd *cobra.Command, c *crib.Crib, flags *consent) error {
	if flags.dryRun {
		say(cmd, "Would add the examples.")
		return nil
	}
	notes, err := examples.Install(cmd.Context(), c)
	for _, note := range notes {
		say(cmd, "%s", note)
	}
	return err
}

// offerInstalls goes on past a client whose file is at fault.
func offerInstalls(cmd *cobra.Command, c *crib.Crib, found []clients.Client, flags *consent) error {
	if len(found) == 0 {
		say(cmd, "To add toolcrib to a client: toolcrib install CLIENT")
	}
	for _, client := range found {
		if !flags.yes && !flags.dryRun && !isTerminal(cmd.InOrStdin()) {
			say(cmd, "To add toolcrib to %s: toolcrib install %s", client.Name, client.ID)
		} else if err := install(cmd, c, client, flags, false); cmd.Context().Err() != nil {
			return cmd.Context().Err()
		} else if err != nil {
			printFaults(cmd, []catalog.Fault{{Subject: client.Name, Cause: err.Error(), Hint: catalog.HintOf(err)}})
		}
	}
	return nil
}
