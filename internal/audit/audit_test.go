package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/config"
	"belay/internal/activity"
)

// A fixture is an engagement's folder.
type fixture struct {
	testing.TB
	logFolder
	rollKB int
}

func newFixture(t testing.TB, rollKB int) *fixture {
	home := t.TempDir()
	paths := config.Paths{Engagement: filepath.Join(home, "job"), MasterKey: filepath.Join(home, "master.key")}
	return &fixture{TB: t, logFolder: logFolder{paths}, rollKB: rollKB}
}

func (r *fixture) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *fixture) writer() *Writer {
	w := NewWriter(r.paths, config.Audit{RollKB: r.rollKB})
	r.Cleanup(func() { _ = w.Sync() })
	return w
}

func note(text string) []activity.Record {
	return []activity.Record{{Time: time.Now(), Kind: activity.Error, Text: text}}
}

// write adds records as a new run of belay would.
func (r *fixture) write(count int) {
	r.Helper()
	w := r.writer()
	for i := range count {
		r.must(w.Append(note(fmt.Sprint("note ", i)), false))
	}
}

func (r *fixture) get(name string) string {
	data, err := r.read(name)
	r.must(err)
	return string(data)
}

func (r *fixture) put(name, text string) { r.must(os.WriteFile(r.path(name), []byte(text), 0o600)) }

func (r *fixture) change(how func(lines []string) []string) {
	r.put(logName, strings.Join(how(slices.Collect(strings.Lines(r.get(logName)))), ""))
}

func (r *fixture) verify() Verdict {
	r.Helper()
	s, err := Open(r.paths)
	r.must(err)
	verdict, err := s.Verify()
	r.must(err)
	return verdict
}

func (r *fixture) wantIntact(records int64, tears int) {
	r.Helper()
	if v := r.verify(); !v.Intact || v.Records != records || v.Tears != tears {
		r.Errorf("want %d records and %d tears, but %v", records, tears, v)
	}
}

func (r *fixture) wantFault(kind string, record int64) {
	r.Helper()
	if v := r.verify(); v.Intact || v.Fault.Kind != kind || v.Fault.Record != record {
		r.Errorf("want %s at %d, but %v: %+v", kind, record, v, v.Fault)
	}
}

func (r *fixture) wantRefusal(err error, words string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		r.Errorf("want %q, got %v", words, err)
	}
}

func TestTamperingIsNamedAndNoWriteHealsIt(t *testing.T) {
	t.Parallel()
	edit := func(i int, old, with string) func([]string) []string {
		return func(l []string) []string { l[i] = strings.Replace(l[i], old, with, 1); return l }
	}
	for name, c := range map[string]struct {
		how         func([]string) []string
		kind, later string
		record      int64
	}{
		"an edit":                {edit(2, "note", "vote"), "edited", "edited", 3},
		"an edit of the last":    {edit(4, "note", "a note"), "edited", "edited", 5},
		"a space between fields": {edit(0, `,"kind"`, `, "kind"`), "edited", "edited", 1},
		"two lines joined":       {edit(3, "\n", ""), "edited", "edited", 4},
		"a gap":                  {func(l []string) []string { return slices.Delete(l, 1, 3) }, "missing", "missing", 2},
		"the first gone":         {func(l []string) []string { return l[1:] }, "missing", "missing", 1},
		"a swap":                 {func(l []string) []string { l[1], l[2] = l[2], l[1]; return l }, "moved", "moved", 2},
		"a copy":                 {func(l []string) []string { return slices.Insert(l, 3, l[1]) }, "inserted", "inserted", 4},
		"a line put in":          {func(l []string) []string { return slices.Insert(l, 2, "{}\n") }, "inserted", "inserted", 3},
		"half a line put in": {
			func(l []string) []string { return slices.Insert(l, 2, l[2][:40]+"\n") }, "inserted", "inserted", 3,
		},
		"a line added":                 {func(l []string) []string { return append(l, "junk\n") }, "inserted", "inserted", 6},
		"a line and a tear added":      {func(l []string) []string { return append(l, "junk\n{") }, "inserted", "inserted", 6},
		"a record added with no end":   {func(l []string) []string { return append(l, `{"v":1,"seq":6}`) }, "inserted", "inserted", 6},
		"the end cut":                  {func(l []string) []string { return l[:3] }, "cut", "missing", 4},
		"all cut":                      {func([]string) []string { return nil }, "cut", "missing", 1},
		"a cut that looks like a tear": {func(l []string) []string { return append(l[:4], l[4][:60]) }, "cut", "cut", 5},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t, 0)
			r.write(5)
			r.change(c.how)
			r.wantFault(c.kind, c.record)
			r.write(2)
			r.wantFault(c.later, c.record)
		})
	}
}

