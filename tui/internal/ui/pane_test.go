package ui_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"belay/internal/screen"
	"belay/tui/internal/awkward"
	"belay/tui/internal/ui"
	"belay/tui/internal/ui/uitest"
)

func TestAnAddressKeepsItsTellingParts(t *testing.T) {
	const raw, src = "/alice/payroll/raw/branch/main/salaries.csv", "/alice/payroll/src/branch/main/salaries.csv"
	for _, c := range []struct {
		host, target string
		neighbours   []string
		want         string
	}{
		{"", "/orders/1?page=2", nil, "/orders/1?page=2"},
		{"", raw, []string{raw, "/other"}, "/alice/payr…/main/salaries.csv"},
		{"", raw, []string{raw, src}, "…/raw/branch/main/salaries.csv"},
		{"", "/assets/js/eventsource.sharedworker.js?v=1.25.5", nil, "/assets/…rce.sharedworker.js?…"},
		{"", "/index.php?option=com_users&view=profile&id=7", nil, "/index.php?opti…w=profile&id=7"},
		{"cdn.example", "/a.js", nil, "cdn.example/a.js"},
		{"", "/利用者/設定/通知/履歴/詳細/一覧表示", nil, "/利用者/設…/履歴/詳細/一覧表示"},
	} {
		if got := ui.Address(c.host, c.target, 30, c.neighbours...).Unstyled(); got != c.want {
			t.Errorf("%s is drawn as %q, want %q", c.target, got, c.want)
		}
	}
}

func sample(rows ...string) ui.Pane {
	list := ui.List[string]{Rows: rows, At: len(rows) - 1}
	p := list.Pane(ui.State{}, []ui.Column{{Right: true}, {}, {Main: true}, {Most: 4}, {From: 40}}, func(text string) ui.Row {
		return ui.Row{
			Main:  func(width int) screen.Text { return ui.Address("", text, width, rows...) },
			Cells: []screen.Text{screen.Format("%d", len(text)), {}, screen.Escape(text), screen.Fixed("wide")},
		}
	})
	p.Summary = []screen.Text{screen.Fixed("first"), screen.Fixed("a fact that is too long for a narrow pane"), screen.Fixed("last")}
	p.StripHeight, p.Strip = 2, func(width int) []screen.Text { return ui.InLines(rows[list.At], width, 2) }
	return p
}

func TestAPaneAlignsItsColumnsAndKeepsItsStripAtTheBottom(t *testing.T) {
	want := strings.Join([]string{
		"  first · last ─────────── 2/2",
		"   2 /a                   /a  ",
		"> 13 /界界界界            /界…",
		"",
		"──────────────────────────────",
		"  /界界界界",
		"  ",
	}, "\n") + "\n"
	if got := uitest.Text(sample("/a", "/界界界界").Draw(30, 7)); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAPaneFitsAnySizeAndShowsItsSelection(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		width, height := random.IntN(130), random.IntN(12)
		lines := sample(awkward.Text(random), awkward.Text(random), awkward.Text(random)).Draw(width, height)
		text := uitest.Text(lines)
		if len(lines) != height || height > 0 && width > 2 && !strings.Contains("\n"+text, "\n> ") {
			t.Fatalf("%d by %d:\n%s", width, height, text)
		}
		for _, line := range lines {
			if line.Width() > width && width >= 10 {
				t.Fatalf("too wide for %d columns: %q", width, line.Unstyled())
			}
		}
	}
}
