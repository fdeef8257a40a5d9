package cli

import (
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

func init() { addCommand(groupSetUp, newSyncCommand) }

func newSyncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Connect to every server, fetch the model and index the catalog",
		Long: "Connect to every server, fetch the model and index the catalog. It returns when all is searchable.\n" +
			"A server that fails is reported and hides no other.",
		Args: cobra.NoArgs,
	}
	strict := cmd.Flags().Bool("strict", false, "exit with status 1 if anything is at fault")
	cmd.RunE = withCrib(func(cmd *cobra.Command, c *crib.Crib, _ []string) error {
		faults, err := syncAll(cmd, c)
		if err == nil && *strict && len(faults) > 0 {
			return errReported
		}
		return err
	})
	return cmd
}

// syncAll syncs with progress, then prints the faults and what is searchable.
func syncAll(cmd *cobra.Command, c *crib.Crib) ([]catalog.Fault, error) {
	faults, err := c.Sync(cmd.Context(), progressPrinter(cmd))
	printFaults(cmd, faults)
	if err != nil {
		return faults, err
	}
	snapshot, err := c.Snapshot(cmd.Context())
	if err != nil {
		return faults, err
	}
	entries := 0
	for _, entry := range snapshot.Entries {
		if entry.Kind != catalog.KindManagement {
			entries++
		}
	}
	say(cmd, "Searchable entries: %d.", entries)
	return faults, nil
}

// progressPrinter draws a bar in a terminal. Elsewhere it names each bar once.
func progressPrinter(cmd *cobra.Command) func(crib.Progress) {
	const width, eraseLine = 24, "\r\x1b[K"
	out := cmd.ErrOrStderr()
	var mu sync.Mutex
	var last string
	return func(p crib.Progress) {
		mu.Lock()
		defer mu.Unlock()
		text, erase := catalog.Visible(p.Text), ""
		if isTerminal(out) {
			erase = eraseLine
		}
		switch {
		case erase != "" && p.Done < p.Total:
			filled := int(max(0, p.Done) * width / p.Total)
			fmt.Fprintf(out, "%s[%s%s] %3d%% %s", erase, strings.Repeat("#", filled), strings.Repeat(" ", width-filled), p.Done*100/p.Total, catalog.Clip(text, 46))
		case text != last:
			last = text
			fmt.Fprintln(out, erase+text)
		}
	}
}