func TestEveryChangedByteAndEveryCutIsFound(t *testing.T) {
	t.Parallel()
	r := newFixture(t, 0)
	r.write(2)
	whole := r.get(logName)
	for i := range len(whole) - 1 {
		for _, changed := range []string{whole[:i], whole[:i] + string(whole[i]^1) + whole[i+1:]} {
			r.put(logName, changed)
			if r.verify().Intact {
				t.Fatalf("this passes:\n%s", changed)
			}
		}
	}
}

func TestACrashAtAnyByteOfAWriteIsNoTampering(t *testing.T) {
	t.Parallel()
	r := newFixture(t, 0)
	r.write(2)
	before, head := r.get(logName), r.get(headName)
	r.write(1)
	whole := r.get(logName)
	for i := len(before) + 1; i <= len(whole); i++ {
		r.put(logName, whole[:i])
		r.put(headName, head)
		records, tears := int64(2), 1
		if i >= len(whole)-1 {
			records, tears = 3, 0
		}
		r.wantIntact(records, tears)
		r.write(1)
		r.wantIntact(4, tears)
	}
}

func TestACrashInARollIsNoTampering(t *testing.T) {
	t.Parallel()
	for steps := range 4 {
		r := newFixture(t, 0)
		w := r.writer()
		r.must(w.Append(note(strings.Repeat("long ", 300)), false))
		r.must(w.writeHead(w.signer, headAt(w.last, 0)))
		if steps > 0 {
			r.must(os.Rename(r.path(logName), r.path(rolledName(1))))
		}
		if steps > 1 {
			r.put(logName, `{"v":1,"se`[:(steps-2)*10])
		}
		tears := steps / 3
		r.wantIntact(1, tears)
		r.rollKB = 1
		r.write(1)
		r.wantIntact(2+int64(tears), tears)
	}
}

func TestTheChainRunsAcrossFilesAndBelays(t *testing.T) {
	t.Parallel()
	r := newFixture(t, 4)
	var all sync.WaitGroup
	for range 3 {
		w := r.writer()
		all.Go(func() {
			for range 40 {
				if err := w.Append(note("x"), false); err != nil {
					t.Error(err)
				}
				if v := r.verify(); !v.Intact {
					t.Error(v)
				}
			}
		})
	}
	all.Wait()
	r.wantIntact(120, 0)
	s, err := Open(r.paths)
	r.must(err)
	last, err := s.Newest(30, func(r Record) bool { return r.Seq%2 == 0 })
	if err != nil || len(last) != 30 || last[0].Seq != 62 || last[29].Seq != 120 {
		t.Errorf("the newest are %v, %v", last, err)
	}
	first, second := r.get(rolledName(1)), r.get(rolledName(2))
	r.put(rolledName(1), second)
	r.put(rolledName(2), first)
	r.wantFault("moved", 1)
	r.put(rolledName(1), first)
	r.must(os.Remove(r.path(rolledName(2))))
	r.wantFault("missing", int64(strings.Count(first, "\n"))+1)
}

func TestWhatAnEditorAddsIsNoChange(t *testing.T) {
	t.Parallel()
	r := newFixture(t, 0)
	r.write(3)
	for _, name := range []string{logName, headName} {
		r.put(name, "\ufeff"+strings.TrimSpace(strings.ReplaceAll(r.get(name), "\n", "\r\n\r\n")))
	}
	r.wantIntact(3, 0)
	r.write(1)
	r.wantIntact(4, 0)
}

