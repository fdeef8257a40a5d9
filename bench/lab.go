package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"toolcrib/internal/config"
	"toolcrib/internal/embed"
	"toolcrib/internal/embed/kernel"
	"toolcrib/internal/eval"
)

// warmUps is how many turns of a contest are not counted.
const warmUps = 25

// lab is what the parts share.
type lab struct {
	options
	ctx   context.Context
	tools []eval.Tool
	// queries are distinct and in a fixed random order: one for each turn of a contest.
	queries  []string
	upstream string
	models   string
	report   report
	// installed runs installPeers, once.
	installed func() error

	// scratch and cleanUps last for one part.
	scratch  string
	cleanUps []func()
}

func openLab(ctx context.Context, o options) (*lab, error) {
	l := &lab{options: o, ctx: ctx}
	l.installed = sync.OnceValue(l.installPeers)
	for _, step := range []func() error{l.readData, l.findFolders, l.build} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return l, embed.Download(ctx, embed.Options{Dir: l.models}, nil)
}

func (l *lab) readData() error {
	tools, err := eval.Load(l.toolsDir)
	if err != nil {
		return err
	}
	queries, err := eval.Load(l.queriesDir)
	if err != nil {
		return err
	}
	l.tools = tools.Tools
	for _, q := range queries.Queries {
		l.queries = append(l.queries, q.Query)
	}
	slices.Sort(l.queries)
	l.queries = slices.Compact(l.queries)
	if len(l.queries) < warmUps+l.searches {
		return fmt.Errorf("%s has %d distinct queries, and -n %d takes %d", l.queriesDir, len(l.queries), l.searches, warmUps+l.searches)
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(l.queries), func(i, j int) { l.queries[i], l.queries[j] = l.queries[j], l.queries[i] })
	return nil
}

func (l *lab) findFolders() error {
	own, err := config.FindHome()
	if err != nil {
		return err
	}
	if l.models = own.Models; l.cache == "" {
		if l.cache, err = os.UserCacheDir(); err != nil {
			return err
		}
		l.cache = filepath.Join(l.cache, "toolcrib-bench")
	}
	l.cache, err = filepath.Abs(l.cache)
	return err
}

func (l *lab) inCache(elements ...string) string {
	return filepath.Join(l.cache, filepath.Join(elements...))
}

func (l *lab) build() error {
	programs := l.inCache("bin")
	cmd := exec.CommandContext(l.ctx, "go", "build", "-o", programs+string(filepath.Separator), "toolcrib/bench/upstream")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if l.upstream = filepath.Join(programs, "upstream"); l.toolcrib == "" {
		l.toolcrib, cmd.Args = filepath.Join(programs, "toolcrib"), append(cmd.Args, "toolcrib/cmd/toolcrib")
	}
	return complete(cmd)
}

// measure runs a part, and then stops whatever it started.
func (l *lab) measure(p part) (err error) {
	if l.scratch, err = os.MkdirTemp(l.cache, "scratch-"); err != nil {
		return err
	}
	defer os.RemoveAll(l.scratch)
	err = p.measure(l)
	for _, cleanUp := range slices.Backward(l.cleanUps) {
		cleanUp()
	}
	l.cleanUps = nil
	return err
}

func (l *lab) afterPart(cleanUp func()) { l.cleanUps = append(l.cleanUps, cleanUp) }

func (l *lab) conditions() string {
	return fmt.Sprintf("%d tools, %d turns. %s/%s, %d cores, %s kernels, %s. Times are medians, unless a row says otherwise.",
		len(l.tools), l.searches, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), kernel.Best().Name, runtime.Version())
}

// complete runs a command, and puts its output in the error if it fails.
func complete(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
