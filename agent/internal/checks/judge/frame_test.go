package judge

import (
	"fmt"
	"testing"

	"belay/internal/access"
)

func wantVerdicts(t *testing.T, got []Outcome, other, visitor access.Verdict) {
	t.Helper()
	if got[0].Verdict != other || got[1].Verdict != visitor {
		t.Errorf("want %s and %s: %+v", other, visitor, got)
	}
}

func TestAnEnvelopeIsNobodysContent(t *testing.T) {
	wrapped := func(path, member string) reply {
		return jsonBody(`{` + member + `,"meta":{"wersja":"2.14.0","wezel":"eu-1","usluga":"Portfel","sciezka":"` + path + `"}}`)
	}
	const refusal, balance = `"blad":{"opis":"Brak"}`, `"dane":{"saldo":771.03}`
	browsed := func() *world {
		w := newWorld()
		for _, user := range []string{"alice", "bob"} {
			for _, path := range []string{"/ja", "/karty", "/kursy", "/konta"} {
				w.browse(user, path, wrapped(path, `"dane":[]`))
			}
		}
		return w
	}
	const path = "/konta/41/saldo"
	for other, want := range map[string]access.Verdict{refusal: access.Denied, balance: access.Exposed} {
		w := browsed()
		w.test(trial{line: path, captured: wrapped(path, balance), other: wrapped(path, other), visitor: wrapped(path, refusal)})
		wantVerdicts(t, w.outcomesAt(path), want, access.Denied)
	}

	w := browsed()
	w.browse("bob", "/konta", wrapped("/konta", `"dane":[{"nr":41,"nazwa":"Remont kuchni"}]`))
	listed := wrapped("/konta/41", `"dane":{"nr":41,"nazwa":"Remont kuchni","saldo":912.8}`)
	w.test(trial{line: "/konta/41", captured: listed, visitor: wrapped("/konta/41", refusal)})
	wantVerdicts(t, w.outcomesAt("/konta/41"), access.Shared, access.Denied)
}

func TestATipOfTheDayAndACounterDoNotHideASmallRecord(t *testing.T) {
	tips := []string{"Submit expenses by Friday", "The north car park is closed", "Wear your badge at all times"}
	shown := 0
	slip := func(pay string, tip int) reply {
		shown++
		return page(fmt.Sprintf("<table><td>%s</td></table><table><td><i>%s</i><u>Took %d ms</u></table>", pay, tips[tip%3], 100+shown))
	}
	w := newWorld()
	for n := range 9 {
		pay := fmt.Sprint(3412+n, ".77")
		w.test(trial{line: fmt.Sprint("/slips/", n+1), captured: slip(pay, n), baseline: slip(pay, n+1), other: slip(pay, n+2)})
	}
	for i, row := range w.judge.Outcomes() {
		if row[0].Verdict != access.Exposed {
			t.Errorf("%s: %+v", w.rows[i], row[0])
		}
	}
}

func TestAPublicPageIsNoSignOfLife(t *testing.T) {
	w := newWorld()
	w.test(trial{line: "/docs/1", captured: page(memo), baseline: toLogin, other: notFound})
	w.test(trial{line: "/docs/2", captured: page(memo), baseline: toLogin, other: notFound})
	news := func(views int) reply {
		return page(fmt.Sprintf("<h1>Flu jabs</h1><p>Until February</p><i>%d</i>", views))
	}
	row := Row{Captured: w.exchange("alice", "/news/1", news(1))}
	row.Baseline = Attempt{Exchange: w.exchange(access.Nobody, "/news/1", news(2)), As: "alice", Kind: "cookie"}
	row.Others = []Attempt{{Exchange: w.exchange(access.Nobody, "/news/1", news(3)), As: access.Nobody}}
	w.judge.Add(row)
	if got := w.judge.Outcomes()[0][0]; got.Retry != "alice" {
		t.Errorf("%+v", got)
	}
}

func TestAWordThatBothTypedIsNoRecord(t *testing.T) {
	w := newWorld()
	w.browse("alice", "POST /wiki||title=Outing&text=The+printer+upstairs+is+broken", "303||")
	w.browse("bob", "POST /wiki||title=Outing", "303||")
	w.test(trial{
		line: "/wiki/7", captured: page("<b>Outing</b><h1>Notes</h1><p>The printer upstairs is broken</p><p>Ask at the desk</p>"),
		other: page("<b>Outing</b><h1>No entry</h1><div>You lack the rights</div>"),
	})
	wantVerdicts(t, w.outcomesAt("/wiki/7"), access.Denied, access.Denied)
}
