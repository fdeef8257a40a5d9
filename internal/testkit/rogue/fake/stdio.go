package fake

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
)

// ServeStdio serves this process's standard streams until its input ends.
func (s *Server) ServeStdio() {
	s.Note("start %d", os.Getpid())
	if s.Stubborn {
		signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
		defer time.Sleep(time.Hour)
	}
	time.Sleep(s.StartDelay)
	if s.Noisy {
		fmt.Print("*** Rogue server 1.0 ***\n\n[INFO] ready\r\n")
	}
	var writing sync.Mutex
	send := func(message string) {
		writing.Lock()
		defer writing.Unlock()
		if s.Noisy {
			fmt.Fprint(os.Stderr, strings.Repeat("a flood on stderr\n", 20_000))
			fmt.Print("\n", `{"level":"info","id":1,"msg":"a log in JSON"}`, "\n", "working...")
		}
		_, _ = os.Stdout.WriteString(message + "\n")
	}
	s.announce.Store(&send)
	for lines := bufio.NewReaderSize(os.Stdin, 64<<10); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		r := request{Result: gjson.Parse(line), send: send}
		if answer := s.receive(context.Background(), r); r.Get("method").Str == "server/discover" {
			answer() // before the next line is read, in case it is to hang
		} else {
			go answer()
		}
	}
}
