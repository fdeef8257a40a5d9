package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/testkit"
)

// newRuntime gives a runtime with a working sandbox. TOOLCRIB_TEST_PYTHON names another interpreter to test.
func newRuntime(t *testing.T, options Options) *Runtime {
	t.Helper()
	options.Dir, options.Python = filepath.Join(t.TempDir(), "packages"), os.Getenv("TOOLCRIB_TEST_PYTHON")
	r := New(options)
	t.Cleanup(r.Close)
	if status := r.Status(t.Context()); !status.Sandboxed {
		testkit.Missing(t, "%s", status.Problem)
	}
	return r
}

// withoutSandbox gives a runtime as it is where no sandbox works.
func withoutSandbox(t *testing.T, allow bool) *Runtime {
	t.Helper()
	dir := t.TempDir()
	// No level will open while tool code could read the private folder.
	r := New(Options{Python: os.Getenv("TOOLCRIB_TEST_PYTHON"), Dir: dir, Private: filepath.Join(dir, "home"), AllowUnsandboxed: allow})
	t.Cleanup(r.Close)
	if status := r.Status(t.Context()); status.Python == "" {
		t.Skip(status.Problem)
	}
	return r
}

// tool makes a job of a function body, with every import allowed.
func tool(body string) Job {
	code := "import os, sys\nasync def main(**given):\n    " + strings.ReplaceAll(body, "\n", "\n    ")
	return Job{Code: code, Imports: []string{"*"}, Timeout: time.Minute}
}

func mustRun(t *testing.T, r *Runtime, job Job) Outcome {
	t.Helper()
	outcome, err := r.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func wantResult(t *testing.T, outcome Outcome, want string) {
	t.Helper()
	if outcome.Failure != nil || string(outcome.Result) != want {
		t.Errorf("result = %s, failure = %v; want %s", outcome.Result, outcome.Failure, want)
	}
}

func wantFailure(t *testing.T, outcome Outcome, want string) {
	t.Helper()
	if outcome.Failure == nil || !strings.Contains(outcome.Failure.Error(), want) {
		t.Errorf("result = %.200s, failure = %v; want a failure with %q", outcome.Result, outcome.Failure, want)
	}
}

func TestResultsAreJSON(t *testing.T) {
	r := newRuntime(t, Options{})
	for body, want := range map[string]string{
		`return {"b": 1, "a": [True, None, "é<"]}`: `{"b":1,"a":[true,null,"é<"]}`,
		`return given["n"], arguments["n"] + 1`:    `[9007199254740993,9007199254740994]`,
		`pass`:                                     `null`,
		`return datetime.date(2026, 1, 2), {3}, b"hi", float("nan")`:                                                                         `["2026-01-02",[3],"aGk=",null]`,
		`return {datetime.date(2026, 1, 2): "\ud800"}`:                                                                                       `{"2026-01-02":"\ud800"}`,
		"import decimal\nreturn decimal.Decimal('1.10')":                                                                                     `"1.10"`,
		"import dataclasses\n@dataclasses.dataclass\nclass P:\n  x: int\nreturn P(eval('1+1'))":                                              `{"x":2}`,
		"import tempfile\nwith tempfile.TemporaryDirectory() as d:\n  open(d+'/f','w').write('x')\n  return os.listdir(d)":                   `["f"]`,
		"import asyncio\nawait asyncio.sleep(0.001)\nreturn await asyncio.to_thread(sum, [1, 2])":                                            `3`,
		"import sqlite3\nc = sqlite3.connect('db')\nc.execute('create table t as select 7')\nreturn c.execute('select * from t').fetchone()": `[7]`,
		"import zoneinfo\nreturn str(datetime.datetime(2026, 1, 1, tzinfo=zoneinfo.ZoneInfo('Asia/Seoul')).utcoffset())":                     `"9:00:00"`,
	} {
		job := tool(body)
		job.Arguments = json.RawMessage("{\n\"n\": 9007199254740993}")
		wantResult(t, mustRun(t, r, job), want)
	}
}

func TestMainGetsItsParameters(t *testing.T) {
	job := Job{
		Code:      "async def main(a, /, http, b: str | None, c=3, *, d: int):\n    return a, hasattr(http, 'get'), b, c, d",
		Arguments: json.RawMessage(`{"a":1,"d":4.0}`), Timeout: time.Minute,
	}
	wantResult(t, mustRun(t, newRuntime(t, Options{}), job), `[1,true,null,3,4]`)
}

func TestFailuresGiveTheToolsOwnLine(t *testing.T) {
	r := newRuntime(t, Options{})
	outcome := mustRun(t, r, tool("print('before', end='')\njson.loads('{')"))
	wantFailure(t, outcome, "JSONDecodeError at line 4: Expecting")
	if outcome.Printed != "before" {
		t.Errorf("printed %q", outcome.Printed)
	}
	wantFailure(t, mustRun(t, r, tool("sys.exit(3)")), "SystemExit at line 3")
	wantFailure(t, mustRun(t, r, tool("secrets['K'] = 'v'")), "TypeError at line 3")
	wantFailure(t, mustRun(t, r, tool("secrets['K']")), "mcpbox_create_server_secret")
}

func TestImportAllowList(t *testing.T) {
	r := newRuntime(t, Options{})
	for statement, allowed := range map[string]bool{
		"import urllib.parse; urllib.parse.quote('a')": true, "from urllib import parse": true, "from urllib.parse import quote": true,
		"import collections.abc": true, "datetime.datetime.strptime('2026', '%Y')": true,
		"import os": false, "import urllib.request": false, "from urllib import parse, request": false, "__import__('os')": false,
	} {
		outcome := mustRun(t, r, Job{
			Code: "async def main():\n    " + statement, Imports: []string{"urllib.parse", "collections"}, Timeout: time.Minute,
		})
		if allowed {
			wantResult(t, outcome, "null")
		} else {
			wantFailure(t, outcome, "mcpbox_request_module")
		}
	}
}

func TestRequestsAreServedSideBySide(t *testing.T) {
	job := tool("import asyncio\nboth = await asyncio.gather(tools.call('a', name=1), tools.call('b'))\n" +
		"try:\n  await tools.call('c')\nexcept tools.ToolError as e:\n  return both, str(e)")
	meeting := make(chan struct{})
	job.Tools = func(_ context.Context, request json.RawMessage) (any, error) {
		switch {
		case strings.Contains(string(request), `"a"`):
			<-meeting
		case strings.Contains(string(request), `"b"`):
			meeting <- struct{}{}
		default:
			return nil, errors.New("refused")
		}
		return request, nil
	}
	wantResult(t, mustRun(t, newRuntime(t, Options{}), job),
		`[[{"name":"a","arguments":{"name":1}},{"name":"b","arguments":{}}],"refused"]`)
}

func TestManyCallsAtOnce(t *testing.T) {
	r := newRuntime(t, Options{})
	var calls sync.WaitGroup
	for i := range maxWorkers + 8 {
		calls.Go(func() {
			outcome, err := r.Run(t.Context(), tool(fmt.Sprintf("open('n', 'x').write('%d')\nreturn int(open('n').read())", i)))
			if err != nil {
				t.Error(err)
			}
			wantResult(t, outcome, strconv.Itoa(i))
		})
	}
	calls.Wait()
}

func TestJobsThatCallJobsDoNotWaitForEachOther(t *testing.T) {
	r := newRuntime(t, Options{})
	var calls, running sync.WaitGroup
	running.Add(maxWorkers)
	job := tool("return await tools.call('inner')")
	job.Timeout = MaxTimeout
	job.Tools = func(ctx context.Context, _ json.RawMessage) (any, error) {
		running.Done()
		running.Wait()
		inner, err := r.Run(ctx, tool("return 7"))
		return inner.Result, err
	}
	for range maxWorkers {
		calls.Go(func() { wantResult(t, mustRun(t, r, job), "7") })
	}
	calls.Wait()
}

func TestAnExceptionWithNoNameIsAFailure(t *testing.T) {
	wantFailure(t, mustRun(t, newRuntime(t, Options{}), tool("raise type('', (Exception,), {})()")), "Exception")
}

func TestCancellingEndsTheCall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	job := tool("await tools.call('started')\nwhile True: pass")
	job.Tools = func(context.Context, json.RawMessage) (any, error) {
		cancel()
		return true, nil
	}
	if _, err := newRuntime(t, Options{}).Run(ctx, job); !errors.Is(err, context.Canceled) {
		t.Errorf("Run = %v", err)
	}
}

