package pager

import (
	"strings"
	"testing"

	"belay/internal/screen"
)

func wantView(t *testing.T, p *Pager, width int, want string) {
	t.Helper()
	var lines []string
	for _, line := range p.View(width, 2) {
		lines = append(lines, strings.TrimSpace(line.Unstyled()))
	}
	if got := strings.Join(lines, "|"); got != want {
		t.Errorf("the view is %q, want %q", got, want)
	}
}

func TestThePagerFollowsNewLinesOnlyAtTheEnd(t *testing.T) {
	p := &Pager{AtEnd: true}
	p.Add(Verbatim("a\nb\nc")...)
	wantView(t, p, 10, "b|c")
	p.Scroll(-1, 10, 2)
	p.Add(Verbatim("d")...)
	wantView(t, p, 10, "a|b")
	p.Scroll(9, 10, 2)
	p.Add(Verbatim("e")...)
	wantView(t, p, 10, "d|e")
}

func TestTheReaderKeepsTheirPlace(t *testing.T) {
	p := &Pager{}
	p.Add(Prose(screen.Fixed("one two three")))
	p.StartHere()
	p.Add(Verbatim("a\nb\nc")...)
	wantView(t, p, 20, "a|b")
	wantView(t, p, 5, "a|b")
	p.Prepend(Verbatim("x\ny"))
	wantView(t, p, 5, "a|b")
	p.Scroll(-1, 5, 2)
	wantView(t, p, 5, "three|a")
}

func TestAKeptBlockStaysInViewUntilTheReaderScrolls(t *testing.T) {
	p := &Pager{AtEnd: true}
	p.Add(Verbatim("a\nb")...)
	p.KeepLastInView()
	wantView(t, p, 5, "a|b")
	p.Add(Verbatim("c\nd\ne")...)
	p.Prepend(Verbatim("x"))
	wantView(t, p, 5, "b|c")
	p.Scroll(9, 5, 2)
	p.Add(Verbatim("f")...)
	wantView(t, p, 5, "e|f")
}

func TestOnlyTheBlocksInViewAreDrawnAndOnlyOnce(t *testing.T) {
	p, drawn := &Pager{AtEnd: true}, 0
	for range 1000 {
		p.Add(Cached(func(int) []screen.Text {
			drawn++
			return []screen.Text{screen.Fixed("x")}
		}))
	}
	wantView(t, p, 10, "x|x")
	wantView(t, p, 10, "x|x")
	if drawn != 2 {
		t.Errorf("%d blocks were drawn", drawn)
	}
}
