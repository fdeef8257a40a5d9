package crib

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/learn"
	"toolcrib/internal/store"
)

const (
	// logLag is how long a record may wait, so that no call waits for a disk.
	logLag = 500 * time.Millisecond
	// mostUnwritten bounds memory while the database is away.
	mostUnwritten = 100_000
)

// Finished is a call that has ended, as the parts that learn from calls see it.
// Its result and error are redacted. A hook may fill in more of Record.
type Finished struct {
	Call catalog.Call
	// Entry is nil if the name did not resolve.
	Entry  *catalog.Entry
	Result catalog.Result
	Err    error
	Record store.Call
}

// callLog batches the record of every call and search off the call's path.
type callLog struct {
	writing sync.Mutex
	waiting chan struct{}

	mu       sync.Mutex
	calls    []store.Call
	searches []store.Search
	teaches  bool
}

func (c *Crib) openCallLog(context.Context) error {
	c.callLog.waiting = make(chan struct{}, 1)
	c.background(c.writeCallLog)
	c.hooks.close = append(c.hooks.close, func() error { return c.flushCalls(context.Background()) })
	c.hooks.tidy = append(c.hooks.tidy, func(ctx context.Context) error { return c.store.TrimCalls(ctx, c.retentionStart()) })
	return nil
}

func (c *Crib) writeCallLog(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.callLog.waiting:
		}
		if !pause(ctx, logLag) {
			return
		}
		if err := c.flushCalls(ctx); err != nil {
			c.Log.Warn("cannot write the call log; will try again", "error", err)
			nudge(c.callLog.waiting)
		}
	}
}

// retentionStart is the time before which logs are dropped.
func (c *Crib) retentionStart() time.Time {
	return time.Now().AddDate(0, 0, -c.Config().Settings.LogRetentionDays)
}

// OnFinished adds an observer of every call. It must be quick, and be added before Start.
func (c *Crib) OnFinished(observe func(*Finished)) {
	c.hooks.finished = append(c.hooks.finished, observe)
}

func (c *Crib) record(ctx context.Context, done *Finished) {
	r := &done.Record
	r.Caller, r.Client, r.SearchID = done.Call.Caller.ID, done.Call.Caller.Client, catalog.Clip(done.Call.SearchID, 64)
	r.ArgumentBytes, r.ResultBytes = len(done.Call.Arguments), len(done.Result)
	if done.Entry != nil {
		r.Entry, r.Kind = done.Entry.Name, done.Entry.Kind
	} else {
		r.Entry = catalog.Clip(c.Redact(done.Call.Name), 200)
	}
	if within := done.Call.Within; len(within) > 0 {
		r.Parent = within[len(within)-1]
	}
	r.Outcome, r.Error = outcomeOf(ctx, done)
	if r.Error != "" {
		r.Error = strings.Clone(catalog.Clip(c.Redact(r.Error), 1000))
	}
	for _, observe := range c.hooks.finished {
		observe(done)
	}
	c.callLog.add(*r)
}

func outcomeOf(ctx context.Context, done *Finished) (catalog.Code, string) {
	switch {
	case done.Err != nil && catalog.CodeOf(ctx.Err()) == catalog.Cancelled:
		return catalog.Cancelled, done.Err.Error()
	case done.Err != nil:
		return catalog.CodeOf(done.Err), done.Err.Error()
	case !done.Result.IsError():
		return catalog.OK, ""
	}
	text := done.Result.Text()
	// The official SDKs report arguments that miss the schema as a tool's error.
	opening := strings.ToLower(catalog.Clip(text, 200))
	if slices.ContainsFunc([]string{"-32602", "validation error", "invalid argument", "invalid param"}, func(sign string) bool {
		return strings.Contains(opening, sign)
	}) {
		return catalog.Invalid, text
	}
	return catalog.Failed, text
}

func (l *callLog) add(call store.Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.calls) < mostUnwritten {
		l.calls, l.teaches = append(l.calls, call), l.teaches || call.Teaches()
	}
	nudge(l.waiting)
}

func (l *callLog) addSearch(search store.Search) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.searches) < mostUnwritten {
		l.searches = append(l.searches, search)
	}
	nudge(l.waiting)
}

// hasLessons reports whether a call that search could learn from is not written yet.
func (l *callLog) hasLessons() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.teaches
}

// flushCalls writes out what is waiting. Call it before reading the logs.
func (c *Crib) flushCalls(ctx context.Context) (err error) {
	l := &c.callLog
	l.writing.Lock()
	defer l.writing.Unlock()
	l.mu.Lock()
	calls, searches := l.calls, l.searches
	l.calls, l.searches = nil, nil
	l.mu.Unlock()
	// A write that its reader gave up on half way could be repeated.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if len(searches) > 0 {
		err = c.store.AddSearches(ctx, searches)
	}
	if err == nil && len(calls) > 0 {
		if err = learn.Tie(ctx, c.store, calls); err == nil {
			_, err = c.addCalls(ctx, calls)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		l.calls, l.searches = append(calls, l.calls...), append(searches, l.searches...)
	}
	l.teaches = err == nil && slices.ContainsFunc(l.calls, store.Call.Teaches)
	return err
}

func (c *Crib) addCalls(ctx context.Context, calls []store.Call) (int, error) {
	if !c.Config().Learning || !slices.ContainsFunc(calls, store.Call.Teaches) {
		return c.store.AddCalls(ctx, calls, nil)
	}
	added, err := c.store.AddCalls(ctx, calls, learn.Teach)
	if err == nil && c.life.Err() == nil {
		c.refresh(ctx)
	}
	return added, err
}