func TestOutlineRunsNothing(t *testing.T) {
	r := withoutSandbox(t, false)
	mark := filepath.Join(t.TempDir(), "ran")
	outline, err := r.Outline(t.Context(), "import a.b\nfrom c import d\nopen(r'"+mark+"', 'w')\nasync def main(): pass")
	if err != nil || !outline.HasMain || strings.Join(outline.Imports, " ") != "a.b c.d" {
		t.Errorf("Outline = %v, %v", outline, err)
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("the code ran")
	}
	if _, err := r.Outline(t.Context(), "x = 1\nawait x"); err == nil || !strings.Contains(err.Error(), "SyntaxError at line 2") {
		t.Errorf("Outline of a stray await = %v", err)
	}
}

func TestNoSandboxNeedsOptingIn(t *testing.T) {
	_, err := withoutSandbox(t, false).Run(t.Context(), tool("return 1"))
	if !strings.Contains(catalog.HintOf(err), "allowUnsandboxed") {
		t.Errorf("Run = %v", err)
	}
	r := withoutSandbox(t, true)
	wantResult(t, mustRun(t, r, tool("return 1")), "1")
	if status := r.Status(t.Context()); status.Sandboxed || !status.Runs || status.Level != levelNone {
		t.Errorf("Status = %+v", status)
	}
	if err := r.pool.selfTest(t.Context()); err == nil || !strings.Contains(err.Error(), "read a file") {
		t.Errorf("the self-test of no sandbox = %v", err)
	}
}

func TestMissingPythonIsExplained(t *testing.T) {
	r := New(Options{Python: filepath.Join(t.TempDir(), "python")})
	defer r.Close()
	if status := r.Status(t.Context()); status.Runs || !strings.Contains(status.Problem, "sandbox.python") {
		t.Errorf("Status = %+v", status)
	}
}
