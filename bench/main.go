// Command bench measures toolcrib beside its peers in one run, and prints each
// figure with its target. docs/benchmarks.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
)

// part is a group of figures that can be measured alone.
type part struct {
	name    string
	measure func(*lab) error
}

func allParts() []part {
	return []part{
		{"embed", measureEncoder}, {"sync", measureSync}, {"search", measureSearch}, {"start", measureStart},
		{"call", measureCalls}, {"memory", measureMemory}, {"change", measureChange}, {"busy", measureBusy}, {"scale", measureScale},
	}
}

// options are the command line.
type options struct {
	toolsDir, queriesDir string
	cache                string
	toolcrib, mcpproxy   string
	// searches is how many queries a contestant gets. The other counts follow from it.
	searches int
	large    int
}

func main() {
	log.SetFlags(0)
	var o options
	var names []string
	for _, p := range allParts() {
		names = append(names, p.name)
	}
	only := flag.String("only", strings.Join(names, ","), "the `parts` to run")
	flag.StringVar(&o.cache, "cache", "", "the `folder` that keeps the peers and the indexed catalogs (default: toolcrib-bench in the user's cache)")
	flag.StringVar(&o.toolcrib, "toolcrib", "", "a toolcrib `binary` (default: build this checkout)")
	flag.StringVar(&o.mcpproxy, "mcpproxy", "", "an mcpproxy-go `binary`, to join the parts search and call")
	flag.IntVar(&o.searches, "n", 1000, "searches, and calls of each size, for each contestant")
	flag.IntVar(&o.large, "large", 50_000, "tools in the large catalog")
	flag.Usage = func() {
		log.Print("Usage: go run ./bench [flags] TOOLS QUERIES\n\nBoth are data folders as for toolcrib eval: the first gives the catalog, the second the queries.\n\n")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 2 || o.searches < 1 || o.large < 1 {
		flag.Usage()
		os.Exit(2)
	}
	o.toolsDir, o.queriesDir = flag.Arg(0), flag.Arg(1)
	var parts []part
	for name := range strings.SplitSeq(*only, ",") {
		at := slices.Index(names, name)
		if at < 0 {
			log.Fatalf("There is no part %q. Choose from: %s.", name, strings.Join(names, ", "))
		}
		parts = append(parts, allParts()[at])
	}
	if err := run(o, parts); err != nil {
		log.Fatal(err)
	}
}

// run prints what was measured even if a part fails.
func run(o options, parts []part) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	l, err := openLab(ctx, o)
	if err != nil {
		return err
	}
	var failures []error
	for _, p := range parts {
		log.Printf("Measuring: %s", p.name)
		if err := l.measure(p); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", p.name, err))
		}
	}
	fmt.Printf("\n%s\n\n%s", l.conditions(), l.report)
	if missed := l.report.missed(); missed > 0 {
		failures = append(failures, fmt.Errorf("targets missed: %d", missed))
	}
	return errors.Join(failures...)
}
