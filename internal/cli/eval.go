package cli

import (
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"toolcrib/internal/config"
	"toolcrib/internal/eval"
)

func init() { addCommand(groupManage, newEvalCommand) }

func newEvalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval DIR",
		Short: "Measure search on a folder of tools and labelled queries",
		Long: "Measure search on a folder with tools.jsonl, queries.jsonl and, if it has one, edges.jsonl.\n" +
			"It runs in a temporary home, and takes only the choice of model from yours.",
		Args: cobra.ExactArgs(1),
	}
	options := eval.Options{Open: openCrib}
	cmd.Flags().StringVar(&options.Split, "split", "", `the queries to score, or "all" (default "dev" if there is one)`)
	cmd.Flags().StringVar(&options.Model, "model", "", `a model as the config names one, such as "multilingual" or "none"`)
	cmd.Flags().StringVar(&options.Learn, "learn", "", "first replay `N` train queries of each tool as usage, or \"all\"")
	cmd.Flags().BoolVar(&options.LearnHalf, "half", false, "with --learn, replay for every second tool only")
	cmd.Flags().BoolVar(&options.Confidence, "confidence", false, "also print how often the top recommendation is right, by its confidence")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		set, err := eval.Load(args[0])
		if err != nil {
			return err
		}
		if err := chooseEvalModel(&options, cmd.Flags().Changed("model")); err != nil {
			return err
		}
		options.Progress = progressPrinter(cmd)
		report, err := eval.Run(cmd.Context(), set, options)
		if err != nil {
			return err
		}
		printFaults(cmd, report.Faults)
		if *asJSON {
			return printJSON(cmd, report)
		}
		say(cmd, "%s, split %s: %d queries, %d tools, %d edges, model %s", report.Set, report.Split, report.Queries, report.Tools, report.Edges, report.Model)
		for _, figure := range report.Figures() {
			say(cmd, "%-24s %.3f", figure.Name, figure.Value)
		}
		return nil
	}
	return cmd
}

// chooseEvalModel takes the user's model, unless the command line named one.
func chooseEvalModel(options *eval.Options, named bool) error {
	home, err := config.FindHome()
	if options.Models = home.Models; err != nil || named {
		return err
	}
	text, err := config.ReadFile(home.ConfigFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	cfg, err := config.Parse(home.ConfigFile(), text)
	if err != nil {
		return err
	}
	options.Model, options.Embeddings = cfg.Model, cfg.Embeddings
	return nil
}
