package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
	"toolcrib/internal/upstream/oauth"
)

func newServerLoginCommand() *cobra.Command {
	var noBrowser bool
	cmd := serverCommand("login", "Log in to a server with OAuth, in your browser", func(cmd *cobra.Command, c *crib.Crib, name string) error {
		listener, redirect, err := listenForCallback(cmd.Context(), c, name)
		if err != nil {
			return err
		}
		defer listener.Close()
		address, err := c.StartLogin(cmd.Context(), name, redirect)
		if err != nil {
			return err
		}
		say(cmd, "Log in to %s at:\n\n  %s\n", name, address)
		say(cmd, "If your browser is on another machine, paste here the address that it fails to open afterwards.")
		if !noBrowser && (isTerminal(cmd.OutOrStdout()) || os.Getenv("BROWSER") != "") {
			openInBrowser(address)
		}
		if err := awaitCallback(cmd, c, listener); err != nil {
			return err
		}
		say(cmd, "Logged in to %s.", name)
		return checkServer(cmd, c, name)
	})
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address")
	return cmd
}

const callbackPath = "/callback"

func listenForCallback(ctx context.Context, c *crib.Crib, name string) (listener net.Listener, redirect string, err error) {
	host, port := "127.0.0.1", 0
	if own := c.Config().Servers[name].OAuth; own != nil && own.CallbackPort != 0 {
		// The address that other MCP clients use with a fixed port, and so the one that is registered.
		host, port = "localhost", own.CallbackPort
	}
	if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port)); err != nil {
		return nil, "", catalog.Errorf(catalog.Unavailable, "cannot wait for the browser: %w", err).
			WithHint(`Free that port, or change "callbackPort" in the server's config.`)
	}
	_, bound, err := net.SplitHostPort(listener.Addr().String())
	return listener, "http://" + net.JoinHostPort(host, bound) + callbackPath, err
}

// awaitCallback finishes the login with the first answer that belongs to it, from the browser or pasted.
func awaitCallback(cmd *cobra.Command, c *crib.Crib, listener net.Listener) error {
	ctx := cmd.Context()
	outcome := make(chan error, 1)
	finish := func(answer url.Values) string {
		_, err := c.FinishLogin(ctx, who(), answer)
		if err == nil || err.Error() != oauth.ErrNoAttempt.Error() {
			select {
			case outcome <- err:
			default:
			}
		}
		if err != nil {
			return err.Error()
		}
		return "You are logged in, and can close this page."
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET "+callbackPath, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		fmt.Fprintln(w, "toolcrib:", finish(r.URL.Query()))
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	go server.Serve(listener) //nolint:errcheck // it ends with Shutdown
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
	}()
	go func() {
		for lines := bufio.NewScanner(cmd.InOrStdin()); lines.Scan(); {
			pasted, err := url.Parse(strings.TrimSpace(lines.Text()))
			if err != nil || !pasted.Query().Has("state") {
				warn(cmd, "That is not the address that the browser was sent to; it has %s?… in it.", callbackPath)
			} else if said := finish(pasted.Query()); said == oauth.ErrNoAttempt.Error() {
				warn(cmd, "%s", said)
			}
		}
	}()
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return errors.New("the login was given up")
	case <-time.After(oauth.AttemptLife):
		return catalog.Errorf(catalog.TimedOut, "the login was not finished within %v", oauth.AttemptLife).WithHint("Start it again.")
	}
}

// openInBrowser does its best; the caller has printed the address. The browser
// is the person's own, so it is not made to end with us.
func openInBrowser(address string) {
	opener := []string{"xdg-open"}
	switch chosen := strings.Fields(os.Getenv("BROWSER")); {
	case len(chosen) > 0:
		opener = chosen
	case runtime.GOOS == "darwin":
		opener = []string{"open"}
	case runtime.GOOS == "windows":
		opener = []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	browser := exec.Command(opener[0], append(opener[1:], address)...)
	if browser.Start() == nil {
		go browser.Wait() //nolint:errcheck // only reaps it
	}
}
