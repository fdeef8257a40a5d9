package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/mcpserver"
	"toolcrib/internal/web"
)

func init() { addCommand(groupReview, newUICommand) }

func newUICommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open the admin UI in your browser",
		Long: "Print a link that logs you in to the admin UI once, and open it. Unless another toolcrib process\n" +
			"of this home serves the UI already, this one does, until you stop it.",
		Args: cobra.NoArgs,
	}
	noBrowser := cmd.Flags().Bool("no-browser", false, "only print the link")
	address := cmd.Flags().String("address", "", "serve the UI at this `host:port`, even if another process serves one")
	cmd.AddCommand(&cobra.Command{
		Use:   "password",
		Short: "Set the admin UI's password",
		Long: "Set the admin UI's password, and end every login. Without a terminal, it is read from standard input.\n" +
			"With ui.approvalsOnlyHere the present password is needed too, on the line before.",
		Args: cobra.NoArgs,
		RunE: withCrib(setUIPassword),
	})
	cmd.RunE = withOptions(func(options *crib.Options) { options.Serving = true }, func(cmd *cobra.Command, c *crib.Crib, _ []string) error {
		token, err := c.NewLoginToken(cmd.Context(), who())
		if err != nil {
			return err
		}
		open := func(link string) {
			say(cmd, "%s", link)
			warn(cmd, "That link logs you in once, within %.0f minutes.", crib.LoginLinkLife.Minutes())
			if !*noBrowser && (isTerminal(cmd.OutOrStdout()) || os.Getenv("BROWSER") != "") {
				openInBrowser(link)
			}
		}
		// A team's replicas serve the UI from other machines.
		if running := c.RunningUI(); *address == "" && (running != "" || c.Database != "" && c.Config().HTTP.PublicURL != "") {
			c.SetUI(func(context.Context) string { return running })
			open(c.Link(cmd.Context(), web.LoginPath(token)))
			return nil
		}
		return mcpserver.ServePages(cmd.Context(), c, web.New(c), *address, func(url string) {
			open(url + web.LoginPath(token))
			warn(cmd, "Serving the UI until you press Ctrl-C.")
		})
	})
	return cmd
}

func setUIPassword(cmd *cobra.Command, c *crib.Crib, _ []string) error {
	isSet, err := c.HasPassword(cmd.Context())
	if err != nil {
		return err
	}
	// Else an agent with a shell could choose a password, and approve with it.
	needsOld := isSet && c.Config().UI.ApprovalsOnlyHere
	old, password, err := readPasswords(cmd, needsOld)
	if err == nil && needsOld {
		err = c.CheckPassword(cmd.Context(), old, "cli")
	}
	if err == nil {
		err = c.SetPassword(cmd.Context(), who(), password)
	}
	if err == nil {
		say(cmd, "The password is set.")
	}
	return err
}

func readPasswords(cmd *cobra.Command, needsOld bool) (old, password string, err error) {
	if !isTerminal(cmd.InOrStdin()) {
		text, err := readHidden(cmd, "")
		lines := strings.Split(text, "\n")
		switch {
		case err != nil, !needsOld && len(lines) == 1:
			return "", text, err
		case needsOld && len(lines) == 2:
			return lines[0], lines[1], nil
		case needsOld:
			return "", "", catalog.Errorf(catalog.Denied, "ui.approvalsOnlyHere is set, so a new password needs the present one").
				WithHint("Give the present password on one line, and the new one on the next.")
		}
		return "", "", catalog.Errorf(catalog.Invalid, "the input has %d lines", len(lines)).WithHint("Give only the new password.")
	}
	ask := func(prompt string) (answer string) {
		if err == nil {
			answer, err = readHidden(cmd, prompt)
		}
		return answer
	}
	if needsOld {
		old = ask("Present password: ")
	}
	if password = ask("New password: "); password != ask("Once more: ") && err == nil {
		err = catalog.Errorf(catalog.Invalid, "the two new passwords differ")
	}
	return old, password, err
}
