package testkit

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
)

// PostgresURL gives an empty database of the test's own: on the server that
// TOOLCRIB_TEST_POSTGRES names, else on one that is started for the test.
func PostgresURL(t testing.TB) string {
	t.Helper()
	server := os.Getenv("TOOLCRIB_TEST_POSTGRES")
	if server == "" {
		return StartPostgres(t).URL
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	admin, err := sql.Open("pgx", server)
	if err != nil {
		t.Fatal(err)
	}
	name := "test_" + strings.ToLower(rand.Text())
	if _, err := admin.Exec("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer admin.Close()
		if _, err := admin.Exec("DROP DATABASE " + name + " WITH (FORCE)"); err != nil {
			t.Error(err)
		}
	})
	address.Path = "/" + name
	return address.String()
}

// Postgres is a PostgreSQL server that a test may stop and start.
type Postgres struct {
	URL string

	t         testing.TB
	bin, data string
	port      int
}

// StartPostgres starts a server on loopback, until the test ends.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	p := &Postgres{t: t, bin: postgresPrograms(t), port: FreePort(t)}
	p.URL = fmt.Sprintf("postgres://toolcrib@127.0.0.1:%d/postgres?sslmode=disable", p.port)
	// Not t.TempDir, whose parent the server's user could not enter.
	dir, err := os.MkdirTemp("", "toolcrib-postgres-")
	if err == nil {
		err = os.Chmod(dir, 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	p.data = filepath.Join(dir, "data")
	t.Cleanup(func() {
		_ = p.command("pg_ctl", "stop", "--mode=immediate").Run() // it may be stopped already
		_ = os.RemoveAll(dir)
	})
	p.must("initdb", "--username=toolcrib", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	p.Start()
	return p
}

// Start starts a stopped server.
func (p *Postgres) Start() {
	p.t.Helper()
	options := fmt.Sprintf("-c port=%d -c listen_addresses=127.0.0.1 -c unix_socket_directories=''", p.port)
	p.must("pg_ctl", "start", "--wait", "--log="+p.data+".log", "--options="+options)
}

// Crash stops the server with no clean shutdown.
func (p *Postgres) Crash() {
	p.t.Helper()
	p.must("pg_ctl", "stop", "--wait", "--mode=immediate")
}

func (p *Postgres) must(program string, args ...string) {
	p.t.Helper()
	if output, err := p.command(program, args...).CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.bin, program), append(args, "--pgdata="+p.data)...)
	cmd.Dir = filepath.Dir(p.data)
	AsOrdinaryUser(cmd) // PostgreSQL refuses to run as root
	return cmd
}

func postgresPrograms(t testing.TB) string {
	t.Helper()
	// Debian keeps the server's programs off the PATH.
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return filepath.Dir(Need(t, "initdb"))
}

// FreePort gives a loopback port that nothing listened on a moment ago.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
