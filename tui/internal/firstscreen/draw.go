package firstscreen

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/finding"
	"belay/internal/ingest"
	"belay/internal/screen"
	"belay/tui/internal/ui"
	"belay/tui/view"
)

const (
	labelWidth = 10
	widest     = 76 // longer lines are hard to read
)

// A page is the lines of the screen, within their margins.
type page struct {
	width int
	lines []screen.Text
}

func draw(n situation, steps []step, now time.Time, width int) []screen.Text {
	p := page{width: max(labelWidth+2, min(widest, width-view.Indent-1))}
	p.gap()
	if n.Exchanges == 0 {
		p.welcome(n)
	} else {
		p.engagement(n, now)
	}
	p.gap()
	p.add(screen.Fixed("Next").Styled(screen.Bold))
	for i, s := range steps {
		if s.do != nil {
			p.spread(screen.Join(screen.Escape(stepKeys()[i]).Styled(screen.Cyan|screen.Bold), screen.Escape("  "+s.text)),
				ui.Faint(s.shortCommand()))
		}
	}
	p.gap()
	return view.Hang(screen.Text{}, p.lines)
}

func (p *page) add(lines ...screen.Text) { p.lines = append(p.lines, lines...) }
func (p *page) gap()                     { p.add(screen.Text{}) }

// spread puts a second text at the right, if there is room for it.
func (p *page) spread(left, right screen.Text) {
	if room := p.width - left.Width() - right.Width(); room >= 2 {
		left = screen.Join(left, screen.Spaces(room), right)
	}
	p.add(left.Truncate(p.width))
}

// heading sets the screen off from any chat above it.
func (p *page) heading(title, remark screen.Text) {
	rule := screen.Fixed("─").Repeat(p.width - title.Width() - remark.Width() - 2).Styled(screen.Faint)
	p.add(screen.Join(title.Styled(screen.Bold), screen.Spaces(1), rule, screen.Spaces(1), remark).Truncate(p.width))
}

// row wraps facts beside a label, and breaks between two of them where it can.
func (p *page) row(label string, facts ...screen.Text) {
	room, dot := p.width-labelWidth, ui.Faint(" · ")
	var lines []screen.Text
	for _, fact := range facts {
		if last := len(lines) - 1; last >= 0 && lines[last].Width()+dot.Width()+fact.Width() <= room {
			lines[last] = screen.Join(lines[last], dot, fact)
		} else {
			lines = append(lines, fact.Wrap(room)...)
		}
	}
	for _, line := range lines {
		p.add(screen.Join(ui.Faint(label).Pad(labelWidth), line))
		label = ""
	}
}

func marked(mark string, style screen.Style, text string) screen.Text {
	return screen.Join(screen.Escape(mark+" ").Styled(style|screen.Bold), screen.Escape(text))
}

func fine(text string) screen.Text    { return marked("✓", screen.Green, text) }
func missing(text string) screen.Text { return marked("!", screen.Yellow, text) }

// welcome says what is missing, and how to get it.
func (p *page) welcome(n situation) {
	p.heading(screen.Fixed("No traffic yet"), ui.Faint("try belay --demo"))
	p.gap()
	switch n.burp {
	case ingest.Live, ingest.Slow, ingest.Elsewhere:
		p.row("Burp", fine("Linked. Browse the application through its proxy, logged in as two users if you can."))
	case ingest.Connecting:
		p.row("Burp", screen.Fixed("Looking for it…"))
	case ingest.Off:
		p.row("Burp", missing("Off. Start belay without --burp off, or import a HAR file or Burp's saved items."))
	case ingest.Down:
		why := strings.TrimPrefix(n.burpProblem, "cannot reach Burp: ")
		p.row("Burp", missing(fmt.Sprintf("Not linked: %.600s. belay keeps trying.", why)))
	default:
		p.row("Burp", missing("Paused; the notice below says why."))
	}
	p.gap()
	switch {
	case n.model != "":
		p.row("Model", fine(fmt.Sprintf("%.100s", n.model)))
	case n.modelChosen:
		p.row("Model", fine("None, by your choice: the built-in rules answer."))
	default:
		p.row("Model", missing("None yet, so the built-in rules answer. /backend finds Ollama, LM Studio, "+
			"a model's CLI, or a key such as ANTHROPIC_API_KEY."))
	}
	p.gap()
	if n.HasScope {
		p.row("Scope", fine("Set. /scope shows it."))
	} else {
		p.row("Scope", missing("None yet. Set Burp's target scope, or add your own. Tests run only inside it."))
	}
}

func (p *page) engagement(n situation, now time.Time) {
	scope := missing("no scope yet")
	switch {
	case n.InScope:
		scope = fine("in scope")
	case n.HasScope:
		scope = missing("out of scope")
	}
	p.heading(view.Elided(n.Target.Authority(), p.width-scope.Width()-2), scope)
	traffic := screen.Count(n.Exchanges, "exchange")
	if n.Hosts > 1 {
		traffic += " with " + screen.Count(n.Hosts, "host")
	}
	p.add(ui.Faint(traffic).Truncate(p.width))
	p.gap()
	p.users(n)
	p.findings(n)
	p.access(n)
	p.coverage(n)
	p.news(n, now)
	if !n.canSend() {
		p.row("Sending", missing("Tests need Burp, or a start with --send direct."))
	}
	if !n.modelChosen {
		p.row("Model", screen.Fixed("none, so built-in rules answer"), ui.Faint("/backend"))
	}
}

