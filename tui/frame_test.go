package tui

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"

	"belay/internal/access"
	"belay/tui/internal/awkward"
)

func steersTheTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// fits checks the view at the smallest size and at some others. landmark proves which view it is.
func (s *session) fits(random *rand.Rand, landmark string) {
	s.t.Helper()
	for _, size := range []tea.WindowSizeMsg{
		{Width: 40, Height: 10},
		{Width: 40 + random.IntN(80), Height: 10 + random.IntN(15)},
		{Width: 120 + random.IntN(100), Height: 10 + random.IntN(60)},
	} {
		s.send(size)
		frame := s.View()
		lines := strings.Split(frame, "\n")
		if len(lines) != size.Height || lipgloss.Width(frame) > size.Width || !strings.HasPrefix(frame, " BALANCED ") {
			s.t.Fatalf("%+v does not hold this frame and its pill:\n%s", size, frame)
		}
		if !utf8.ValidString(frame) || strings.ContainsFunc(strings.Join(lines, ""), steersTheTerminal) {
			s.t.Fatalf("%+v: an escape got through: %q", size, frame)
		}
		s.holds(frame, landmark)
	}
}

func TestEveryFrameFitsAndIsInert(t *testing.T) {
	t.Parallel()
	for seed := range uint64(25) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			text := func() string { return awkward.Text(random) }
			replies := []string{
				says(text()), calls(text(), map[string]any{text(): text()}),
				calls("response_body_search", map[string]any{"regex": regexp.QuoteMeta(text())}),
				sendCall("POST / HTTP/1.1\r\nHost: shop.example\r\n\r\n" + text()),
			}
			play(t, replies, func(s *session) { tour(s, random) }, func(o *Options) { o.Name = text() })
		})
	}
}

// tour visits every view, with awkward text wherever text can come from.
func tour(s *session, random *rand.Rand) {
	text := func() string { return awkward.Text(random) }
	status := s.status.Status()
	status.Model = text()
	s.status.Set(status) // with no refresh, which would bring back the real name
	s.fits(random, "/ commands")
	s.capture("/"+text(), "200 OK\r\nContent-Type: text/"+text()+"\r\n\r\n"+text())
	s.enter("/unsafe on")
	s.enter(text() + " @1")
	s.fits(random, "/ commands")
	s.enter(text())
	s.fits(random, "d deny all reads")
	s.answer("y")
	s.wait(time.Second) // a search takes its time, so that a right guess is no slower than a wrong one
	s.fits(random, "y approve")
	s.paste(text())
	s.press(tea.KeyEnd) // the footer is back after a key
	s.fits(random, "Tab card")
	s.press(tea.KeyEsc, tea.KeyPgUp, tea.KeyLeft, tea.KeyUp)
	s.fits(random, "F1 help")
	s.press(tea.KeyTab)
	s.fits(random, "> #1")
	s.press(tea.KeyEnter)
	s.fits(random, "── request")
	s.write("G")
	s.fits(random, "Esc back")
	f := quoting(text(), text())
	f.Path, f.Observed, f.Supposed, f.Fix, f.Steps = text(), text(), text(), text(), []string{text()}
	s.addFinding(f)
	s.press(tea.KeyEsc, tea.KeyF3)
	s.fits(random, "> high")
	s.press(tea.KeyEnter)
	s.fits(random, "by a model")
	s.write("G")
	s.fits(random, "by a model")
	s.write("q/")
	s.paste(text())
	s.press(tea.KeyEnd) // the footer is back after a key
	s.fits(random, "Enter keep")
	s.press(tea.KeyEsc, tea.KeyTab, tea.KeyTab)
	s.write("/")
	s.paste(text())
	s.press(tea.KeyEnd) // the footer is back after a key
	s.fits(random, "Enter keep")
	s.press(tea.KeyF1)
	s.fits(random, "Esc close")
	tourOtherViews(s, random)
}

func tourOtherViews(s *session, random *rand.Rand) {
	text := func() string { return awkward.Text(random) }
	s.capture("/", "200 OK\r\n\r\n") // for a user, whom an awkward request may not have
	must(s.Store.Notes.Add(s.ctx, "x"+text()))
	must(0, s.Store.Access.Begin(s.ctx, "all", []access.Cell{{
		Exchange: 1, Baseline: 1, Sent: 1, Method: text(), Path: text(), Owner: "a" + text(), As: "b" + text(),
		Verdict: access.Exposed, Reason: text(),
	}}))
	s.press(tea.KeyEsc, tea.KeyEsc)
	for _, digit := range []string{"3", "4", "5", "7"} {
		s.write(digit)
		s.fits(random, " 1/")
	}
}
