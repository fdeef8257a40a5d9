package cli

import (
	"github.com/spf13/cobra"

	"toolcrib/internal/crib"
	"toolcrib/internal/transfer"
)

func init() { addCommand(groupSetUp, newImportCommand) }

// consent is how a command that writes was told to go about it.
type consent struct{ yes, dryRun bool }

func consentFlags(cmd *cobra.Command) *consent {
	var flags consent
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "go ahead without asking")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "show what would change, and write nothing")
	return &flags
}

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import PATH",
		Short: "Import a client's config, an export, or another system's files",
		Long: "Import an MCP client's config, toolcrib's own export, or a file or folder of Tool Box, toolselect or MCPBox.\n" +
			"The content tells which. Nothing that is already here is changed. With - as PATH, it reads an entry, a URL\n" +
			"or a command line from standard input.",
		Example: "  toolcrib import .vscode/mcp.json\n  pbpaste | toolcrib import -",
		Args:    cobra.ExactArgs(1),
	}
	flags, asJSON := consentFlags(cmd), jsonFlag(cmd)
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		run := func(options transfer.Options) (transfer.Report, error) {
			return transfer.Import(cmd.Context(), c, args[0], options)
		}
		if args[0] == "-" {
			text, err := readInput(cmd)
			if err != nil {
				return err
			}
			run = func(options transfer.Options) (transfer.Report, error) {
				return transfer.ImportText(cmd.Context(), c, string(text), options)
			}
		}
		if *asJSON {
			report, err := run(transfer.Options{Who: who(), DryRun: flags.dryRun})
			if err != nil {
				return err
			}
			return printJSON(cmd, report)
		}
		written, err := importAfterPreview(cmd, flags, run)
		if written && err == nil {
			say(cmd, `Next, "toolcrib sync" connects to the new servers and indexes their tools.`)
		}
		return err
	})
	return cmd
}

// importAfterPreview asks first where a person is there to ask. It reports whether servers were added.
func importAfterPreview(cmd *cobra.Command, flags *consent, run func(transfer.Options) (transfer.Report, error)) (bool, error) {
	var shown transfer.Report
	if flags.dryRun || !flags.yes && isTerminal(cmd.InOrStdin()) {
		preview, err := run(transfer.Options{DryRun: true})
		if flags.dryRun {
			printImport(cmd, "Would add", preview, err)
			return false, err
		}
		// What has no preview, or is at fault, shows in the real run.
		if err == nil && len(preview.Added) > 0 {
			printImport(cmd, "Would add", preview, nil)
			if agreed, err := confirm(cmd, "Import these?"); !agreed {
				return false, err
			}
			shown = preview
		}
	}
	report, err := run(transfer.Options{Who: who()})
	if len(report.Notes) == len(shown.Notes) {
		report.Notes = nil
	}
	printImport(cmd, "Added", report, err)
	return len(report.Added) > 0, err
}

func printImport(cmd *cobra.Command, verb string, report transfer.Report, failure error) {
	for _, added := range report.Added {
		say(cmd, "%s %s (%s).", verb, added.Name, added.Summary)
	}
	for _, note := range report.Notes {
		say(cmd, "%s", note)
	}
	if report.Backup != "" {
		say(cmd, "The config as it was: %s", report.Backup)
	}
	if failure == nil && len(report.Added)+len(report.Notes) == 0 {
		say(cmd, "There is nothing to add.")
	}
}
