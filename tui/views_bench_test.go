//go:build linux || darwin

package tui

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
	"golang.org/x/sys/unix"

	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/tui/internal/ui/uitest"
)

// The size of the engagement that the views are timed on.
const (
	manyExchanges = 100_000
	manyFindings  = 35_000
	manyAddresses = 5_000 // of the access test
	manyUsers     = 20
	manyNotes     = 50
)

func busyTarget(i int) httpmsg.Target {
	return httpmsg.Target{Host: []string{"shop.example", "shop.example", "api.shop.example"}[i%3], Port: 443, TLS: true}
}

// busyPath gives some thousands of endpoints, whose paths are too long for a pane and differ in their middle.
func busyPath(i int) string {
	words := strings.Fields("orders invoices carts teams files notes plans keys tags roles jobs hooks bins")
	n := len(words)
	return fmt.Sprintf("/api/v2/organisations/%s/%s/%s/%d/attachments/latest?page=%d",
		words[i%n], words[i/n%n], words[i/n/n%n], i, i%7)
}

func busyStore(b *testing.B) *store.Store {
	ctx := b.Context()
	st := must(store.Open(ctx, b.TempDir()))
	b.Cleanup(func() { _ = st.Close() })
	exchanges := make([]httpmsg.Exchange, manyExchanges)
	for i := range exchanges {
		exchanges[i] = httpmsg.Exchange{
			Target: busyTarget(i), Source: httpmsg.FromHAR, Time: time.Unix(int64(i), 0),
			Request:  fmt.Appendf(nil, "GET %s HTTP/1.1\r\nCookie: sid=%032x\r\n\r\n", busyPath(i), (i%manyUsers+1)*0x9e3779b97f4a7c),
			Response: fmt.Appendf(nil, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n{\"id\":%d,\"owner\":\"alice\"}", i),
		}
	}
	importer := st.Exchanges.NewImporter(nil)
	for batch := range slices.Chunk(exchanges, 1000) {
		must(importer.Add(ctx, batch))
	}
	findings := make([]finding.Finding, manyFindings)
	for i := range findings {
		findings[i] = finding.Finding{
			Key: fmt.Sprint(i), Title: fmt.Sprint("Another user's record can be read, case ", i/100), Severity: finding.Severity(i % 4),
			Source: finding.Check, Target: busyTarget(i), Path: busyPath(i), Observed: richReply,
			Evidence: []finding.Evidence{{Exchange: int64(manyExchanges - 2*i)}},
		}
	}
	_, _, err := st.Findings.Record(ctx, findings...)
	must(0, err)
	var cells []access.Cell
	for i := range manyAddresses {
		for j, as := range []string{"bob", "carol", access.Nobody} {
			cells = append(cells, access.Cell{
				Exchange: int64(i + 1), Baseline: int64(i + 1), Sent: int64(i + 2), Method: "GET", Target: busyTarget(i), Path: busyPath(i),
				Owner: "alice", As: as, Verdict: access.Verdicts()[(i+j)%6], Reason: "gets alice's page", Shown: []string{"alice"},
			})
		}
	}
	must(0, st.Access.Begin(ctx, "all", cells))
	must(0, st.Access.Finish(ctx))
	for i := range manyNotes {
		must(st.Notes.Add(ctx, fmt.Sprint("leave /billing/", i, " alone")))
	}
	return st
}

// A busyTime is by the clock, and by the screen's own use of the processor, which other programs do not lengthen.
type busyTime struct{ wall, cpu time.Duration }

func threadTime() time.Duration {
	var now unix.Timespec
	must(0, unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now))
	return time.Duration(now.Nano())
}

