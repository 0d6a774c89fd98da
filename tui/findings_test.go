package tui

import (
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"belay/agent/background"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

// addFinding stores a finding as a scan would, and lets the screen notice.
func (s *session) addFinding(f finding.Finding) {
	f.Key, f.Target, f.Confidence = f.Title, httpmsg.Target{Host: "shop.example", Port: 443, TLS: true}, 90
	if _, _, err := s.Store.Findings.Record(s.ctx, f); err != nil {
		s.t.Fatal(err)
	}
	s.wait(background.PollInterval)
}

func quoting(title, quote string) finding.Finding {
	return finding.Finding{
		Title: title, Severity: finding.High, Source: finding.Model, CWE: 639, Path: "/orders/1041", Observed: "The order was served.",
		Supposed: "Any user can read it.", Steps: []string{"Log in.", "Ask for it."}, Fix: "Check the owner.",
		Evidence: []finding.Evidence{{Exchange: 1, Part: finding.Response, Quote: quote}},
	}
}

func TestAScanDoesNotMoveTheSelection(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.enter("/findings")
		s.addFinding(finding.Finding{Title: "Allows framing", Severity: finding.Medium, Source: finding.Burp})
		s.addFinding(finding.Finding{Title: "Grave", Severity: finding.High, Source: finding.Burp})
		s.shows("─ 2/2", "> medium Allows framing", "2 open findings")
		s.write("/low")
		s.shows("Nothing matches")
		s.press(tea.KeyEsc)
		s.write("G")
		s.press(tea.KeyEnter)
		s.write("d")
		s.shows("f1 medium · dismissed", "1 open finding")
		s.write("J")
		s.shows("no more that way")
		s.write("K")
		s.shows("f2 high · open")
		s.write("qu-")
		if f := must(s.Store.Findings.Get(s.ctx, 1)); f.State != finding.Open || f.Severity != finding.Low {
			t.Errorf("the store has %+v", f)
		}
	})
}

func TestTheEndOfAFindingStaysInView(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.addFinding(finding.Finding{
			Title: "Long", Source: finding.Burp, Observed: strings.Repeat("a line\n", 80), Fix: "the last words",
		})
		s.enter("/findings")
		s.press(tea.KeyEnter)
		s.shows("!the last words")
		s.write("Gc")
		s.shows("confirmed", "the last words")
	})
}

func TestEvidenceOpensAtTheQuoteInIndentedJSON(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/role", "200 OK\r\nContent-Type: application/json\r\n\r\n"+`{"pad":[`+strings.Repeat("1,", 99)+
			`1],"role":"admin","a":1}`)
		s.addFinding(quoting("Role", `1],"role":"admin","a`))
		s.enter("/findings")
		s.write("e")
		s.shows(`>   "role": "admin"`, "1/1")
		s.press(tea.KeyEsc)
		s.shows("─ 1/")
	})
}

func TestAFindingsTextAttachesAndRunsNothing(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/one", "200 OK\r\n\r\nfirst body")
		secret := seeded.Token("secret")
		s.capture("/two", "200 OK\r\nSet-Cookie: sid="+secret+"\r\n\r\nsecond body")
		f := quoting("/mode off @2 @f2 @last", "first")
		f.Observed = "It sends " + secret
		s.addFinding(f)
		s.addFinding(finding.Finding{Title: "Another", Observed: "Unrelated", Source: finding.Burp})
		s.enter("/findings")
		s.write("@")
		s.draftIs(" @f1 @1 ")
		s.enter("is it real?")
		s.modelGot(1, "/mode off @2", "Any user can read it", "first body", "!second body", "!Unrelated", "!"+secret)
		s.shows("BALANCED")
		s.enter("and @f99?")
		s.modelGot(1)
		s.shows("@f99: no such finding")
	})
}

func TestATestersOwnFinding(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.capture("/one", "200 OK\r\n\r\n")
		s.enter("/finding @7 Gone")
		s.shows("brings the command back")
		s.enter("/finding high #1 Information on others\nSeen as bob")
		if f := must(s.Store.Findings.Get(s.ctx, 1)); f.Title != "Information on others" ||
			f.Severity != finding.High || f.Observed != "Seen as bob" || f.Source != finding.Tester || f.Count != 1 {
			t.Errorf("%+v", f)
		}
		s.enter("/finding no exchange")
		s.shows("name an exchange")
	})
}

func TestTheModelRecordsAFindingWithBurpOff(t *testing.T) {
	t.Parallel()
	filing := calls("issue_create", map[string]any{
		"name": "Guessable ids", "detail": "d", "baseUrl": "https://shop.example/", "severity": "LOW", "confidence": "FIRM",
	})
	play(t, []string{filing}, func(s *session) {
		s.enter("file it")
		s.shows("in belay only")
		s.answer("y")
		s.modelGot(2, "Recorded as finding 1. Not filed in Burp: the link to Burp is off")
		s.press(tea.KeyF3)
		s.send(tea.WindowSizeMsg{Width: 119, Height: 30})
		s.shows("> low Guessable ids", "1 open finding")
	})
}

func TestTheTesterRecordsTheirOwnVerdictOnAFix(t *testing.T) {
	t.Parallel()
	play(t, nil, func(s *session) {
		s.addFinding(quoting("Grave", "order"))
		s.enter("/retest f1 fixed")
		s.shows("f1: fixed on", "by your own verdict")
		s.enter("/retest f1 Open")
		s.shows("f1: still there on")
		s.enter("/retest f9 fixed")
		s.shows("no such finding")
		s.enter("/findings")
		s.press(tea.KeyEnter)
		s.shows("retest: fixed on", "judgement")
	})
}
