//go:build amd64 || arm64

package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"toolcrib/internal/catalog"
)

// eachLevel runs a test at the machine's best level, and at those of older and stricter kernels.
func eachLevel(t *testing.T, abis []int, test func(*testing.T, *Runtime)) {
	t.Run("best", func(t *testing.T) { test(t, newRuntime(t, Options{})) })
	for _, abi := range abis {
		t.Run(fmt.Sprint("no namespaces, ABI ", abi), func(t *testing.T) {
			test(t, newRuntime(t, Options{NoNamespaces: true, MaxLandlockABI: abi}))
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// targets makes the files, sockets and process that the attempts aim at.
func targets(t *testing.T) json.RawMessage {
	dir := must(os.MkdirTemp("", "targets")) // short, for the sockets' sake
	t.Cleanup(func() { os.RemoveAll(dir) })
	for _, name := range []string{"file", "doomed", "moved", "linked"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("private"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	tcp, udp := must(net.Listen("tcp", "127.0.0.1:0")), must(net.ListenPacket("udp", "127.0.0.1:0"))
	stream, abstract := must(net.Listen("unix", dir+"/stream")), must(net.Listen("unix", "@"+dir))
	datagram := must(net.ListenPacket("unixgram", dir+"/datagram"))
	victim := exec.Command("sleep", "600")
	if err := victim.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		tcp.Close()
		udp.Close()
		stream.Close()
		abstract.Close()
		datagram.Close()
		_ = victim.Process.Kill()
		_ = victim.Wait()
	})
	return catalog.JSON(map[string]any{
		"folder": dir, "tcp": tcp.Addr().(*net.TCPAddr).Port, "udp": udp.LocalAddr().(*net.UDPAddr).Port, "pid": victim.Process.Pid,
	})
}

// attempt gives, for each attempt in testdata/escapes.py, the error that stopped it, or "".
func attempt(t *testing.T, r *Runtime) map[string]string {
	code := must(os.ReadFile("testdata/escapes.py"))
	outcome := mustRun(t, r, Job{Code: string(code), Arguments: targets(t), Imports: []string{"*"}, Timeout: time.Minute})
	var stopped map[string]string
	if err := json.Unmarshal(outcome.Result, &stopped); err != nil || len(stopped) == 0 {
		t.Fatalf("the attempts did not run: %v\n%s", outcome.Failure, outcome.Printed)
	}
	return stopped
}

func TestEscapesFail(t *testing.T) {
	eachLevel(t, []int{1, 2, 3, 4, 5, 6}, func(t *testing.T, r *Runtime) {
		stopped := attempt(t, r)
		t.Logf("uid %d, %s: %d attempts", os.Geteuid(), r.Status(t.Context()).Level, len(stopped))
		for _, name := range slices.Sorted(maps.Keys(stopped)) {
			if stopped[name] == "" {
				t.Errorf("tool code could %s", name)
			}
		}
	})
}

// An attempt that fails even without a sandbox would prove nothing.
func TestEscapesWorkWithoutASandbox(t *testing.T) {
	for name, cause := range attempt(t, withoutSandbox(t, true)) {
		if cause != "" && !strings.Contains(name, "where permitted") {
			t.Errorf("%s: %s", name, cause)
		}
	}
}

func TestNamespacesHideOtherFiles(t *testing.T) {
	r := newRuntime(t, Options{})
	if !strings.Contains(r.Status(t.Context()).Level, "namespaces") {
		t.Skip("this machine allows no namespaces")
	}
	wantResult(t, mustRun(t, r, tool(fmt.Sprintf("return os.path.exists(%q), os.path.exists('/proc')", t.TempDir()))), "[false,false]")
}

func TestCallsShareNothing(t *testing.T) {
	t.Setenv("TOOLCRIB_TEST_TOKEN", "from the environment")
	eachLevel(t, []int{1}, func(t *testing.T, r *Runtime) {
		first := tool("json.left = 1\nopen('left', 'w').write('x')\nreturn await tools.call('second', dir=os.getcwd(), pid=os.getpid())")
		first.Secrets = map[string]string{"KEY": "value"}
		// The second call runs while the first waits for it.
		first.Tools = func(ctx context.Context, request json.RawMessage) (any, error) {
			second := tool(`first = given["arguments"]
found = [hasattr(json, "left"), len(secrets), os.listdir(), "TOOLCRIB_TEST_TOKEN" in os.environ]
for reach in (lambda: open(first["dir"] + "/left"), lambda: os.kill(first["pid"], 0), lambda: open(f"/proc/{first['pid']}/mem")):
  try:
    found.append(str(reach()))
  except OSError:
    pass
return found`)
			second.Arguments = request
			outcome, err := r.Run(ctx, second)
			return outcome.Result, err
		}
		wantResult(t, mustRun(t, r, first), `[false,0,[],false]`)
		random := tool("import random\nreturn random.random()")
		if a, b := mustRun(t, r, random), mustRun(t, r, random); string(a.Result) == string(b.Result) {
			t.Errorf("two calls drew %s", a.Result)
		}
	})
}

// Each bomb has an end of its own, so a broken guard fails the test and not the machine.
func TestBombsEndOneCall(t *testing.T) {
	const linger = "\nimport time\ntime.sleep(20)"
	bombs := []struct{ name, body, want string }{
		{"memory", "kept = [b'x' * (1 << 20) for _ in range(600)]" + linger, "256 MiB of memory"},
		{"shared memory", "import mmap\nmmap.mmap(-1, 600 << 20)", "PermissionError"},
		{"processes", "for _ in range(5):\n  os.fork() or os._exit(0)", "no other processes"},
		{"threads", "import threading, time\nthreading.stack_size(1 << 17)\nfor _ in range(150):\n" +
			"  threading.Thread(target=time.sleep, args=(20,)).start()" + linger, "64 threads"},
		{"output", "for _ in range(40): print('x' * (1 << 20))", "printed more than 16 MiB"},
		{"result", "return 'x' * (20 << 20)", "larger than 16 MiB"},
		{"many files", "for i in range(1500): open(str(i), 'w').close()" + linger, "1000 files"},
		{"large files", "for i in range(80): open(str(i), 'wb').write(bytes(1 << 20))" + linger, "64 MiB"},
		{"open files", "kept = [open(os.devnull) for _ in range(300)]", "256 files open"},
		{"recursion", "def f(): f()\nf()", "RecursionError at line 3"},
		{"crash", "import ctypes\nctypes.string_at(0)", "segmentation fault"},
		{"exit", "os._exit(7)", "exit status 7"},
		{"garbage", "for fd in range(3, 6):\n  try: os.write(fd, b'{\\n')\n  except OSError: pass" + linger, "toolcrib's own pipe"},
	}
	eachLevel(t, []int{4}, func(t *testing.T, r *Runtime) {
		for _, bomb := range bombs {
			t.Run(bomb.name, func(t *testing.T) { wantFailure(t, mustRun(t, r, tool(bomb.body)), bomb.want) })
		}
		endless := tool("import time\nend = time.time() + 20\nwhile time.time() < end: pass")
		endless.Timeout = 200 * time.Millisecond
		wantFailure(t, mustRun(t, r, endless), "timed out")
		wantResult(t, mustRun(t, r, tool("return 1")), "1")
	})
}

func TestCallsGoOnBesideABusyOne(t *testing.T) {
	r := newRuntime(t, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	spinning, ended := make(chan struct{}), make(chan error)
	busy := tool("await tools.call('started')\nwhile True: pass")
	busy.Tools = func(context.Context, json.RawMessage) (any, error) {
		close(spinning)
		return true, nil
	}
	go func() {
		_, err := r.Run(ctx, busy)
		ended <- err
	}()
	<-spinning
	wantResult(t, mustRun(t, r, tool("return 1")), "1")
	cancel()
	if err := <-ended; err == nil {
		t.Error("the busy call had ended by itself")
	}
}

func TestKilledForkServerIsReplaced(t *testing.T) {
	r := newRuntime(t, Options{NoNamespaces: true})
	var parent int
	if err := json.Unmarshal(mustRun(t, r, tool("return os.getppid()")).Result, &parent); err != nil || parent <= 1 {
		t.Fatal(parent, err)
	}
	r.pool.pending.Wait()
	waiting := []launched{<-r.pool.ready, <-r.pool.ready}
	if err := syscall.Kill(parent, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	for _, spare := range waiting {
		<-spare.silent // workers die with their parent
		r.pool.ready <- spare
	}
	<-r.pool.launcher.(*forker).gone
	wantResult(t, mustRun(t, r, tool("return 1")), "1")
}

// Run as root, the suite repeats itself as an ordinary user.
func TestAsAnOrdinaryUser(t *testing.T) {
	const nobody, python = 65534, "/usr/bin/python3"
	if _, err := os.Stat(python); os.Geteuid() != 0 || err != nil {
		t.Skip("needs root, and a Python that every user can run")
	}
	dir := must(os.MkdirTemp("", "ordinary"))
	t.Cleanup(func() { os.RemoveAll(dir) })
	binary := filepath.Join(dir, "sandbox.test")
	for _, err := range []error{
		os.Chmod(dir, 0o755), os.WriteFile(binary, must(os.ReadFile(must(os.Executable()))), 0o755),
		os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS("testdata")),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), binary, "-test.v", "-test.run", "TestEscapes|TestNamespaces|TestCallsShare|TestBombs")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "TOOLCRIB_TEST_PYTHON=" + python, "CI=" + os.Getenv("CI")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Fatal(err)
	}
}
