package learn

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

func TestMemoryStaysBoundedAndKeepsTheNewest(t *testing.T) {
	var m store.Memory
	for i := range 1000 {
		Teach(&m, []store.Call{{At: time.Unix(int64(i), 0), Outcome: catalog.OK, Task: fmt.Sprint("task ", i)}})
	}
	early := slices.IndexFunc(m.Lessons, func(l store.Lesson) bool { return l.At >= 500_000 })
	if len(m.Lessons) != recentLessons+sampledLessons || m.Tasks != 1000 || m.Lessons[len(m.Lessons)-1].Task != "task 999" || early < 16 || early > 48 {
		t.Errorf("%d lessons of %d tasks, %d of them from the first half", len(m.Lessons), m.Tasks, early)
	}
}

func TestCopiesOfAReportAreOneTask(t *testing.T) {
	var m store.Memory
	Teach(&m, append(slices.Repeat([]store.Call{{Outcome: catalog.OK, Task: "Send mail"}}, 1000), store.Call{Outcome: catalog.OK, Task: "send  MAIL"}))
	if len(m.Lessons) != 1 || m.Tasks != 1 {
		t.Errorf("memory = %+v", m)
	}
}

func TestAServerThatIsDownSaysNothingOfTheTask(t *testing.T) {
	var down, wrong store.Memory
	Teach(&down, []store.Call{{Outcome: catalog.Unavailable, Task: "t"}})
	Teach(&wrong, []store.Call{{Outcome: catalog.Failed, Task: "t"}})
	if len(down.Lessons) != 0 || down.Health >= 0 || wrong.Lessons[0].Standing >= 0 || wrong.Health != 0 {
		t.Errorf("down %+v, wrong %+v", down, wrong)
	}
}

func TestOldFailuresFade(t *testing.T) {
	now := time.Now()
	if fresh, old := faded(now.AddDate(0, 0, -6), now), faded(now.AddDate(0, -3, 0), now); fresh != 1 || old > 0.05 {
		t.Errorf("a failure counts %v after six days and %v after three months", fresh, old)
	}
}

func FuzzDigestEncoding(f *testing.F) {
	f.Add("read the file", []byte("\x01\x00\x00\x00\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, task string, damaged []byte) {
		d, err := digestOf(t.Context(), Keywords(), []store.Lesson{{Task: "one task", Standing: 0.3, At: 5}, {Task: task, Standing: -0.3}}, &digest{})
		if err != nil || !reflect.DeepEqual(decodeDigest(d.encode()), d) || !reflect.DeepEqual(decodeCentre(d.centre().encode()), d.centre()) {
			t.Errorf("the digest of %q does not come back: %v", task, err)
		}
		decodeDigest(damaged).centre()
	})
}

func TestAnalysis(t *testing.T) {
	const task = "Write integration tests for the payment API"
	if got := Topics(task); !slices.Equal(got, []string{"testing", "coding", "api", "integration", "payment"}) {
		t.Errorf("topics = %v", got)
	}
	for text, want := range map[string]string{
		"get the time": "simple", task: "medium", "Fetch the page. Then extract its table, and then email it to my team.": "complex",
	} {
		if got := Complexity(text); got != want {
			t.Errorf("%q is %s, want %s", text, got, want)
		}
	}
}