func TestDeletedFilesAreFound(t *testing.T) {
	t.Parallel()
	r := newFixture(t, 0)
	if _, err := Open(r.paths); !errors.Is(err, ErrNoLog) {
		t.Errorf("with no log: %v", err)
	}
	r.write(3)
	first, _, _ := strings.Cut(r.get(logName), "\n")
	r.must(os.Remove(r.path(logName)))
	r.wantFault("cut", 1)
	for _, head := range []string{"", strings.Replace(r.get(headName), `"seq":3`, `"seq":0`, 1), first} {
		r.put(headName, head)
		r.wantRefusal(r.writer().Append(note("x"), false), "cannot be ruled out")
		r.wantFault("head", 1)
	}
	r.put(headName, `{"v":2}`)
	r.wantRefusal(r.writer().Append(note("x"), false), "newer belay")
}

func TestARunningBelayOutlivesAnOlderCopy(t *testing.T) {
	t.Parallel()
	r := newFixture(t, 0)
	r.write(2)
	log, head, w := r.get(logName), r.get(headName), r.writer()
	r.must(w.Append(note("unwelcome"), false))
	third := r.get(logName)
	r.put(logName, log)
	r.put(headName, head)
	r.must(w.Append(note("x"), false))
	r.wantFault("missing", 3)

	r.put(logName, log)
	r.put(headName, head)
	r.write(1)
	r.put(logName, third)
	r.wantFault("replaced", 3)
}

func TestWithoutItsKeyTheLogIsReadButNeitherTrustedNorWritten(t *testing.T) {
	t.Parallel()
	for lost, words := range map[string]string{"../master.key": "restore the master key", keyName: "chain.key is missing"} {
		r := newFixture(t, 0)
		r.write(2)
		key := r.get(lost)
		r.must(os.Remove(r.path(lost)))
		r.wantRefusal(r.writer().Append(note("x"), false), words)
		s, err := Open(r.paths)
		r.must(err)
		_, err = s.Verify()
		r.wantRefusal(err, words)
		if all, _ := s.Newest(9, func(Record) bool { return true }); len(all) != 2 {
			t.Errorf("read %v", all)
		}
		r.put(lost, key)
		r.write(1)
		r.wantIntact(3, 0)
	}
}

func TestANewLogStartsWhenTheOldIsMovedAway(t *testing.T) {
	t.Parallel()
	r := newFixture(t, 0)
	w := r.writer()
	r.must(w.Append(slices.Repeat(note("x"), 3), true))
	for _, name := range []string{logName, headName, keyName} {
		r.must(os.Remove(r.path(name)))
	}
	r.must(w.Append(note("x"), false))
	r.wantIntact(1, 0)
}

func TestHostileTextForgesNothing(t *testing.T) {
	t.Parallel()
	r := newFixture(t, 0)
	r.write(1)
	hostile := "\n" + r.get(logName) + `","kind":"TORN","mac":"` + "\x1b[2J\u009b\u202e\u2028"
	r.must(r.writer().Append(note(hostile), false))
	r.wantIntact(2, 0)
	s, err := Open(r.paths)
	r.must(err)
	last, err := s.Newest(1, func(Record) bool { return true })
	if text := r.get(logName); err != nil || last[0].Text != hostile || strings.ContainsAny(text, "\x1b\u009b\u202e\u2028") {
		t.Errorf("the log is %q, %v", text, err)
	}
}

// BenchmarkVerify reads 100,000 records of tool calls, beside a yardstick that only reads and hashes the files.
func BenchmarkVerify(b *testing.B) {
	r, hash := newFixture(b, 0), activity.Hash("")
	w, call := r.writer(), activity.Record{
		Time: time.Now(), Kind: activity.Tool, Session: activity.New().Session(), Trace: activity.NewTrace(),
		Chat: 1, Backend: "local", Model: "qwen3", Where: "local", Mode: "BALANCED",
		Tool: "exchange_get", Status: "ok", Policy: "allowed", Tier: "CONFIRM",
		Decision: "approved_once", ArgumentsHash: hash, ResultHash: hash,
	}
	for range 100 {
		r.must(w.Append(slices.Repeat([]activity.Record{call}, 1000), false))
	}
	b.Run("verify", func(b *testing.B) {
		for b.Loop() {
			r.wantIntact(100_000, 0)
		}
	})
	b.Run("yardstick", func(b *testing.B) {
		names, _, _ := r.rolledFiles()
		for b.Loop() {
			for _, name := range append(names, logName) {
				activity.Hash(r.get(name))
			}
		}
	})
}
