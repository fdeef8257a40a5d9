package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/tidwall/pretty"
	"golang.org/x/term"

	"toolcrib/internal/catalog"
)

// say prints a line. Text from servers and agents cannot drive the terminal through it.
func say(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.OutOrStdout(), catalog.Visible(fmt.Sprintf(format, args...)))
}

// warn is say for standard error.
func warn(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), catalog.Visible(fmt.Sprintf(format, args...)))
}

// jsonFlag adds --json to a command.
func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print the structured result as JSON")
}

// printJSON prints a value indented. Raw JSON in it keeps its digits and order.
func printJSON(cmd *cobra.Command, value any) error {
	_, err := cmd.OutOrStdout().Write(pretty.Pretty(catalog.JSON(value)))
	return err
}

// printTable prints rows in aligned columns, each cell on one line.
func printTable(cmd *cobra.Command, header []string, rows [][]string) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = catalog.Visible(strings.Join(strings.Fields(cell), " "))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

// printFaults prints each fault with its next step.
func printFaults(cmd *cobra.Command, faults []catalog.Fault) {
	for _, fault := range faults {
		warn(cmd, "%s: %s", fault.Subject, fault.Cause)
		if fault.Hint != "" {
			warn(cmd, "  hint: %s", fault.Hint)
		}
	}
}

// isTerminal reports whether a command's input or output is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// confirm asks a question whose default is no. Without a terminal it points to --yes.
func confirm(cmd *cobra.Command, question string) (bool, error) {
	if !isTerminal(cmd.InOrStdin()) {
		return false, catalog.Errorf(catalog.Invalid, "there is no terminal to ask %q", question).WithHint("Add --yes to go ahead.")
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s [y/N] ", catalog.Visible(question))
	answer, err := interruptibly(cmd, func() (string, error) { return bufio.NewReader(cmd.InOrStdin()).ReadString('\n') })
	answer = strings.ToLower(strings.TrimSpace(answer))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return answer == "y" || answer == "yes", err
}

// readHidden reads a value without echo at a terminal, and else the whole of
// standard input, less its last line end.
func readHidden(cmd *cobra.Command, prompt string) (string, error) {
	if !isTerminal(cmd.InOrStdin()) {
		text, err := readInput(cmd)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	fd := int(os.Stdin.Fd())
	if state, err := term.GetState(fd); err == nil {
		defer term.Restore(fd, state) //nolint:errcheck // only matters after Ctrl-C, when nothing more can be done
	}
	fmt.Fprint(cmd.ErrOrStderr(), prompt)
	defer fmt.Fprintln(cmd.ErrOrStderr())
	return interruptibly(cmd, func() (string, error) {
		value, err := term.ReadPassword(fd)
		return string(value), err
	})
}

// interruptibly lets Ctrl-C end a read, which the signal handler would otherwise swallow.
func interruptibly(cmd *cobra.Command, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-cmd.Context().Done():
		return "", cmd.Context().Err()
	}
}
