package cli

import (
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
)

func init() { addCommand(groupUse, newCallCommand) }

func newCallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "call NAME [JSON]",
		Short: "Call a tool",
		Long:  "Call a tool as an agent would, under the same policy. JSON is its arguments; \"-\" reads them from standard input.",
		Example: `  toolcrib call filesystem__list_directory '{"path": "/tmp"}'
  toolcrib call get_current_time - < arguments.json`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeEntryName,
	}
	asJSON := cmd.Flags().Bool("json", false, "print the tool's whole result as JSON")
	searchID := cmd.Flags().String("search-id", "", "the search that led to this call")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, args []string) (err error) {
		call := catalog.Call{Name: args[0], Caller: person(), SearchID: *searchID}
		if len(args) == 2 {
			if call.Arguments = json.RawMessage(args[1]); args[1] == "-" {
				if call.Arguments, err = readInput(cmd); err != nil {
					return err
				}
			}
		}
		result, err := c.Call(cmd.Context(), call)
		return printResult(cmd, result, err, *asJSON)
	})
	return cmd
}

// printResult prints what the door gave, and fails the command if the call failed.
func printResult(cmd *cobra.Command, result catalog.Result, err error, asJSON bool) error {
	switch {
	case err != nil && !asJSON:
		return err
	case err != nil:
		result = catalog.ErrorResult(err)
		fallthrough
	case asJSON:
		if err := printJSON(cmd, result); err != nil {
			return err
		}
	case result.IsError():
		return catalog.Errorf(catalog.Failed, "%s", readable(result))
	case isTerminal(cmd.OutOrStdout()):
		say(cmd, "%s", strings.ReplaceAll(readable(result), "\r\n", "\n"))
	default: // a pipe gets the text as it is
		if _, err := cmd.OutOrStdout().Write([]byte(readable(result) + "\n")); err != nil {
			return err
		}
	}
	if result.IsError() {
		return errReported
	}
	return nil
}

func readable(result catalog.Result) string {
	text := result.Text()
	if text == "" {
		text = string(result.Structured())
	}
	for _, block := range result.OtherBlocks() {
		if embedded := gjson.GetBytes(block, "resource.text"); embedded.Exists() {
			text += "\n" + embedded.Str
		} else {
			text += "\n[" + gjson.GetBytes(block, "type").Str + " block; --json shows it]"
		}
	}
	return strings.TrimSuffix(strings.TrimPrefix(text, "\n"), "\n")
}

// readInput reads standard input as text, however a shell encoded it.
func readInput(cmd *cobra.Command) ([]byte, error) {
	text, err := interruptibly(cmd, func() (string, error) {
		data, err := config.ReadAll("standard input", cmd.InOrStdin())
		return string(config.DecodeText(data)), err
	})
	return []byte(text), err
}

// completeEntryName completes a command's first argument from the catalog.
func completeEntryName(cmd *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		// A shell has nowhere to show an error, so a failure completes nothing.
		_ = withCrib(func(cmd *cobra.Command, c *crib.Crib, _ []string) error {
			snapshot, err := c.Snapshot(cmd.Context())
			if err != nil {
				return err
			}
			for _, entry := range snapshot.Entries {
				if strings.HasPrefix(entry.Name, typed) {
					names = append(names, entry.Name)
				}
			}
			return nil
		})(cmd, nil)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