// frameTime delivers a message and the outcomes of its jobs, with a frame after each. It returns the longest time that one
// of them kept the screen busy, which is what the next key could have to wait for.
func (m *model) frameTime(msg tea.Msg) (longest busyTime) {
	var commands []tea.Cmd
	switch msg := msg.(type) {
	case nil:
	case tea.BatchMsg:
		commands = msg
	default:
		start, cpuBefore := time.Now(), threadTime()
		_, command := m.Update(fromKeyboard(msg))
		m.View()
		longest, commands = busyTime{time.Since(start), threadTime() - cpuBefore}, []tea.Cmd{command}
	}
	for _, command := range commands {
		if command != nil {
			next := m.frameTime(command())
			longest = busyTime{max(longest.wall, next.wall), max(longest.cpu, next.cpu)}
		}
	}
	return longest
}

func keysOf(names ...string) (keys []tea.KeyMsg) {
	for _, name := range names {
		keys = append(keys, uitest.Keys(name)...)
	}
	return keys
}

// BenchmarkKeyInEveryView times a key's frame in each view and page, beside a chat of 500 messages.
func BenchmarkKeyInEveryView(b *testing.B) {
	lipgloss.SetColorProfile(termenv.ANSI)
	b.Cleanup(func() { lipgloss.SetColorProfile(termenv.Ascii) })
	options := optionsFor(b.Context(), busyStore(b), "http://127.0.0.1:1", "http://127.0.0.1:1")
	m := must(newModel(b.Context(), options, terminal{}, &sync.WaitGroup{}))
	fillChat(m)
	m.frameTime(tea.WindowSizeMsg{Width: 160, Height: 50})

	moving := keysOf("jjjk", "pgdown", "jj", "pgdown", "pgup", "Gk", "pgup", "g")
	filtering := keysOf("/orders", "backspace", "backspace", "esc")
	for _, c := range []struct {
		name, view, shows string
		open, keys        []tea.KeyMsg
	}{
		{"chat", "1", "Chat]", nil, keysOf("typing", "pgup", "pgdown", "ctrl+u")},
		{"history", "2", "1/100,000", nil, moving},
		{"history-filter", "2", "1/100,000", nil, filtering},
		{"exchange", "2", "request", keysOf("enter"), keysOf("jJjJxKK")},
		{"users", "3", "1/20", nil, moving},
		{"grid", "4", "1/5,000", nil, slices.Concat(moving, keysOf("llhh"))},
		{"grid-filter", "4", "1/5,000", nil, filtering},
		{"cell", "4", "(owner)", keysOf("enter"), keysOf("JJnxKK")},
		{"map", "5", "untested", nil, moving},
		{"findings", "6", "1/35,000", nil, moving},
		{"findings-filter", "6", "1/35,000", nil, filtering},
		{"findings-verdict", "6", "1/35,000", nil, keysOf("cu-uduj")},
		{"finding", "6", "observed", keysOf("enter"), keysOf("jjJJKK")},
		{"notes", "7", "1/50", nil, moving},
		{"chats", "1", "saved chat", keysOf("f2"), moving},
		{"picker", "1", "In this chat", keysOf("ctrl+o"), moving},
		{"help", "1", "Writing", keysOf("f1"), moving},
		{"between-views", "2", "History]", nil, keysOf("3456732")},
	} {
		b.Run(c.name, func(b *testing.B) {
			for _, key := range slices.Concat(keysOf("esc", "esc"), []tea.KeyMsg{alt(c.view)}, c.open) {
				m.frameTime(key)
			}
			if c.view != "1" && c.open == nil {
				m.frameTime(typed("g"))
			}
			uitest.Holds(b, m.View(), c.shows)
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			var wall, cpu []time.Duration
			for i := 0; b.Loop(); i++ {
				took := m.frameTime(c.keys[i%len(c.keys)])
				wall, cpu = append(wall, took.wall), append(cpu, took.cpu)
			}
			reportFrames(b, wall)
			slices.Sort(cpu)
			b.ReportMetric(cpu[len(cpu)*99/100].Seconds()*1000, "p99-cpu-ms")
		})
	}
}
