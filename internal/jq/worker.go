package jq

import (
	"bufio"
	"cmp"
	"errors"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"time"

	"github.com/itchyny/gojq"
	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
)

// workerArgument turns any program that links this package into a worker.
const workerArgument = "--toolcrib-jq-worker"

// How a worker says why it gave up. Go's runtime exits with 2 when it has no
// memory or stack left, and the race detector with 66.
const (
	exitRace    = 66
	exitRuntime = 2
	exitMemory  = 3
	exitTime    = 4
)

// Taking over here, and not in main, serves test binaries too, and spares the
// worker the start-up of the rest of the program.
func init() {
	if len(os.Args) == 2 && os.Args[1] == workerArgument {
		go func() {
			serve(bufio.NewReader(os.Stdin), bufio.NewWriter(os.Stdout))
			os.Exit(0)
		}()
		select {}
	}
}

// decoded is an operand as the worker keeps it from one request to the next,
// so that a loop over a large value decodes it once.
type decoded struct {
	value any
	order keyOrder
	size  int
}

// serve answers until its parent closes the pipe or dies.
func serve(in *bufio.Reader, out *bufio.Writer) {
	debug.SetMaxStack(64 << 20)
	limitMemory := memoryLimiter()
	held := map[string]decoded{}
	var before allowance
	for {
		request, err := readParts(in)
		if err != nil {
			return
		}
		source, pairs := string(request[0]), request[1:]
		var names []string
		kept, size := map[string]decoded{}, 0
		for i := 0; i < len(pairs); i += 2 {
			name := string(pairs[i])
			if names = append(names, name); len(pairs[i+1]) == 0 {
				kept[name] = held[name]
			}
			size += len(pairs[i+1]) + kept[name].size
		}
		held = kept
		allowed := allowanceFor(size)
		limitMemory(allowed.memory)
		// What an earlier, larger run left behind must not count against this one.
		if allowed.memory < before.memory && heapBytes() > allowed.memory/2 {
			debug.FreeOSMemory()
		}
		before = allowed
		done := make(chan struct{})
		go watch(allowed, done)
		for i, name := range names {
			if text := pairs[2*i+1]; len(text) > 0 {
				order := newKeyOrder()
				held[name] = decoded{order.decode(gjson.ParseBytes(text)), order, len(text)}
			}
		}
		outputs, count, err := evaluate(source, names, held)
		close(done)
		message := ""
		if err != nil {
			message = cmp.Or(catalog.Clip(err.Error(), 500), "error")
		}
		if writeParts(out, []byte(message), []byte(strconv.Itoa(count)), outputs) != nil {
			return
		}
	}
}

func heapBytes() uint64 {
	used := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(used)
	return used[0].Value.Uint64()
}

// watch ends the process when a run passes its allowance.
func watch(allowed allowance, done <-chan struct{}) {
	// The collector works harder near the limit, so garbage does not count against it.
	debug.SetMemoryLimit(int64(min(allowed.memory/4*3, math.MaxInt64))) //nolint:gosec // clamped
	tick := time.NewTicker(2 * time.Millisecond)
	defer tick.Stop()
	for start := time.Now(); ; {
		select {
		case <-done:
			return
		case <-tick.C:
		}
		if heapBytes() > allowed.memory {
			os.Exit(exitMemory)
		}
		if time.Since(start) > allowed.time {
			os.Exit(exitTime)
		}
	}
}

// evaluate gives an array of the outputs. The first name is the input's.
func evaluate(source string, names []string, operands map[string]decoded) (outputs []byte, count int, err error) {
	query, err := gojq.Parse(source)
	if err != nil {
		return nil, 0, err
	}
	code, err := compile(query, names[1:])
	if err != nil {
		return nil, 0, err
	}
	writer := encoder{out: []byte{'['}}
	values := make([]any, len(names))
	for i, name := range names {
		values[i], writer.orders = operands[name].value, append(writer.orders, operands[name].order)
	}
	written := newKeyOrder()
	written.noteConstructors(query)
	writer.orders = append(writer.orders, written)
	for results := code.Run(values[0], values[1:]...); ; count++ {
		value, more := results.Next()
		err, failed := value.(error)
		if halt, ok := errors.AsType[*gojq.HaltError](err); !more || ok && halt.Value() == nil {
			return append(writer.out, ']'), count, nil
		}
		if !failed {
			writer.separate(count)
			err = writer.encode(value, 0)
		}
		if err != nil {
			return nil, 0, err
		}
	}
}
