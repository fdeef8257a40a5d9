package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/clients"
	"toolcrib/internal/crib"
)

func init() { addCommand(groupSetUp, newDoctorCommand) }

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, servers, model, scripts, skills and sandbox",
		Long: "Check the config, servers, model, scripts, skills and sandbox, and give the next step for each fault.\n" +
			"It starts every enabled server. The exit status is 1 if there is a fault, and 0 for warnings.",
		Args: cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		findings, err := examine(cmd)
		if err != nil {
			findings = append(findings, crib.Finding{Health: crib.Broken, Fault: catalog.Fault{
				Subject: "home", Cause: err.Error(),
				Hint: cmp.Or(catalog.HintOf(err), "Check that the folder and its database can be read and written, or set TOOLCRIB_HOME to another folder."),
			}})
		}
		healthy := !slices.ContainsFunc(findings, func(f crib.Finding) bool { return f.Health == crib.Broken })
		if *asJSON {
			err = printJSON(cmd, map[string]any{"ok": healthy, "findings": findings})
		} else {
			err = printFindings(cmd, findings)
		}
		if err == nil && !healthy {
			return errReported
		}
		return err
	}
	return cmd
}

func examine(cmd *cobra.Command) ([]crib.Finding, error) {
	options, err := userOptions(cmd)
	if err != nil {
		return nil, err
	}
	options.Diagnosing, options.LogOutput = true, nil // the findings say what the log would
	c, err := openCrib(cmd.Context(), options)
	if err != nil {
		return nil, err
	}
	findings := c.DiagnoseSetup()
	if c.ConfigError() == nil { // else the parts would be judged by a config that is not the person's
		findings = slices.Concat(findings, c.Diagnose(cmd.Context()), c.DiagnosePolicy(cmd.Context()))
	}
	if !c.Home.Isolated {
		findings = append(findings, examineClients()...)
	}
	return findings, errors.Join(cmd.Context().Err(), c.Close())
}

func examineClients() (findings []crib.Finding) {
	machine, err := clients.ThisMachine()
	if err != nil {
		return nil
	}
	for _, client := range machine.Clients() {
		for _, path := range client.Editable() {
			finding := crib.Finding{Health: crib.Healthy, Fault: catalog.Fault{Subject: client.Name, Cause: "has toolcrib, in " + path}}
			installed, err := client.Check(path)
			if err != nil {
				finding.Health, finding.Cause, finding.Hint = crib.Warning, err.Error(), catalog.HintOf(err)
			}
			if installed || err != nil {
				findings = append(findings, finding)
			}
		}
	}
	return findings
}

func printFindings(cmd *cobra.Command, findings []crib.Finding) error {
	const indent = "\n         "
	count := map[crib.Health]int{}
	for _, finding := range findings {
		count[finding.Health]++
		text := finding.Subject + ": " + finding.Cause
		if finding.Hint != "" {
			text += "\nnext: " + finding.Hint
		}
		say(cmd, "%-8s %s", finding.Health, strings.ReplaceAll(text, "\n", indent))
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "\nFaults: %d. Warnings: %d.\n", count[crib.Broken], count[crib.Warning])
	return err
}
