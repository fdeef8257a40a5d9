package cli

import (
	"bytes"
	"io"

	"github.com/spf13/cobra"
	"github.com/tidwall/pretty"

	"toolcrib/internal/compat/mcpbox"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/transfer"
)

func init() { addCommand(groupManage, newExportCommand) }

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [tools|usage]",
		Short: "Write out your setup, your authored tools or the call log",
		Long: "Write out the config, registrations, declared edges, saved chains and authored tools, for \"toolcrib import\".\n" +
			"Secrets stay behind. \"tools\" gives only the authored tools, and \"usage\" the call log as JSON Lines.",
		Example:   "  toolcrib export -o toolcrib.json",
		ValidArgs: []string{"tools", "usage"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
	}
	output := cmd.Flags().StringP("output", "o", "", "write to this `file` and not to standard output")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) error {
		what := append(args, "")[0]
		if *output == "" || *output == "-" {
			return export(cmd, c, what, cmd.OutOrStdout())
		}
		var whole bytes.Buffer
		if err := export(cmd, c, what, &whole); err != nil {
			return err
		}
		return config.WriteFile(*output, whole.Bytes(), 0o600)
	})
	return cmd
}

func export(cmd *cobra.Command, c *crib.Crib, what string, to io.Writer) (err error) {
	var (
		doc   []byte
		notes []string
	)
	switch what {
	case "usage":
		return transfer.ExportUsage(cmd.Context(), c, to)
	case "tools":
		doc, err = mcpbox.Export(cmd.Context(), c)
		doc = pretty.Pretty(doc)
	default:
		doc, notes, err = transfer.Export(cmd.Context(), c)
	}
	if err != nil {
		return err
	}
	for _, note := range notes {
		warn(cmd, "%s", note)
	}
	_, err = to.Write(doc)
	return err
}