func (p *page) users(n situation) {
	const most = 6
	var facts []screen.Text
	for _, u := range n.Users[:min(len(n.Users), most)] {
		fact := view.Elided(u.Name, 20)
		switch {
		case u.LoggedOut:
			fact = screen.Join(fact, ui.Faint(" (session ended)"))
		case u.Role != "":
			fact = screen.Join(fact, ui.Faint(fmt.Sprintf(" (%.16s)", u.Role)))
		}
		facts = append(facts, fact)
	}
	switch more := len(n.Users) - most; {
	case more > 0:
		facts = append(facts, ui.Faint(fmt.Sprintf("%d more", more)))
	case len(n.Users) == 0:
		facts = append(facts, ui.Faint("nobody has logged in yet"))
	case len(n.Users) == 1:
		facts = append(facts, ui.Faint("a second login shows more"))
	}
	p.row("Users", facts...)
}

func (p *page) findings(n situation) {
	var facts []screen.Text
	for severity, count := range slices.Backward(n.Findings[:]) {
		if count > 0 {
			facts = append(facts, screen.Escape(screen.Number(count)+" "+finding.Severity(severity).String()).
				Styled(view.SeverityStyle(finding.Severity(severity))))
		}
	}
	if facts == nil {
		facts = append(facts, ui.Faint("none yet"))
	}
	p.row("Findings", facts...)
	for _, f := range n.Gravest {
		severity := screen.Escape(f.Severity.String()).Styled(view.SeverityStyle(f.Severity)).Pad(len("medium "))
		id := ui.Faint(fmt.Sprint(" f", f.ID))
		room := p.width - labelWidth - severity.Width() - id.Width()
		title, where := screen.Format("%.200s", f.Title), ui.Faint(fmt.Sprintf(" %.200s", f.Path))
		if f.Findings > 1 {
			where = ui.Faint(" ×" + screen.Number(f.Findings))
			title = title.Truncate(room - where.Width())
		}
		if title.Width()+where.Width() <= room { // a piece of an address would tell nothing
			title = screen.Join(title, where)
		}
		p.row("", screen.Join(severity, title.Pad(room), id))
	}
}

func (p *page) access(n situation) {
	a := n.Access
	if a.Cells == 0 {
		p.row("Access", ui.Faint("not tested yet"))
		return
	}
	var facts []screen.Text
	count := func(n int, what string, style screen.Style) {
		if n > 0 {
			facts = append(facts, screen.Escape(screen.Number(n)+" "+what).Styled(style))
		}
	}
	count(a.Exposed, "exposed", screen.Red|screen.Bold)
	count(a.Unsure, "unsure", screen.Yellow)
	tried := a.Cells - a.Pending - a.Skipped
	count(tried, "tried", 0)
	count(a.Skipped, "skipped", 0)
	count(a.Pending, "still to try", 0)
	if a.Exposed+a.Unsure == 0 && tried > 0 {
		facts = slices.Insert(facts, 0, screen.Fixed("nothing exposed").Styled(screen.Green))
	}
	p.row("Access", facts...)
}

func (p *page) coverage(n situation) {
	c := n.coverage
	if c == nil {
		p.row("Coverage", ui.Faint("counting…"))
		return
	}
	text := screen.Escape(screen.Number(c.Tested) + " of " + screen.Count(c.Visited, "endpoint") + " tested")
	const longestBar = 16
	bar := view.Bar(c.Tested, c.Visited, min(longestBar, p.width-labelWidth-text.Width()-1))
	p.row("Coverage", screen.Join(text, screen.Spaces(min(1, bar.Width())), bar))
	var rest []screen.Text
	if unvisited := c.Endpoints - c.Visited; unvisited > 0 {
		rest = append(rest, ui.Faint(screen.Number(unvisited)+" more were never visited"))
	}
	if c.Done > 0 {
		rest = append(rest, ui.Faint(screen.Number(c.Done)+" marked done"))
	}
	p.row("", rest...)
}

func (p *page) news(n situation, now time.Time) {
	if n.Since.Ended.IsZero() {
		return
	}
	var news []string
	if n.NewExchanges > 0 {
		news = append(news, screen.Count(n.NewExchanges, "exchange"))
	}
	if n.NewFindings > 0 {
		news = append(news, screen.Count(n.NewFindings, "finding"))
	}
	since := ui.Faint(" since " + when(n.Since.Ended, now))
	if news == nil {
		p.row("New", screen.Join(ui.Faint("nothing"), since))
	} else {
		p.row("New", screen.Join(screen.Escape(strings.Join(news, " and ")), since))
	}
}

// when names a moment in the past as a person would.
func when(then, now time.Time) string {
	switch then.Format(time.DateOnly) {
	case now.Format(time.DateOnly):
		return then.Format("15:04")
	case now.AddDate(0, 0, -1).Format(time.DateOnly):
		return then.Format("yesterday, 15:04")
	}
	return then.Format("2 January")
}
